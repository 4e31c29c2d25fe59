#pragma once

// A handle is a number that is never used twice, and no address. So one that is destroyed or made up is an
// error like any other, and a call keeps its object alive while another thread destroys the handle.

#include <memory>
#include <string_view>

#include "api/c/calls.hpp"

namespace jitcast::c {

/// Each kind of object says `using Handle` and `static constexpr std::string_view Kind`.
class JITCAST_PRIVATE Handles {
 public:
  template <class Object>
  static typename Object::Handle* add(std::shared_ptr<Object> object) {
    return static_cast<typename Object::Handle*>(insert(Object::Kind, std::move(object)));
  }

  /// Throws Misuse.
  template <class Object>
  static std::shared_ptr<Object> find(const typename Object::Handle* handle) {
    return std::static_pointer_cast<Object>(look_up(Object::Kind, handle, false));
  }

  template <class Object>
  static jitcast_status destroy(const char* function, typename Object::Handle* handle) noexcept {
    return handle == nullptr ? JITCAST_OK : guarded(function, [&] { look_up(Object::Kind, handle, true); });
  }

 private:
  static void* insert(std::string_view kind, std::shared_ptr<void> object);
  static std::shared_ptr<void> look_up(std::string_view kind, const void* handle, bool remove);
};

}  // namespace jitcast::c
