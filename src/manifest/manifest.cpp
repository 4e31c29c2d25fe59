#include "manifest/manifest.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include <array>
#include <map>
#include <optional>
#include <system_error>

#include "core/artifact_data.hpp"
#include "core/file.hpp"
#include "core/options.hpp"
#include "core/request_data.hpp"
#include "jitcast/error.hpp"
#include "manifest/fields.hpp"

namespace jitcast {
namespace {

using namespace std::string_view_literals;

constexpr std::size_t MaxManifestBytes = std::size_t{64} << 20U;
constexpr std::array TopKeys = {"defaults"sv, "kernel"sv};
constexpr std::array KernelKeys = {"name"sv,         "source"sv,      "arch"sv,  "output"sv,
                                   "include_dirs"sv, "options"sv,     "names"sv, "defines"sv,
                                   "sweep"sv,        "may_include"sv, "link"sv,  "deterministic"sv};

/// Reports a wrong argument at the node that gave it.
void check_at(const Request& request, const toml::node& node) {
  const std::string& problem = RequestData::of(request).problem;
  if (!problem.empty()) fail_at(node.source(), problem);
}

/// One [[kernel]] over the [defaults].
class KernelTable {
 public:
  KernelTable(const toml::table& defaults, const toml::table& own, std::filesystem::path folder)
      : defaults_(defaults), own_(own), folder_(std::move(folder)) {}

  void expand(const std::vector<std::string>& archs, std::vector<ManifestKernel>& kernels) const {
    refuse_unsupported();
    const std::map<std::string, std::vector<const toml::node*>> axes = sweep();
    std::vector<Request> bases;
    for (const std::string& arch : archs.empty() ? own_archs() : archs) bases.push_back(base(arch));
    std::size_t count = bases.size();
    for (const auto& axis : axes) count = std::min(count * axis.second.size(), MaxManifestKernels + 1);
    if (kernels.size() + count > MaxManifestKernels) {
      fail_at(own_.source(),
              fmt::format("with this sweep the manifest has more than {} kernels", MaxManifestKernels));
    }

    for (std::size_t point = 0; point < count; ++point) {
      std::size_t stride = count / bases.size();
      ManifestKernel kernel{bases[point / stride], {}};
      for (const auto& [macro, values] : axes) {
        stride /= values.size();
        const toml::node& value = *values[point / stride % values.size()];
        const std::string& text = kernel.sweep[macro] = macro_value_of(value, macro);
        check_at(kernel.request.define(macro, text), value);
      }
      kernels.push_back(std::move(kernel));
    }
  }

 private:
  [[nodiscard]] const toml::node* single(std::string_view key) const {
    const toml::node* own = own_.get(key);
    return own != nullptr ? own : defaults_.get(key);
  }

  /// The defaults' items, then the kernel's.
  template <class Add>
  void add_each(Request& request, std::string_view key, Add add) const {
    for (const toml::table* table : {&defaults_, &own_}) {
      const toml::node* list = table->get(key);
      if (list == nullptr) continue;
      for (const toml::node* item : items_of(*list)) {
        add(string_of(*item, key));
        check_at(request, *item);
      }
    }
  }

  /// The macros under `key`. A macro that the kernel sets, in either way, loses its default.
  [[nodiscard]] std::map<std::string, const toml::node*> macros(std::string_view key) const {
    std::map<std::string, const toml::node*> found;
    for (const toml::table* table : {&defaults_, &own_}) {
      const toml::node* node = table->get(key);
      if (node == nullptr) continue;
      for (const auto& [name, value] : table_of(*node, key)) {
        if ((*table)["defines"][name.str()] && (*table)["sweep"][name.str()]) {
          fail_at(name.source(), fmt::format("{} is in both \"defines\" and \"sweep\"", name.str()));
        }
        const bool overridden = own_["defines"][name.str()] || own_["sweep"][name.str()];
        if (table == &own_ || !overridden) found[std::string(name.str())] = &value;
      }
    }
    return found;
  }

  [[nodiscard]] std::map<std::string, std::vector<const toml::node*>> sweep() const {
    std::map<std::string, std::vector<const toml::node*>> axes;
    for (const auto& [macro, list] : macros("sweep")) {
      axes[macro] = items_of(*list);
      if (axes[macro].empty()) fail_at(list->source(), fmt::format("the sweep of {} has no values", macro));
    }
    return axes;
  }

  [[nodiscard]] std::vector<std::string> own_archs() const {
    const toml::node* list = single("arch");
    if (list == nullptr || items_of(*list).empty()) {
      fail_at(own_.source(), "this kernel has no \"arch\"; give one here, under [defaults], or with --arch");
    }
    std::vector<std::string> archs;
    for (const toml::node* item : items_of(*list)) {
      const std::string& arch = string_of(*item, "arch");
      try {
        archs.push_back(checked_arch(arch));
      } catch (const Error& error) {
        fail_at(item->source(), error.what());
      }
    }
    return archs;
  }

  void refuse_unsupported() const {
    if (const toml::node* link = single("link"); link != nullptr && !items_of(*link).empty()) {
      fail_at(link->source(), "this version of jitcast cannot link fragments");
    }
    const toml::node* deterministic = single("deterministic");
    if (deterministic != nullptr && deterministic->value_exact<bool>() != false) {
      fail_at(deterministic->source(), "this version of jitcast has no deterministic mode");
    }
  }

  [[nodiscard]] Request base(const std::string& arch) const {
    const toml::node* source = single("source");
    if (source == nullptr || string_of(*source, "source").empty())
      fail_at(own_.source(), "this kernel has no \"source\"");
    Request request = Request::from_file(folder_ / string_of(*source, "source"));
    check_at(request, *source);
    request.arch(arch);
    if (const toml::node* name = single("name")) request.label(string_of(*name, "name"));
    if (const toml::node* name = single("output")) {
      const std::optional<Output> output = output_named(string_of(*name, "output"));
      if (!output) fail_at(name->source(), R"("output" must be "cubin", "ptx" or "ltoir")");
      request.output(*output);
    }
    add_each(request, "include_dirs", [&](const std::string& dir) { request.include_dir(folder_ / dir); });
    add_each(request, "names", [&](const std::string& expression) { request.name(expression); });
    add_each(request, "may_include", [&](const std::string& header) { request.may_include(header); });
    for (const auto& [macro, value] : macros("defines"))
      check_at(request.define(macro, macro_value_of(*value, macro)), *value);
    add_each(request, "options",
             [&](const std::string& word) { RequestData::add_option(request, word, folder_); });
    try {
      RequestData::of(request).check();
    } catch (const Error& error) {
      fail_at(own_.source(), error.what());
    }
    return request;
  }

  const toml::table& defaults_;
  const toml::table& own_;
  std::filesystem::path folder_;
};

}  // namespace

std::string read_manifest(const std::filesystem::path& path) {
  try {
    return File(path, O_RDONLY).read_all(MaxManifestBytes);
  } catch (const std::system_error& error) {
    throw Error(ErrorCode::Input, error.what());
  }
}

std::vector<ManifestKernel> parse_manifest(std::string text, const std::filesystem::path& path,
                                           const std::vector<std::string>& archs) {
  for (const std::string& arch : archs) checked_arch(arch);
  toml::table document;
  try {
    document = toml::parse(normalize_text(std::move(text), path.native()), path.native());
  } catch (const toml::parse_error& error) {
    fail_at(error.source(), error.description());
  }
  refuse_unknown_keys(document, TopKeys);
  const toml::table none;
  const toml::table& defaults =
      document.contains("defaults") ? table_of(*document.get("defaults"), "defaults") : none;
  refuse_unknown_keys(defaults, KernelKeys);
  const toml::node* list = document.get("kernel");
  if (list == nullptr)
    throw Error(ErrorCode::Input, fmt::format("{}: there is no [[kernel]]", path.native()));

  const std::filesystem::path folder = std::filesystem::path(absolute_path(path)).parent_path();
  std::vector<ManifestKernel> kernels;
  for (const toml::node* item : items_of(*list)) {
    const toml::table& own = table_of(*item, "kernel");
    refuse_unknown_keys(own, KernelKeys);
    KernelTable(defaults, own, folder).expand(archs, kernels);
  }
  return kernels;
}

}  // namespace jitcast
