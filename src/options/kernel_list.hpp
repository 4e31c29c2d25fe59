#pragma once

// The value of the option `deterministic`, when it names kernels.

#include <string>
#include <string_view>
#include <vector>

namespace jitcast {

/// Ends each name in a value of the option `deterministic`. No name expression holds one.
inline constexpr char KernelNameEnd = ';';

/// The names in such a value. "true" and "false" have none.
std::vector<std::string> kernel_names_in(std::string_view value);
/// Throws Error for a blank name.
std::string kernel_list_of(std::vector<std::string> names);

}  // namespace jitcast
