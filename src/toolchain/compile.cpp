#include "toolchain/compile.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <pthread.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <future>

#include "jitcast/error.hpp"
#include "toolchain/nvrtc.hpp"

namespace jitcast {
namespace {

std::vector<const char*> c_strings(const std::vector<std::string>& strings) {
  std::vector<const char*> pointers;
  pointers.reserve(strings.size());
  for (const std::string& string : strings) pointers.push_back(string.c_str());
  return pointers;
}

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

std::string host_name() {
  std::array<char, 256> name{};
  ::gethostname(name.data(), name.size() - 1);
  return name.data();
}

double seconds_since_1970() {
  return std::chrono::duration<double>(std::chrono::system_clock::now().time_since_epoch()).count();
}

Compiled compile_here(const Unit& unit, std::atomic<std::uint64_t>& runs) {
  const Nvrtc& nvrtc = Nvrtc::open(unit.compiler);
  Compiled compiled{{unit.fingerprint(), unit.label, unit.arch, unit.output, {}, {}, {}, {}}, nvrtc.mismatch};
  ArtifactData& artifact = compiled.artifact;
  if (compiler_environment() != unit.compiler.environment) {
    compiled.mismatch = "a variable that NVRTC reads has changed since the cache was made";
  }

  std::vector<std::string> options{"--gpu-architecture=" + unit.arch, "--no-source-include",
                                   "--modify-stack-limit=false"};
  if (unit.output == Output::LtoIr) options.emplace_back("-dlto");
  options.insert(options.end(), unit.options.begin(), unit.options.end());
  Program program(nvrtc, unit);
  for (const std::string& name : unit.names) program.add_name(name);

  artifact.provenance = {host_name(), -1, seconds_since_1970()};
  const auto start = std::chrono::steady_clock::now();
  ++runs;
  const Nvrtc::Status status = program.compile(options);
  artifact.provenance.seconds =
      std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  artifact.log = program.text(nvrtc.log);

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
  return compiled;
}

}  // namespace

Compiled compile(const Unit& unit, std::atomic<std::uint64_t>& runs) {
  // Deep templates need a deep stack. NVRTC's own remedy, setrlimit, changes the whole process and helps only
  // its main thread.
  constexpr std::size_t StackBytes = std::size_t{512} << 20U;
  rlimit address_space{RLIM_INFINITY, RLIM_INFINITY};
  ::getrlimit(RLIMIT_AS, &address_space);
  using Task = std::packaged_task<Compiled()>;
  Task task([&] { return compile_here(unit, runs); });
  const auto run = [](void* context) -> void* {
    (*static_cast<Task*>(context))();
    return nullptr;
  };
  pthread_attr_t attributes;
  ::pthread_attr_init(&attributes);
  ::pthread_attr_setstacksize(&attributes, std::min<std::size_t>(StackBytes, address_space.rlim_cur / 64));
  pthread_t thread{};
  const bool started = ::pthread_create(&thread, &attributes, run, &task) == 0;
  ::pthread_attr_destroy(&attributes);
  if (started) {
    ::pthread_join(thread, nullptr);
  } else {
    task();
  }
  return task.get_future().get();
}

}  // namespace jitcast
