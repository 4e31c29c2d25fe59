#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "explain/facts.hpp"

namespace jitcast {

struct Difference {
  Fact fact;
  std::optional<std::string> before;  ///< Empty if there was no such thing.
  std::optional<std::string> after;

  /// As in "define" or "header".
  [[nodiscard]] std::string_view kind() const;
  /// As in "define ORDER: 2 -> 4".
  [[nodiscard]] std::string text() const;
};

/// Gives the facts of a link's input, if they are still to be had.
using FindFacts = std::function<std::optional<Facts>(const Fingerprint& fingerprint)>;

/// Empty only for equal fingerprints.
std::vector<Difference> differences(const Facts& before, const Facts& after, const FindFacts& find);

/// The text of each, but of one kind no more than `most`, and then a count.
std::vector<std::string> summary_of(const std::vector<Difference>& differences, std::size_t most);

}  // namespace jitcast
