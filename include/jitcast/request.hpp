#pragma once

#include <concepts>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <type_traits>

namespace jitcast {

struct RequestData;

enum class Output { Cubin = 1, Ptx = 2, LtoIr = 3 };

/// What to compile, and how.
///
/// Each method changes the request and returns it, so copy a request to derive a variant. Building one reads
/// no file. Relative paths become absolute at once, against the working directory.
///
/// A wrong argument does not throw here, where it would keep one rank out of a collective: it becomes the
/// request's ErrorCode::Input failure. Any number of threads may use a request that none of them changes.
class Request {
 public:
  static Request from_file(const std::filesystem::path& path);
  /// `file_name` is what diagnostics and `__FILE__` call the source. It is never opened.
  static Request from_source(std::string_view file_name, std::string text);

  Request(const Request& other);
  Request& operator=(const Request& other);
  ~Request();

  /// Required. `sm_90`, `sm_90a`, or `compute_90` for PTX and LTO-IR.
  Request& arch(std::string_view architecture);
  /// The default is a cubin, or PTX for a `compute_` architecture.
  Request& output(Output output);

  Request& define(std::string_view macro, std::string_view value = "1");
  /// As a literal of the same type that reads back exactly: `2.0`, `0.1f`.
  Request& define(std::string_view macro, double value);
  Request& define(std::string_view macro, float value);
  /// As decimal digits with no suffix, whatever the type; a bool as 1 or 0. Give text for `65536LL`.
  template <std::integral Integer>
  Request& define(std::string_view macro, Integer value) {
    return define(macro, std::string_view(std::to_string(value)));
  }
  template <class Enum, class = std::enable_if_t<std::is_enum_v<Enum>>>
  Request& define(std::string_view macro, Enum value) {
    return define(macro, static_cast<std::underlying_type_t<Enum>>(value));
  }

  /// One word of NVRTC's command line. See docs/requests.md for those that jitcast interprets or refuses.
  Request& option(std::string_view word);
  /// A name expression such as `flux<double>`, for Artifact::lowered_name.
  Request& name(std::string_view expression);

  /// Searched in the order given, before the toolkit's folders.
  Request& include_dir(const std::filesystem::path& folder);
  /// A header in memory. It takes precedence over any file.
  Request& header(std::string_view spelling, std::string text);
  /// A header whose name macros build in a way that jitcast cannot follow. An error message asks for this.
  Request& may_include(std::string_view spelling);

  /// What listings and messages call the kernel; by default the source's stem. Not in the fingerprint.
  Request& label(std::string_view label);

 private:
  friend struct RequestData;
  Request();
  std::unique_ptr<RequestData> data_;
};

}  // namespace jitcast
