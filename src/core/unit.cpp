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
  for (const char* name : {"EDG_BASE", "LLVM_OVERRIDE_PRODUCER", "NVRTCWIZ", "NVRTC_APPEND_FLAGS",
                           "NVVM_IR_VER_CHK", "NV_NVVM_VERSION"}) {
    if (const char* value = std::getenv(name)) environment[name] = value;
  }
  return environment;
}

Fingerprint Unit::fingerprint() const {
  // Raise the number when the same fields come to mean another compile.
  constexpr std::string_view Version = "jitcast unit 1";
  Encoder encoder;
  encoder(Version, std::uint64_t{parts.size()});
  for (const Part& part : parts) encoder(part.spelling, part.text->digest, part.edits);
  encoder(options, names, arch, output, compiler.nvrtc.build_id, compiler.builtins.build_id,
          compiler.environment);
  return Digest::of(encoder.take());
}

std::size_t Unit::size() const {
  std::size_t bytes = 0;
  for (const Part& part : parts) bytes += part.text->bytes.size();
  return bytes;
}

std::string Unit::describe() const {
  Json files = Json::array();
  for (const Part& part : parts) {
    if (!part.name.empty()) files.push_back({{"name", part.name}, {"digest", part.text->digest.hex()}});
  }
  std::vector<std::string> readable = options;
  for (std::string& option : readable) {
    if (!option.starts_with(PreIncludeOption)) continue;
    const std::string spelling = option.substr(PreIncludeOption.size());
    for (const Part& part : parts) {
      if (part.spelling == spelling) option = std::string(PreIncludeOption) + part.name;
    }
  }
  const auto library = [](const Library& it) { return Json{{"path", it.path}, {"build_id", it.build_id}}; };
  return dump({{"source", source},
               {"options", readable},
               {"compiler",
                {{"nvrtc", library(compiler.nvrtc)},
                 {"builtins", library(compiler.builtins)},
                 {"environment", compiler.environment}}},
               {"files", std::move(files)}});
}

}  // namespace jitcast
