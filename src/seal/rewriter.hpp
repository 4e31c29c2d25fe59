#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/unit.hpp"
#include "seal/headers.hpp"
#include "seal/scan.hpp"

namespace jitcast {

/// A header that macros may name at one #include.
struct Candidate {
  HeaderName name;
  Inclusion inclusion;
};

/// Turns resolved includes into the parts of a unit. Every edit keeps the lines where they were.
/// docs/architecture.md shows the text that it makes.
class Rewriter {
 public:
  explicit Rewriter(const Headers& headers) : headers_(headers) {}

  /// What NVRTC knows a header by.
  [[nodiscard]] std::string spelling_of(std::size_t header) const;

  void include(std::size_t header, const Include& directive, const Inclusion& inclusion);
  void include_by_macro(std::size_t header, const Include& directive,
                        const std::vector<Candidate>& candidates);
  /// Makes a __has_include give `found` by replacing its operand.
  void answer(std::size_t header, Span operand, bool found);
  /// The same where the operand is out of reach, so that the answer holds for that spelling everywhere.
  void answer_by_spelling(std::size_t header, std::size_t offset, const HeaderName& name, bool found);

  /// Gives a blank source its text.
  void fill(std::size_t header, std::string text) { replace(header, {}, std::move(text)); }

  /// Throws Error if one spelling needs two answers.
  std::vector<Part> finish();

 private:
  std::vector<Edit>& edits_of(std::size_t header);
  void replace(std::size_t header, Span span, std::string text);
  void redirect(std::size_t header, const Include& directive, std::string text);
  [[nodiscard]] std::string line_directive(std::size_t header, std::size_t offset) const;
  void share_pragma_once();
  void name_lines(std::size_t header);

  const Headers& headers_;
  std::vector<std::vector<Edit>> edits_;
  std::vector<Part> made_;
  bool source_is_included_ = false;     ///< By a macro.
  bool source_hides_a_header_ = false;  ///< A macro names another file by the source's name.
  /// The spellings that NVRTC must find, each with its text.
  std::map<std::string, std::string> spelled_;
  /// The spellings that it must not find, each with the place that asks.
  std::map<std::string, std::string> absent_;
};

}  // namespace jitcast
