#pragma once

// What a compiler asks about its headers. A file is known by its number, and the source is 0.

#include <compare>
#include <cstdint>
#include <limits>
#include <string>
#include <tuple>

namespace jitcast {

inline constexpr std::uint32_t NoFile = std::numeric_limits<std::uint32_t>::max();

/// An #include and a __has_include ask the same, but only the first goes on to read the file.
struct Question {
  enum class Kind : std::uint8_t {
    Quoted,  ///< Which file is "spelling" in the file `from`?
    Angled,  ///< Which is <spelling>, or an absolute path, on the search path `from`?
    Next,    ///< Which is it for an #include_next in the file `from`?
    Read,    ///< What is the text of the file `from`?
  };

  Kind kind{};
  std::uint32_t from = 0;
  std::string spelling{};

  // NOLINTNEXTLINE(modernize-use-nullptr): it sees a 0 in the generated comparison.
  auto operator<=>(const Question&) const = default;
  static auto fields(auto& self) { return std::tie(self.kind, self.from, self.spelling); }
};

/// Where a file stands among the others.
struct Standing {
  std::uint32_t search = 0;    ///< The search path that its own includes use.
  std::uint32_t slot = 0;      ///< How many folders of that path #include_next passes over.
  std::uint32_t identity = 0;  ///< The first number that was read of the same file, for `#pragma once`.

  static auto fields(auto& self) { return std::tie(self.search, self.slot, self.identity); }
};

struct Reply {
  Question question;
  std::string text;     ///< What the compiler reads. Empty if there is no such file.
  Standing standing{};  ///< For a Read.

  static auto fields(auto& self) { return std::tie(self.question, self.text, self.standing); }
};

}  // namespace jitcast
