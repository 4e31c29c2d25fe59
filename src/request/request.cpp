#include "jitcast/request.hpp"

#include <fmt/format.h>

#include <array>
#include <utility>

#include "base/encoding.hpp"
#include "options/flags.hpp"
#include "request/request_data.hpp"
#include "source/image.hpp"

namespace jitcast {
namespace {

template <class Self, class Change>
Self& change(Code<Self>& code, Change apply) {
  RequestData& data = RequestData::of(code);
  data.change([&] { apply(data); });
  return static_cast<Self&>(code);
}

}  // namespace

Digest RequestData::own_key() const {
  return known_own_key.get([&] {
    return digest_of(source, text ? text->digest : Digest{}, is_image, is_fragment, inherits, names,
                     headers_key, may_include, defaults.key(), module.key(), own.key());
  });
}

Digest RequestData::key() const {
  return known_key.get([&] {
    Encoder encoder;
    encoder(own_key());
    for (const auto& fragment : fragments) encoder(fragment->key());
    return Digest::of(encoder.take());
  });
}

void RequestData::add_header(std::string_view spelling, const TextPtr& header) {
  const std::string name = one_line("the name of a header", spelling);
  headers[name] = header;
  headers_key = digest_of(headers_key, name, header->digest);
}

Digest RequestData::key_here() const {
  const ScopeData* around = scopes();
  if (around == nullptr) return key();
  const std::array both{key(), around->key};
  return Digest::of({reinterpret_cast<const char*>(both.data()), sizeof both});
}

template <class Self>
Code<Self>::Code() : data_(std::make_unique<RequestData>()) {
  data_->is_fragment = std::is_same_v<Self, Fragment>;
}

template <class Self>
Code<Self>::Code(const Code& other)
    : OptionSetters<Self>(other), data_(std::make_unique<RequestData>(*other.data_)) {}

template <class Self>
Code<Self>::~Code() = default;

template <class Self>
Code<Self>& Code<Self>::operator=(const Code& other) {
  if (this != &other) *data_ = *other.data_;
  return *this;
}

template <class Self>
Self Code<Self>::from_file(const std::filesystem::path& path) {
  Self code;
  change(code, [&](RequestData& data) {
    data.label = path.stem();
    data.is_image = data.is_fragment && names_an_image(path);
    data.source = absolute_path(path);
  });
  return code;
}

template <class Self>
Self Code<Self>::from_source(std::string_view file_name, std::string text) {
  Self code;
  change(code, [&](RequestData& data) {
    data.label = std::filesystem::path(file_name).stem();
    data.source = one_line("the name of a source", file_name);
    data.text = make_text(normalize_text(std::move(text), file_name));
  });
  return code;
}

template <class Self>
Self& Code<Self>::link(const Fragment& fragment) {
  static_cast<void>(
      RequestData::of(fragment).key());  // Now, so that a long chain of calls needs no recursion.
  auto callee = std::make_shared<const RequestData>(RequestData::of(fragment));
  return change(*this, [&](RequestData& data) { data.fragments.push_back(std::move(callee)); });
}

template <class Self>
Self& Code<Self>::header(std::string_view spelling, std::string text) {
  return change(*this, [&](RequestData& data) {
    data.add_header(spelling, make_text(normalize_text(std::move(text), spelling)));
  });
}

template <class Self>
Self& Code<Self>::may_include(std::string_view spelling) {
  return change(*this, [&](RequestData& data) {
    data.may_include.push_back(one_line("the name of a header", spelling));
  });
}

template <class Self>
Self& Code<Self>::label(std::string_view label) {
  data_->label = label;
  return static_cast<Self&>(*this);
}

template class Code<Request>;
template class Code<Fragment>;

Fragment Fragment::from_image(std::string_view name, std::span<const std::byte> image) {
  Fragment fragment;
  change(fragment, [&](RequestData& data) {
    data.label = std::filesystem::path(name).stem();
    data.is_image = true;
    data.source = one_line("the name of a fragment", name);
    data.text = make_image({reinterpret_cast<const char*>(image.data()), image.size()}, name);
  });
  return fragment;
}

Request Request::from_fragment(const Fragment& fragment) {
  Request request;
  RequestData::of(request) = RequestData::of(fragment);
  return request;
}

Request& Request::output(Output output) {
  return change(*this, [&](RequestData& data) { data.own.output = output; });
}

Request& Request::name(std::string_view expression) {
  return change(*this, [&](RequestData& data) {
    // NVRTC pastes the expression into source text, where a second line could be an #include.
    const std::string line = one_line("a name expression", expression);
    if (!is_utf8(line) || line.find("__has_include") != std::string::npos) {
      throw Error(ErrorCode::Input, fmt::format("\"{}\" is not a name expression", printable(line)));
    }
    data.names.push_back(line);
  });
}

Request& Request::scope(const CapturedScope& captured) {
  RequestData::of(*this).scope = ScopeData::of(captured);
  return *this;
}

// NOLINTNEXTLINE(modernize-pass-by-value): a Request can only be copied.
Module::Module(const Request& source) : source_(source) {
  change(source_, [](RequestData& data) { data.module.add(std::exchange(data.own, {})); });
}

Request Module::kernel(std::string_view expression) const { return Request(source_).name(expression); }

}  // namespace jitcast
