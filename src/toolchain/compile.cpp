#include "toolchain/compile.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "jitcast/error.hpp"
#include "toolchain/library.hpp"
#include "toolchain/nvrtc.hpp"
#include "toolchain/symbols.hpp"

namespace jitcast {
namespace {

class Program {
 public:
  Program(const Nvrtc& nvrtc, const Unit& unit) : nvrtc_(nvrtc) {
    std::vector<std::string> texts;
    std::vector<const char*> spellings;
    for (const Part& part : unit.parts) {
      texts.push_back(part.render());
      spellings.push_back(part.spelling.c_str());
    }
    const std::vector<const char*> text = c_strings(texts);
    check(nvrtc.create(&program_, text[0], spellings[0], static_cast<int>(text.size() - 1), text.data() + 1,
                       spellings.data() + 1));
  }
  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;
  ~Program() { nvrtc_.destroy(&program_); }

  void add_name(const std::string& expression) { check(nvrtc_.add_name(program_, expression.c_str())); }

  Nvrtc::Status compile(const std::vector<std::string>& options) {
    return nvrtc_.compile(program_, static_cast<int>(options.size()), c_strings(options).data());
  }

  [[nodiscard]] std::string bytes(const Nvrtc::Getter& getter) const {
    std::size_t size = 0;
    check(getter.size(program_, &size));
    std::string result(size, '\0');
    if (size > 0) check(getter.data(program_, result.data()));
    return result;
  }

  [[nodiscard]] std::string text(const Nvrtc::Getter& getter) const {
    std::string result = bytes(getter);
    std::erase(result, '\0');
    return result;
  }

  [[nodiscard]] std::string lowered_name(const std::string& expression) const {
    const char* symbol = nullptr;
    check(nvrtc_.lowered_name(program_, expression.c_str(), &symbol));
    return symbol;
  }

 private:
  void check(Nvrtc::Status status) const {
    if (status == Nvrtc::Success) return;
    throw Error(ErrorCode::Compile, fmt::format("NVRTC failed with {}", nvrtc_.error_string(status)));
  }

  const Nvrtc& nvrtc_;
  Nvrtc::Program program_ = nullptr;
};

Error unknown_arch(const Nvrtc& nvrtc, const Unit& unit) {
  int count = 0;
  nvrtc.count_archs(&count);
  std::vector<int> known(static_cast<std::size_t>(count));
  nvrtc.list_archs(known.data());
  return {ErrorCode::Input, fmt::format("unknown architecture {}; {} knows sm_{}, some also with a suffix",
                                        unit.arch, unit.compiler.nvrtc.path, fmt::join(known, ", sm_"))};
}

}  // namespace

void compile(const Unit& unit, ArtifactData& artifact) {
  const Nvrtc& nvrtc = Nvrtc::open(unit.compiler);
  std::vector<std::string> options{"--gpu-architecture=" + unit.arch, "--no-source-include",
                                   "--modify-stack-limit=false"};
  if (unit.output == Output::LtoIr) options.emplace_back("-dlto");
  options.insert(options.end(), unit.options.begin(), unit.options.end());
  Program program(nvrtc, unit);
  for (const std::string& name : unit.names) program.add_name(name);

  const Nvrtc::Status status = program.compile(options);
  artifact.log = program.text(nvrtc.log);
  if (unit.must_be_whole) {
    refuse_unresolved(artifact.log, status == Nvrtc::Success ? program.text(nvrtc.ptx) : "",
                      "the kernel's source or its fragments");
  }

  if (status != Nvrtc::Success) {
    const bool bad_option = status == Nvrtc::InvalidOption;
    // A suffix that the architecture lacks gets as far as the front end, which calls it --nv_arch.
    const auto mentions = [&](const char* words) { return artifact.log.find(words) != std::string::npos; };
    if (bad_option ? mentions("--gpu-architecture") : mentions("with --nv_arch flag"))
      throw unknown_arch(nvrtc, unit);
    const std::string_view log = artifact.log.empty() ? nvrtc.error_string(status) : trim(artifact.log);
    throw Error(bad_option || log.starts_with("Command-line error") ? ErrorCode::Input : ErrorCode::Compile,
                fmt::format("does not compile for {}:\n{}", unit.arch, log));
  }
  artifact.image = unit.output == Output::Ptx
                       ? program.text(nvrtc.ptx)
                       : program.bytes(unit.output == Output::Cubin ? nvrtc.cubin : nvrtc.lto_ir);
  if (artifact.image.empty()) {
    throw Error(ErrorCode::Input,
                fmt::format("with these options NVRTC makes no {}", output_name(unit.output)));
  }
  for (const std::string& name : unit.names) artifact.lowered_names[name] = program.lowered_name(name);
}

}  // namespace jitcast
