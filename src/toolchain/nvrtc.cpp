#include "toolchain/nvrtc.hpp"

#include <dlfcn.h>
#include <fmt/format.h>
#include <link.h>

#include <map>
#include <mutex>

#include "core/build_id.hpp"
#include "jitcast/error.hpp"

namespace jitcast {
namespace {

void* load(const Library& library) {
  void* handle = ::dlopen(library.path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (handle == nullptr) throw Error(ErrorCode::Toolkit, fmt::format("cannot load NVRTC: {}", ::dlerror()));
  return handle;
}

/// From memory: the file may have been replaced since it was mapped.
std::string mapped_build_id(void* handle) {
  struct Search {
    link_map* object = nullptr;
    std::string id;
  } search;
  if (handle == nullptr || ::dlinfo(handle, RTLD_DI_LINKMAP, &search.object) != 0) return {};
  const auto visit = [](dl_phdr_info* info, std::size_t, void* context) {
    Search& it = *static_cast<Search*>(context);
    if (info->dlpi_addr != it.object->l_addr) return 0;
    for (int index = 0; index < info->dlpi_phnum && it.id.empty(); ++index) {
      const auto& segment = info->dlpi_phdr[index];
      if (segment.p_type != PT_NOTE) continue;
      // NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives addresses as integers.
      const auto* notes = reinterpret_cast<const char*>(info->dlpi_addr + segment.p_vaddr);
      it.id = build_id_in_notes({notes, segment.p_memsz});
    }
    return 1;
  };
  ::dl_iterate_phdr(visit, &search);
  return search.id;
}

Nvrtc load_compiler(const Compiler& compiler) {
  // NVRTC asks the loader for its builtins by name, and gets the first that was mapped under that name.
  load(compiler.builtins);
  void* library = load(compiler.nvrtc);
  const auto bind = [&]<class Function>(Function*& function, const std::string& name) {
    function = reinterpret_cast<Function*>(::dlsym(library, name.c_str()));
    if (function == nullptr) {
      throw Error(ErrorCode::Toolkit,
                  fmt::format("{} lacks {}; jitcast needs CUDA 12 or later", compiler.nvrtc.path, name));
    }
  };
  const auto bind_getter = [&](Nvrtc::Getter& getter, const std::string& name) {
    bind(getter.size, name + "Size");
    bind(getter.data, name);
  };
  Nvrtc nvrtc{};
  bind(nvrtc.error_string, "nvrtcGetErrorString");
  bind(nvrtc.version, "nvrtcVersion");
  bind(nvrtc.count_archs, "nvrtcGetNumSupportedArchs");
  bind(nvrtc.list_archs, "nvrtcGetSupportedArchs");
  bind(nvrtc.create, "nvrtcCreateProgram");
  bind(nvrtc.destroy, "nvrtcDestroyProgram");
  bind(nvrtc.add_name, "nvrtcAddNameExpression");
  bind(nvrtc.compile, "nvrtcCompileProgram");
  bind(nvrtc.lowered_name, "nvrtcGetLoweredName");
  bind_getter(nvrtc.log, "nvrtcGetProgramLog");
  bind_getter(nvrtc.cubin, "nvrtcGetCUBIN");
  bind_getter(nvrtc.ptx, "nvrtcGetPTX");
  bind_getter(nvrtc.lto_ir, "nvrtcGetLTOIR");

  int major = 0;
  int minor = 0;
  nvrtc.version(&major, &minor);
  const std::string builtins = fmt::format("libnvrtc-builtins.so.{}.{}", major, minor);
  if (mapped_build_id(library) != compiler.nvrtc.build_id) {
    nvrtc.mismatch = fmt::format("the mapped NVRTC is not the build that {} held", compiler.nvrtc.path);
  } else if (mapped_build_id(::dlopen(builtins.c_str(), RTLD_NOW | RTLD_NOLOAD)) !=
             compiler.builtins.build_id) {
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
