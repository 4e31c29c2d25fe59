#include "toolchain/nvidia/replies.hpp"

#include <fmt/format.h>

#include "source/scan.hpp"
#include "worker/stand_ins.hpp"

namespace jitcast {
namespace {

/// NVRTC skips a guarded header at no cost the second time, but only if nothing stands before the guard.
std::string named(const Header& header) {
  const std::string_view text = header.text->bytes;
  const std::size_t at = scan(text).inside_guard;
  return fmt::format("{}{}{}", text.substr(0, at), naming_line(line_at(text, at), header.name),
                     text.substr(at));
}

}  // namespace

std::string naming_line(std::size_t line, const std::string& name) {
  std::string literal;
  for (const char c : printable(name)) {
    if (c == '"' || c == '\\') literal += '\\';
    literal += c;
  }
  return fmt::format("#line {} \"{}\"\n", line, literal);
}

std::string named_source(const Unit& unit) { return naming_line(1, unit.plan.sources[0].name) + unit.text(); }

Reply reply_to(std::size_t at, const Witness& witness, const Unit& unit) {
  const Question& question = witness.questions[at];
  const std::uint32_t file = witness.answers[at];
  if (file == NoFile) return {question, ""};
  // Through this one line, every file is opened in a folder of its own, wherever it was looked for.
  if (question.kind != Question::Kind::Read)
    return {question, fmt::format("#include <{}>\n", worker::spelling_of(file))};
  return {question, file == 0 ? named_source(unit) : named(witness.files[file]),
          witness.files[file].standing};
}

std::string with_real_names(std::string_view log, const Unit& unit) {
  const std::string& name = unit.plan.sources[0].name;
  const std::string source = worker::stand_in_for(name);
  std::string text(log);
  for (std::size_t at = 0; (at = text.find(source, at)) != std::string::npos; at += name.size())
    text.replace(at, source.size(), name);
  for (std::size_t at = 0; (at = text.find(worker::StandInRoot, at)) != std::string::npos; ++at) {
    const std::string path = text.substr(at, text.find_first_of("(\"\n", at) - at);
    const std::optional<worker::StandIn> place = worker::StandIn::parse(path, source);
    if (!place) continue;
    const std::vector<Header>& files = unit.witness->files;
    const bool is_file = place->spelling.empty() && place->file < files.size();
    text.replace(at, path.size(),
                 !is_file           ? place->spelling
                 : place->file == 0 ? name
                                    : files[place->file].name);
  }
  return text;
}

}  // namespace jitcast
