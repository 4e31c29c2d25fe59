#include "options/kernel_list.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace jitcast {

std::vector<std::string> kernel_names_in(std::string_view value) {
  std::vector<std::string> names;
  for (std::size_t end = 0; (end = value.find(KernelNameEnd)) != std::string_view::npos;
       value.remove_prefix(end + 1))
    names.emplace_back(value.substr(0, end));
  return names;
}

std::string kernel_list_of(std::vector<std::string> names) {
  for (std::string& name : names) name = one_line("the name of a deterministic kernel", trim(name));
  std::sort(names.begin(), names.end());
  names.erase(std::unique(names.begin(), names.end()), names.end());
  std::string value;
  for (const std::string& name : names) value.append(name).push_back(KernelNameEnd);
  return names.empty() ? "false" : value;
}

}  // namespace jitcast
