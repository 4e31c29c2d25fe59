#include "toolchain/unresolved.hpp"

#include <cxxabi.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cstdlib>
#include <memory>
#include <set>
#include <string>

#include "core/text.hpp"
#include "jitcast/error.hpp"

namespace jitcast {
namespace {

using Symbols = std::set<std::string>;

std::string readable(std::string_view name) {
  std::string symbol(name);
  if (!symbol.starts_with("_Z")) return symbol;
  const std::unique_ptr<char, decltype(&std::free)> text(
      abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr), &std::free);
  return text ? text.get() : symbol;
}

/// What lies between each `opening` and the next of `closers`.
template <class Visit>
void each_after(std::string_view text, std::string_view opening, std::string_view closers, Visit visit) {
  for (std::size_t at = 0; (at = text.find(opening, at)) != std::string_view::npos;) {
    at += opening.size();
    visit(text.substr(at, text.find_first_of(closers, at) - at));
  }
}

void add_from_log(std::string_view log, Symbols& symbols) {
  for (const char* opening :
       {"Unresolved extern function '", "Unresolved extern variable '", "Undefined reference to '"}) {
    each_after(log, opening, "'", [&](std::string_view name) { symbols.insert(readable(name)); });
  }
  each_after(log, "error: extern declaration of the entity ", " ",
             [&](std::string_view name) { symbols.emplace(name); });
}

/// As in `.extern .func (.param .b32 func_retval0) name` and `.extern .global .align 4 .b8 name[16];`.
void add_from_ptx(std::string_view ptx, Symbols& symbols) {
  each_after(ptx, "\n.extern ", "\n[;", [&](std::string_view line) {
    std::string_view name = trim(line.substr(0, line.ends_with('(') ? line.size() - 1 : line.size()));
    name.remove_prefix(name.find_last_of(" \t)") + 1);
    // The driver supplies these, and the launch supplies shared memory.
    if (line.starts_with(".shared") || name.starts_with("__") || is_any(name, {"vprintf", "malloc", "free"}))
      return;
    symbols.insert(readable(name));
  });
}

}  // namespace

void refuse_unresolved(std::string_view log, std::string_view ptx, std::string_view joined) {
  Symbols symbols;
  add_from_log(log, symbols);
  add_from_ptx(ptx, symbols);
  if (symbols.empty()) return;
  throw Error(ErrorCode::Compile,
              fmt::format("unresolved symbol {}: it is not defined in {}; link the fragment that defines it, "
                          "and check that its parameters and extern \"C\" agree",
                          fmt::join(symbols, " and "), joined));
}

}  // namespace jitcast
