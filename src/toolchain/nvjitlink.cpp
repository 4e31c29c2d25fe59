#include "toolchain/nvjitlink.hpp"

#include <fmt/format.h>

#include <map>
#include <mutex>

#include "toolchain/library.hpp"

namespace jitcast {
namespace {

NvJitLink load_linker(const Library& file) {
  const MappedLibrary library(file);
  // CUDA 12's header reaches the functions by versioned names, so its library need not have the plain ones.
  const bool plain = library.has("nvJitLinkCreate");
  const auto bind = [&](auto& function, const std::string& name) {
    library.bind(function, plain ? "nvJitLink" + name : fmt::format("__nvJitLink{}_12_0", name));
  };
  const auto bind_getter = [&](NvJitLink::Getter& getter, const std::string& name) {
    bind(getter.size, name + "Size");
    bind(getter.data, name);
  };
  NvJitLink linker{};
  bind(linker.create, "Create");
  bind(linker.destroy, "Destroy");
  bind(linker.add, "AddData");
  bind(linker.complete, "Complete");
  bind_getter(linker.error_log, "GetErrorLog");
  bind_getter(linker.info_log, "GetInfoLog");
  bind_getter(linker.cubin, "GetLinkedCubin");
  bind_getter(linker.ptx, "GetLinkedPtx");
  if (library.build_id() != file.build_id)
    linker.mismatch = fmt::format("the mapped nvJitLink is not the build that {} held", file.path);
  return linker;
}

}  // namespace

const NvJitLink& NvJitLink::open(const Library& library) {
  static std::mutex mutex;
  static std::map<std::string, NvJitLink> loaded;
  const std::lock_guard lock(mutex);
  const std::string key = fmt::format("{} {}", library.build_id, library.path);
  const auto known = loaded.find(key);
  return known != loaded.end() ? known->second : loaded.emplace(key, load_linker(library)).first->second;
}

}  // namespace jitcast
