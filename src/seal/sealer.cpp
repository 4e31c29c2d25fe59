#include "seal/sealer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "jitcast/error.hpp"
#include "seal/expand.hpp"

namespace jitcast {
namespace {

/// The macros that hold from the start, as source text.
SourcePtr command_line_macros(const OptionValues& options) {
  const int capability = std::stoi(options.arch().substr(options.arch().find('_') + 1));
  return scan(
      make_text(fmt::format("#define __CUDA_ARCH__ {}0\n{}", capability, directives_of(options.defines))));
}

[[noreturn]] void refuse(const Header& header, std::size_t offset, std::string_view why) {
  throw Error(ErrorCode::Input,
              fmt::format("{}:{}: {}", header.name, line_at(header.source->text->bytes, offset), why));
}

}  // namespace

std::string directives_of(const std::vector<Define>& defines) {
  std::string text;
  for (const Define& define : defines) {
    // The comment keeps a backslash at the end of a value from joining the next line.
    text += define.undefine
                ? fmt::format("#undef {}\n", define.name)
                : fmt::format("#define {}{} {} /**/\n", define.name, define.parameters, define.value);
  }
  return text;
}

Sealer::Sealer(const OptionValues& options, const Toolkit& toolkit, FileView& files)
    : headers_(toolkit.include_dirs, options.is_on("line_info") || options.is_on("device_debug"), files),
      rewriter_(headers_),
      trigraphs_(options.typed.at("standard") < "17") {}

std::size_t Sealer::add(const Piece& piece) {
  macros_.add(*predefined_.emplace_back(command_line_macros(piece.options)), DefinedIn::CommandLine);
  return headers_.add_source(piece);
}

std::vector<std::string> Sealer::pre_includes(const Piece& piece, std::size_t source) {
  std::vector<std::string> spellings;
  for (const PreInclude& pre : piece.options.pre_includes) {
    const SearchStart from{"", pre.folder, false, 0, headers_[source].search_path};
    const Inclusion found = headers_.include({pre.spelling, false}, from, false);
    if (!found.header)
      throw Error(ErrorCode::Input, fmt::format("{}: --pre-include: {}", piece.source, found.problem));
    note(source, found);
    spellings.push_back(rewriter_.spelling_of(*found.header));
  }
  return spellings;
}

void Sealer::follow_all() {
  // A header that macros name may bring further definitions of those macros.
  for (std::size_t followed = 0; followed < headers_.size();) {
    while (followed < headers_.size()) follow(followed++);
    for (MacroInclude& it : by_macro_) it.candidates = candidates(it);
  }
  for (const MacroInclude& it : by_macro_) {
    rewriter_.include_by_macro(it.header, *it.directive, it.candidates);
    for (const Candidate& candidate : it.candidates) note(it.header, candidate.inclusion);
  }

  ProbeFinder finder(macros_);
  for (std::size_t header = 0; header < headers_.size(); ++header) {
    for (ProbingLine& line : finder.find(*headers_[header].source, headers_[header].in_toolkit))
      answer(header, line);
  }
}

void Sealer::note(std::size_t includer, const Inclusion& inclusion) {
  if (inclusion.header && !headers_[*inclusion.header].in_toolkit)
    includes_.emplace(includer, *inclusion.header);
}

std::map<Digest, SourcePtr> Sealer::reached_from(std::size_t index) const {
  std::map<Digest, SourcePtr> texts;
  std::set<std::size_t> seen{index};
  for (std::vector<std::size_t> open{index}; !open.empty();) {
    const auto [first, end] = includes_.equal_range(open.back());
    open.pop_back();
    for (auto it = first; it != end; ++it) {
      if (!seen.insert(it->second).second) continue;
      const SourcePtr& source = headers_[it->second].source;
      texts.emplace(source->text->digest, source);
      open.push_back(it->second);
    }
  }
  return texts;
}

void Sealer::follow(std::size_t index) {
  const Header& header = headers_[index];
  if (trigraphs_ && !header.in_toolkit) {
    const std::string& text = header.source->text->bytes;
    const std::size_t at = std::min(text.find("?\?="), text.find("?\?/"));
    if (at != std::string::npos)
      refuse(header, at, "a trigraph could hide an #include; write # or \\ instead");
  }
  macros_.add(*header.source, header.in_toolkit ? DefinedIn::Toolkit : DefinedIn::UserFile);
  for (const Include& directive : header.source->scan.includes) {
    if (directive.header) {
      const Inclusion inclusion = headers_.include(*directive.header, header, directive.next);
      rewriter_.include(index, directive, inclusion);
      note(index, inclusion);
    } else {
      by_macro_.push_back({index, &directive, {}});
    }
  }
}

/// Missing one is safe: the compile then fails at that line.
std::vector<Candidate> Sealer::candidates(const MacroInclude& site) {
  const Header& header = headers_[site.header];
  std::vector<Candidate> found;
  const auto consider = [&](const HeaderName& name) {
    if (std::none_of(found.begin(), found.end(), [&](const Candidate& it) { return it.name == name; })) {
      found.push_back({name, headers_.include(name, header, site.directive->next)});
    }
  };
  const std::vector<Token> operand = tokens_of_line(header.source->text->bytes, site.directive->operand);
  for (const Expansion& expansion : expand(operand, macros_).all) {
    for (const HeaderName& name : header_names_in(expansion)) consider(name);
    if (!expansion.empty() && expansion[0].text == "__FILE__")
      found.push_back({{header.name, false}, {site.header, {}}});
  }
  for (const std::string& spelling : headers_.may_include(header)) {
    const auto has_it = [&](const Candidate& it) { return it.name.spelling == spelling; };
    if (!header.in_toolkit && std::none_of(found.begin(), found.end(), has_it)) consider({spelling, false});
  }
  return found;
}

/// Missing a probe is not safe: NVRTC would just say no.
void Sealer::answer(std::size_t index, ProbingLine& line) {
  const Header& header = headers_[index];
  if (!line.complete && !header.in_toolkit) {
    if (headers_.may_include(header).empty()) {
      refuse(header, line.offset,
             "cannot tell which header __has_include asks for; declare each that it may be with may_include");
    }
    for (const std::string& spelling : headers_.may_include(header))
      line.probes.push_back({{spelling, false}, false, {}});
  }

  struct Operand {
    Span span;
    int found = 0;
    int absent = 0;
  };
  const auto exists = [&](const Probe& probe) {
    const bool found = headers_.exists(probe.header, header, probe.next);
    if (found) probed_.insert(probe.header.spelling);
    return found;
  };
  std::map<std::size_t, Operand> operands;
  for (const Probe& probe : line.probes) {
    if (!probe.operand || !line.complete) continue;
    Operand& operand = operands.try_emplace(probe.operand->begin, Operand{*probe.operand}).first->second;
    ++(exists(probe) ? operand.found : operand.absent);
  }
  std::erase_if(operands, [](const auto& it) { return it.second.found > 0 && it.second.absent > 0; });
  for (const auto& [begin, operand] : operands) rewriter_.answer(index, operand.span, operand.found > 0);
  for (const Probe& probe : line.probes) {
    if (probe.operand && operands.contains(probe.operand->begin)) continue;
    rewriter_.answer_by_spelling(index, line.offset, probe.header, exists(probe));
  }
}

}  // namespace jitcast
