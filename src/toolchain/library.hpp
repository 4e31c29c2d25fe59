#pragma once

#include <string>
#include <vector>

#include "core/unit.hpp"

namespace jitcast {

/// A library of the toolkit. It stays mapped for the life of the process.
class MappedLibrary {
 public:
  /// Throws Error.
  explicit MappedLibrary(const Library& library);

  /// Throws Error if there is no such function.
  template <class Function>
  void bind(Function*& function, const std::string& name) const {
    function = reinterpret_cast<Function*>(symbol(name));
  }
  [[nodiscard]] bool has(const std::string& name) const;

  /// From memory: the file may have been replaced since it was mapped.
  [[nodiscard]] std::string build_id() const;
  /// That of the library which the loader gives for `soname`. Empty if none is mapped.
  static std::string build_id_of_loaded(const std::string& soname);

 private:
  [[nodiscard]] void* symbol(const std::string& name) const;

  std::string path_;
  void* handle_;
};

/// Valid while `strings` is unchanged.
std::vector<const char*> c_strings(const std::vector<std::string>& strings);

}  // namespace jitcast
