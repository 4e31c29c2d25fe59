#include "jitcast/request.hpp"

#include <fmt/format.h>

#include <cmath>

#include "core/encoding.hpp"
#include "core/options.hpp"
#include "core/request_data.hpp"

namespace jitcast {
namespace {

/// Makes one change, keeps its Error for later, and brings the key up to date.
template <class Change>
void change(RequestData& data, Change apply) {
  try {
    apply();
  } catch (const Error& error) {
    if (data.problem.empty()) data.problem = error.what();
  }
  Encoder key;
  key(data.source, data.text ? data.text->digest : Digest{}, data.arch, data.output, data.defines,
      data.options, data.names, data.include_dirs, data.pre_includes, data.may_include, data.search_beside,
      data.open_option, data.problem, data.headers_key);
  data.key = Digest::of(key.take());
}

std::string one_line(std::string_view what, std::string_view text) {
  if (trim(text).empty() || has_control_character(text)) {
    throw Error(ErrorCode::Input,
                fmt::format("{} must be one line of text, not \"{}\"", what, printable(text)));
  }
  return std::string(text);
}

template <class Real>
Define real_define(std::string_view macro, Real value) {
  if (!std::isfinite(value)) {
    throw Error(ErrorCode::Input,
                fmt::format("the macro {} is {}, which has no literal in C++", macro, value));
  }
  return checked_define(macro, literal_of(value));
}

}  // namespace

Request::Request() : data_(std::make_unique<RequestData>()) {}
Request::Request(const Request& other) : data_(std::make_unique<RequestData>(*other.data_)) {}
Request::~Request() = default;

Request& Request::operator=(const Request& other) {
  if (this != &other) *data_ = *other.data_;
  return *this;
}

Request Request::from_file(const std::filesystem::path& path) {
  Request request;
  RequestData& data = *request.data_;
  change(data, [&] { data.source = absolute_path(path); });
  data.label = path.stem();
  return request;
}

Request Request::from_source(std::string_view file_name, std::string text) {
  Request request;
  RequestData& data = *request.data_;
  change(data, [&] {
    data.source = one_line("the name of a source", file_name);
    data.text = make_text(normalize_text(std::move(text), file_name));
  });
  data.label = std::filesystem::path(file_name).stem();
  return request;
}

Request& Request::arch(std::string_view architecture) {
  change(*data_, [&] { data_->arch = checked_arch(architecture); });
  return *this;
}

Request& Request::output(Output output) {
  change(*data_, [&] { data_->output = output; });
  return *this;
}

Request& Request::define(std::string_view macro, std::string_view value) {
  change(*data_, [&] { data_->defines.push_back(checked_define(macro, value)); });
  return *this;
}

Request& Request::define(std::string_view macro, double value) {
  change(*data_, [&] { data_->defines.push_back(real_define(macro, value)); });
  return *this;
}

Request& Request::define(std::string_view macro, float value) {
  change(*data_, [&] { data_->defines.push_back(real_define(macro, value)); });
  return *this;
}

Request& Request::option(std::string_view word) {
  RequestData::add_option(*this, word, {});
  return *this;
}

Request& Request::name(std::string_view expression) {
  change(*data_, [&] {
    // NVRTC pastes the expression into source text, where a second line could be an #include.
    const std::string line = one_line("a name expression", expression);
    if (!is_utf8(line) || line.find("__has_include") != std::string::npos) {
      throw Error(ErrorCode::Input, fmt::format("\"{}\" is not a name expression", printable(line)));
    }
    data_->names.push_back(line);
  });
  return *this;
}

Request& Request::include_dir(const std::filesystem::path& folder) {
  change(*data_, [&] { data_->include_dirs.push_back(absolute_path(folder)); });
  return *this;
}

Request& Request::header(std::string_view spelling, std::string text) {
  change(*data_, [&] {
    const std::string name = one_line("the name of a header", spelling);
    const TextPtr header = make_text(normalize_text(std::move(text), spelling));
    data_->headers[name] = header;
    data_->headers_key = digest_of(data_->headers_key, name, header->digest);
  });
  return *this;
}

Request& Request::may_include(std::string_view spelling) {
  change(*data_, [&] { data_->may_include.push_back(one_line("the name of a header", spelling)); });
  return *this;
}

Request& Request::label(std::string_view label) {
  data_->label = label;
  return *this;
}

void RequestData::add_option(Request& request, std::string_view word, const std::filesystem::path& folder) {
  change(*request.data_, [&] { apply_option(*request.data_, word, folder); });
}

Output RequestData::chosen_output() const {
  if (output != Output{}) return output;
  return arch.starts_with("compute_") ? Output::Ptx : Output::Cubin;
}

void RequestData::check() const {
  const auto fail = [&](const std::string& why) {
    throw Error(ErrorCode::Input, source.empty() ? why : fmt::format("{}: {}", source, why));
  };
  if (!problem.empty()) fail(problem);
  if (!open_option.empty()) fail(fmt::format("the option \"{}\" lacks its value", open_option));
  if (arch.empty()) fail("no architecture is given; name one, such as sm_90");
  if (chosen_output() == Output::Cubin && arch.starts_with("compute_")) {
    fail(fmt::format("{} is a virtual architecture and has no cubin; ask for PTX, or name an sm_ one", arch));
  }
}

}  // namespace jitcast
