#include <fmt/format.h>

#include "api/c/keys.hpp"
#include "api/c/objects.hpp"
#include "request/request_data.hpp"
#include "unit/artifact_data.hpp"

using namespace jitcast;
using namespace jitcast::c;

namespace {

jitcast_request* add(const Request& request) {
  return Handles::add(std::make_shared<RequestObject>(RequestObject{request}));
}

jitcast_request* add(const Fragment& fragment) { return add(Request::from_fragment(fragment)); }

/// What `apply` throws stays in the request too, so that an unchecked status cannot give another kernel.
template <class Change>
jitcast_status change(const char* function, jitcast_request* handle, Change apply) {
  return guarded(function, [&] {
    const auto object = Handles::find<RequestObject>(handle);
    RequestData& data = RequestData::of(object->request);
    data.change([&] {
      try {
        apply(object->request);
      } catch (const Misuse& error) {
        throw Error(error.code(), fmt::format("{}: {}", function, error.what()));
      }
    });
    if (!data.own.problem.empty()) throw Error(ErrorCode::Input, data.own.problem);
  });
}

template <class Number>
jitcast_status define(const char* function, jitcast_request* handle, const char* macro, Number value) {
  return change(function, handle, [&](Request& it) { it.define(given(macro, "the macro"), value); });
}

void set(Request& request, std::string_view key, std::string_view value) {
  if (key == "label") {
    request.label(value);
  } else if (key != "output") {
    set_option(RequestData::of(request).own, key, value, {"label", "output"});
  } else if (const std::optional<Output> output = output_named(value)) {
    request.output(*output);
  } else {
    throw Misuse(fmt::format("output must be cubin, ptx or ltoir, not \"{}\"", printable(value)));
  }
}

}  // namespace

jitcast_status jitcast_request_from_file(const char* path, jitcast_request** request) {
  return produce(__func__, request, [&] { return add(Request::from_file(given(path, "the path"))); });
}

jitcast_status jitcast_request_from_source(const char* file_name, const char* text,
                                           jitcast_request** request) {
  return produce(__func__, request, [&] {
    return add(Request::from_source(given(file_name, "the name"), given(text, "the text")));
  });
}

jitcast_status jitcast_fragment_from_file(const char* path, jitcast_request** fragment) {
  return produce(__func__, fragment, [&] { return add(Fragment::from_file(given(path, "the path"))); });
}

jitcast_status jitcast_fragment_from_source(const char* file_name, const char* text,
                                            jitcast_request** fragment) {
  return produce(__func__, fragment, [&] {
    return add(Fragment::from_source(given(file_name, "the name"), given(text, "the text")));
  });
}

jitcast_status jitcast_fragment_from_image(const char* name, const void* image, size_t size,
                                           jitcast_request** fragment) {
  return produce(__func__, fragment, [&] {
    const std::span bytes(static_cast<const std::byte*>(given(image, "the image")), size);
    return add(Fragment::from_image(given(name, "the name"), bytes));
  });
}

jitcast_status jitcast_request_copy(const jitcast_request* request, jitcast_request** copy) {
  return produce(__func__, copy, [&] { return add(Handles::find<RequestObject>(request)->request); });
}

jitcast_status jitcast_request_set(jitcast_request* request, const char* key, const char* value) {
  return change(__func__, request,
                [&](Request& it) { set(it, given(key, "the key"), given(value, "the value")); });
}

jitcast_status jitcast_request_define(jitcast_request* request, const char* macro, const char* value) {
  return change(__func__, request, [&](Request& it) {
    it.define(given(macro, "the macro"), std::string_view(given(value, "the value")));
  });
}

jitcast_status jitcast_request_define_int(jitcast_request* request, const char* macro, int64_t value) {
  return define(__func__, request, macro, value);
}

jitcast_status jitcast_request_define_double(jitcast_request* request, const char* macro, double value) {
  return define(__func__, request, macro, value);
}

jitcast_status jitcast_request_define_float(jitcast_request* request, const char* macro, float value) {
  return define(__func__, request, macro, value);
}

jitcast_status jitcast_request_option(jitcast_request* request, const char* word) {
  return change(__func__, request, [&](Request& it) { it.option(given(word, "the word")); });
}

jitcast_status jitcast_request_include_dir(jitcast_request* request, const char* folder) {
  return change(__func__, request, [&](Request& it) { it.include_dir(given(folder, "the folder")); });
}

jitcast_status jitcast_request_header(jitcast_request* request, const char* spelling, const char* text) {
  return change(__func__, request,
                [&](Request& it) { it.header(given(spelling, "the spelling"), given(text, "the text")); });
}

jitcast_status jitcast_request_may_include(jitcast_request* request, const char* spelling) {
  return change(__func__, request, [&](Request& it) { it.may_include(given(spelling, "the spelling")); });
}

jitcast_status jitcast_request_name(jitcast_request* request, const char* expression) {
  return change(__func__, request, [&](Request& it) {
    if (RequestData::of(it).is_fragment) throw Misuse("a fragment takes no name expression");
    it.name(given(expression, "the expression"));
  });
}

jitcast_status jitcast_request_link(jitcast_request* request, const jitcast_request* fragment) {
  return change(__func__, request, [&](Request& it) {
    auto callee =
        std::make_shared<const RequestData>(RequestData::of(Handles::find<RequestObject>(fragment)->request));
    if (!callee->is_fragment)
      throw Misuse("a kernel cannot be linked; make the callee with jitcast_fragment_from_*");
    RequestData::of(it).fragments.push_back(std::move(callee));
  });
}

jitcast_status jitcast_request_destroy(jitcast_request* request) {
  return Handles::destroy<RequestObject>(__func__, request);
}
