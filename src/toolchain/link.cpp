#include "toolchain/link.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/image.hpp"
#include "jitcast/error.hpp"
#include "toolchain/library.hpp"
#include "toolchain/nvjitlink.hpp"
#include "toolchain/symbols.hpp"

namespace jitcast {
namespace {

class Link {
 public:
  Link(const NvJitLink& linker, const Unit& unit) : linker_(linker), arch_(unit.arch) {
    std::vector<std::string> labels;
    labels.reserve(unit.inputs.size());
    for (const LinkInput& input : unit.inputs) labels.push_back(printable(input.label));
    joined_ = fmt::format("{}", fmt::join(labels, " or "));
    if (labels.empty()) joined_ = printable(unit.label);
  }
  Link(const Link&) = delete;
  Link& operator=(const Link&) = delete;
  ~Link() {
    if (handle_ != nullptr) linker_.destroy(&handle_);
  }

  void begin(const std::vector<std::string>& options) {
    check(linker_.create(&handle_, static_cast<std::uint32_t>(options.size()), c_strings(options).data()),
          ErrorCode::Input, "nvJitLink refuses the options");
  }

  void add(const LinkInput& input) {
    const std::string& bytes = input.image ? input.image->bytes : input.artifact->image;
    const ImageKind kind = kind_of(bytes);
    const std::size_t size = bytes.size() + (kind == ImageKind::Ptx ? 1 : 0);
    const NvJitLink::Status status =
        linker_.add(handle_, static_cast<int>(kind), bytes.c_str(), size, input.label.c_str());
    check(status, ErrorCode::Input,
          fmt::format("nvJitLink refuses {}, which may be for another architecture or a newer CUDA",
                      input.source));
  }

  std::string finish(Output output) {
    const NvJitLink::Status status = linker_.complete(handle_);
    refuse_unresolved(text(linker_.error_log) + log(), {}, joined_);
    check(status, ErrorCode::Compile, "nvJitLink failed");
    std::string image = output == Output::Ptx ? text(linker_.ptx) : bytes(linker_.cubin);
    if (image.empty())
      throw Error(ErrorCode::Compile, fmt::format("nvJitLink made no {}", output_name(output)));
    if (output == Output::Ptx) refuse_unresolved({}, image, joined_);
    return image;
  }

  [[nodiscard]] std::string log() const { return text(linker_.info_log); }

 private:
  void check(NvJitLink::Status status, ErrorCode code, std::string_view what) const {
    if (status == NvJitLink::Success) return;
    const std::string said = text(linker_.error_log);
    refuse_defined_twice(said, joined_);
    throw Error(code,
                fmt::format("does not link for {}: {}:\n{}", arch_, what,
                            trim(said).empty() ? fmt::format("error {}", status) : std::string(trim(said))));
  }

  /// Empty if there is no such result.
  [[nodiscard]] std::string bytes(const NvJitLink::Getter& getter) const {
    std::size_t size = 0;
    if (handle_ == nullptr || getter.size(handle_, &size) != NvJitLink::Success || size == 0) return {};
    std::string result(size, '\0');
    return getter.data(handle_, result.data()) == NvJitLink::Success ? result : "";
  }

  [[nodiscard]] std::string text(const NvJitLink::Getter& getter) const {
    std::string result = bytes(getter);
    std::erase(result, '\0');
    return result;
  }

  const NvJitLink& linker_;
  std::string arch_;
  std::string joined_;
  NvJitLink::Handle handle_ = nullptr;
};

}  // namespace

void link(const Unit& unit, ArtifactData& artifact) {
  const NvJitLink& linker = NvJitLink::open(unit.compiler.linker);
  std::vector<std::string> options{"-arch=" + unit.arch, "-lto"};
  if (unit.output == Output::Ptx) options.emplace_back("-ptx");
  options.insert(options.end(), unit.options.begin(), unit.options.end());
  refuse_defined_twice(unit.inputs);
  Link link(linker, unit);
  link.begin(options);
  for (const LinkInput& input : unit.inputs) {
    link.add(input);
    if (!input.artifact) continue;
    artifact.log += input.artifact->log;
    if (artifact.mismatch.empty()) artifact.mismatch = input.artifact->mismatch;
  }
  artifact.image = link.finish(unit.output);
  artifact.log += link.log();
  artifact.lowered_names = unit.inputs.front().artifact->lowered_names;
}

void assemble(const Unit& unit, const std::vector<std::string>& options, ArtifactData& artifact) {
  const NvJitLink& linker = NvJitLink::open(unit.compiler.linker);
  if (artifact.mismatch.empty()) artifact.mismatch = linker.mismatch;
  std::vector<std::string> words{"-arch=" + unit.arch};
  words.insert(words.end(), options.begin(), options.end());
  Link link(linker, unit);
  link.begin(words);
  link.add({unit.label, "its PTX", {}, make_text(artifact.image)});
  artifact.image = link.finish(Output::Cubin);
  artifact.log += link.log();
}

}  // namespace jitcast
