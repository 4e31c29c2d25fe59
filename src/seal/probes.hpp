#pragma once

#include <optional>
#include <vector>

#include "seal/macros.hpp"
#include "seal/scan.hpp"

namespace jitcast {

/// A __has_include that a line may evaluate.
struct Probe {
  HeaderName header;
  bool next = false;
  /// Where the operand stands in the text, if replacing it there would settle the answer.
  std::optional<Span> operand;
};

struct ProbingLine {
  std::size_t offset = 0;
  std::vector<Probe> probes;
  /// False if the line may also ask for a header that is not among `probes`.
  bool complete = true;
};

/// Finds each __has_include of a unit, whether it is written out or stands behind macros.
class ProbeFinder {
 public:
  explicit ProbeFinder(Macros& macros);

  std::vector<ProbingLine> find(const Source& source, bool in_toolkit);

 private:
  ProbingLine examine(std::string_view text, Span line, bool is_condition);

  Macros& macros_;
  WordSet probing_;
  WordSet probing_or_pasting_;
};

}  // namespace jitcast
