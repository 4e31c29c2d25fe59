#include "toolchain/nvrtc.hpp"

#include <fmt/format.h>

#include <map>
#include <mutex>

#include "toolchain/library.hpp"

namespace jitcast {
namespace {

Nvrtc load_compiler(const Compiler& compiler) {
  // NVRTC asks the loader for its builtins by name, and gets the first that was mapped under that name.
  const MappedLibrary first(compiler.builtins);
  const MappedLibrary library(compiler.nvrtc);
  const auto bind_getter = [&](Nvrtc::Getter& getter, const std::string& name) {
    library.bind(getter.size, name + "Size");
    library.bind(getter.data, name);
  };
  Nvrtc nvrtc{};
  library.bind(nvrtc.error_string, "nvrtcGetErrorString");
  library.bind(nvrtc.version, "nvrtcVersion");
  library.bind(nvrtc.count_archs, "nvrtcGetNumSupportedArchs");
  library.bind(nvrtc.list_archs, "nvrtcGetSupportedArchs");
  library.bind(nvrtc.create, "nvrtcCreateProgram");
  library.bind(nvrtc.destroy, "nvrtcDestroyProgram");
  library.bind(nvrtc.add_name, "nvrtcAddNameExpression");
  library.bind(nvrtc.compile, "nvrtcCompileProgram");
  library.bind(nvrtc.lowered_name, "nvrtcGetLoweredName");
  bind_getter(nvrtc.log, "nvrtcGetProgramLog");
  bind_getter(nvrtc.cubin, "nvrtcGetCUBIN");
  bind_getter(nvrtc.ptx, "nvrtcGetPTX");
  bind_getter(nvrtc.lto_ir, "nvrtcGetLTOIR");

  int major = 0;
  int minor = 0;
  nvrtc.version(&major, &minor);
  const std::string builtins = fmt::format("libnvrtc-builtins.so.{}.{}", major, minor);
  if (library.build_id() != compiler.nvrtc.build_id) {
    nvrtc.mismatch = fmt::format("the mapped NVRTC is not the build that {} held", compiler.nvrtc.path);
  } else if (MappedLibrary::build_id_of_loaded(builtins) != compiler.builtins.build_id) {
    nvrtc.mismatch =
        fmt::format("the mapped {} is not the build that {} held", builtins, compiler.builtins.path);
  }
  return nvrtc;
}

}  // namespace

const Nvrtc& Nvrtc::open(const Compiler& compiler) {
  static std::mutex mutex;
  static std::map<std::string, Nvrtc> loaded;
  const std::lock_guard lock(mutex);
  const std::string key =
      fmt::format("{} {} {}", compiler.nvrtc.build_id, compiler.builtins.build_id, compiler.nvrtc.path);
  const auto known = loaded.find(key);
  return known != loaded.end() ? known->second : loaded.emplace(key, load_compiler(compiler)).first->second;
}

}  // namespace jitcast
