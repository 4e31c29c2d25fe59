#include "core/unit.hpp"

#include <cstdlib>

#include "core/encoding.hpp"
#include "core/json.hpp"

namespace jitcast {

std::string Part::render() const {
  std::string rendered;
  rendered.reserve(text->bytes.size());
  std::size_t copied = 0;
  for (const Edit& edit : edits) {
    rendered.append(text->bytes, copied, edit.offset - copied).append(edit.text);
    copied = edit.offset + edit.length;
  }
  return rendered.append(text->bytes, copied);
}

Environment compiler_environment() {
  Environment environment;
  for (const char* name : CompilerVariables) {
    if (const char* value = std::getenv(name)) environment[name] = value;
  }
  return environment;
}

Fingerprint Unit::fingerprint() const {
  Encoder encoder;
  if (is_link()) {
    encoder(std::string_view("jitcast link"), FingerprintRules, options, arch, output,
            compiler.linker.build_id, compiler.environment);
    for (const LinkInput& input : inputs) encoder(input.image != nullptr, input.fingerprint);
  } else {
    encoder(std::string_view("jitcast unit"), FingerprintRules, std::uint64_t{parts.size()});
    for (const Part& part : parts) encoder(part.spelling, part.text->digest, part.edits);
    encoder(options, names, arch, output, compiler.nvrtc.build_id, compiler.builtins.build_id,
            compiler.environment);
  }
  if (const Determinism& it = determinism; it.is_on()) {
    return digest_of(std::string_view("jitcast deterministic 1"), encoder.take(), it.kernels, it.allows,
                     it.keeps_lines, it.assembler_options, it.version, compiler.linker.build_id);
  }
  return Digest::of(encoder.take());
}

std::size_t Unit::size() const {
  std::size_t bytes = 0;
  for (const Part& part : parts) bytes += part.text->bytes.size();
  for (const LinkInput& input : inputs) bytes += input.artifact ? input.artifact->image.size() : 0;
  return bytes;
}

std::vector<std::string> Unit::readable_options() const {
  std::vector<std::string> readable = options;
  for (std::string& option : readable) {
    if (!option.starts_with(PreIncludeOption)) continue;
    const std::string spelling = option.substr(PreIncludeOption.size());
    for (const Part& part : parts) {
      if (part.spelling == spelling) option = std::string(PreIncludeOption) + part.name;
    }
  }
  return readable;
}

std::string Unit::describe() const {
  Json files = Json::array();
  for (const Part& part : parts) {
    if (part.name.empty()) continue;
    files.push_back({{"name", part.name}, {"digest", part.text->digest.hex()}});
    if (part.in_toolkit) files.back()["toolkit"] = true;
  }
  const auto library = [](const Library& it) { return Json{{"path", it.path}, {"build_id", it.build_id}}; };
  Json linked = Json::array();
  for (const LinkInput& input : inputs) {
    if (input.image) {
      files.push_back({{"name", input.source}, {"digest", input.fingerprint.hex()}});
    } else {
      linked.push_back(
          {{"name", input.label}, {"source", input.source}, {"fingerprint", input.fingerprint.hex()}});
    }
  }
  Json json{{"source", source},
            {"rules", FingerprintRules},
            {"options", readable_options()},
            {"compiler",
             {{"nvrtc", library(compiler.nvrtc)},
              {"builtins", library(compiler.builtins)},
              {"environment", compiler.environment}}},
            {"files", std::move(files)}};
  if (!is_link()) json["has_include"] = probed;
  for (const Member& it : members) {
    Json& member = json["members"].emplace_back(Json{{"name", it.label}, {"options", it.options}});
    if (!it.file.empty())
      member["file"] = {{"name", it.file}, {"digest", it.digest.hex()}, {"headers", it.headers.hex()}};
  }
  if (!compiler.linker.path.empty()) json["compiler"]["nvjitlink"] = library(compiler.linker);
  if (is_link()) json["linked"] = std::move(linked);
  if (determinism.is_on()) {
    json["determinism"] = {{"kernels", determinism.kernels},
                           {"allow_nondeterminism", determinism.allows},
                           {"line_info", determinism.keeps_lines},
                           {"runtime", determinism.version}};
  }
  return dump(json);
}

}  // namespace jitcast
