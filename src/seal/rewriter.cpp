#include "seal/rewriter.hpp"

#include <fmt/compile.h>
#include <fmt/format.h>

#include <algorithm>

#include "jitcast/error.hpp"

namespace jitcast {
namespace {

/// For the inside of a string literal.
std::string escaped(std::string_view text) {
  std::string literal;
  for (const char c : printable(text)) {
    if (c == '"' || c == '\\') literal += '\\';
    literal += c;
  }
  return literal;
}

std::string naming_line(std::size_t line, const std::string& name) {
  const bool is_plain = std::all_of(name.begin(), name.end(),
                                    [](char c) { return c >= ' ' && c <= '~' && c != '"' && c != '\\'; });
  return fmt::format(FMT_COMPILE("#line {} \"{}\"\n"), line, is_plain ? name : escaped(name));
}

/// Made for each #include of each unit, and so in one piece.
std::string including(std::size_t header) {
  constexpr std::string_view Opening = "include \"";
  const fmt::format_int digits(header);
  std::string text;
  text.reserve(Opening.size() + SealedPrefix.size() + digits.size() + 1);
  text.append(Opening).append(SealedPrefix).append(digits.data(), digits.size()).push_back('"');
  return text;
}

/// The full stop keeps a backslash at the end of a name from joining the next line.
std::string error_directive(std::string_view problem) {
  return fmt::format("#error {}.\n", printable(problem));
}

std::string probe_spelling(bool found) {
  return fmt::format("{}{}", SealedPrefix, found ? "found" : "absent");
}

}  // namespace

std::string Rewriter::spelling_of(std::size_t header) const {
  return header == 0 ? headers_[0].name : std::string(SealedPrefix) + std::to_string(header);
}

std::string Rewriter::line_directive(std::size_t header, std::size_t offset) const {
  const Header& it = headers_[header];
  return naming_line(line_at(it.source->text->bytes, offset), it.name);
}

std::vector<Edit>& Rewriter::edits_of(std::size_t header) {
  if (header >= edits_.size()) edits_.resize(header + 1);
  edits_[header].reserve(headers_[header].source->scan.includes.size() + 1);
  return edits_[header];
}

void Rewriter::replace(std::size_t header, Span span, std::string text) {
  const std::string_view old = span.in(headers_[header].source->text->bytes);
  for (std::size_t at = old.find('\n'); at != std::string_view::npos; at = old.find('\n', at + 1))
    text += "\\\n";
  edits_of(header).push_back({span.begin, span.end - span.begin, std::move(text)});
}

void Rewriter::redirect(std::size_t header, const Include& directive, std::string text) {
  made_.push_back({fmt::format("{}at{}", SealedPrefix, made_.size()), {}, make_text(std::move(text)), {}});
  replace(header, directive.span, fmt::format("include \"{}\"", made_.back().spelling));
}

void Rewriter::include(std::size_t header, const Include& directive, const Inclusion& inclusion) {
  if (inclusion.header == 0) {
    replace(header, directive.span, fmt::format("include \"{}\"", spelling_of(0)));
  } else if (inclusion.header) {
    replace(header, directive.span, including(*inclusion.header));
  } else {
    // It is an error only if the compiler gets here.
    redirect(header, directive,
             line_directive(header, directive.span.begin) + error_directive(inclusion.problem));
  }
}

void Rewriter::include_by_macro(std::size_t header, const Include& directive,
                                const std::vector<Candidate>& candidates) {
  const std::size_t site = made_.size();
  const std::string here = line_directive(header, directive.span.begin);
  std::map<std::string, Inclusion> by_spelling;
  for (const auto& [name, inclusion] : candidates) {
    if (name.spelling == headers_[0].name) {
      // NVRTC takes this spelling for the source itself, whatever header has it too.
      const Header* found = inclusion.header ? &headers_[*inclusion.header] : nullptr;
      const bool is_source = found != nullptr && found->source->text == headers_[0].source->text &&
                             found->folder == headers_[0].folder;
      source_is_included_ |= is_source;
      source_hides_a_header_ |= found != nullptr && !is_source;
      continue;
    }
    const auto [entry, is_new] = by_spelling.try_emplace(name.spelling, inclusion);
    if (!is_new && entry->second.header != inclusion.header) {
      entry->second = {{},
                       fmt::format("macros name both \"{0}\" and <{0}> here, which differ", name.spelling)};
      spelled_.try_emplace(name.spelling);
    }
    // NVRTC would open an absolute path from disk, so one gets a header even if it is missing.
    if (inclusion.header || name.is_absolute()) spelled_.try_emplace(name.spelling);
  }
  for (const auto& [spelling, inclusion] : by_spelling) {
    const auto forwarder = spelled_.find(spelling);
    if (forwarder == spelled_.end()) continue;
    const std::string body = inclusion.header
                                 ? fmt::format("#include \"{}\"\n", spelling_of(*inclusion.header))
                                 : here + error_directive(inclusion.problem);
    forwarder->second += fmt::format("#elif __JITCAST_SITE == {}\n{}#define __JITCAST_SEALED\n", site, body);
  }

  const std::string_view operand =
      Span{directive.operand, directive.span.end}.in(headers_[header].source->text->bytes);
  redirect(header, directive,
           fmt::format("#undef __JITCAST_SITE\n#define __JITCAST_SITE {0}\n{1}#include {2}\n\n"
                       "#ifndef __JITCAST_SEALED\n{1}{3}#endif\n#undef __JITCAST_SEALED\n",
                       site, here, operand,
                       error_directive("jitcast did not find the header that macros name here; if it exists, "
                                       "declare it with may_include")));
}

void Rewriter::answer(std::size_t header, Span operand, bool found) {
  replace(header, operand, '"' + probe_spelling(found) + '"');
  if (found) spelled_.try_emplace(probe_spelling(true));
}

void Rewriter::answer_by_spelling(std::size_t header, std::size_t offset, const HeaderName& name,
                                  bool found) {
  if (found) {
    spelled_.try_emplace(name.spelling);
  } else {
    const Header& it = headers_[header];
    absent_.try_emplace(name.spelling,
                        fmt::format("{}:{}", it.name, line_at(it.source->text->bytes, offset)));
  }
}

/// `#pragma once` holds for a file under all its names, but NVRTC would see one header for each name.
void Rewriter::share_pragma_once() {
  std::map<std::tuple<std::string, std::uint64_t, Digest>, std::vector<std::size_t>> aliases;
  for (std::size_t header = 1; header < headers_.size(); ++header) {
    const Header& it = headers_[header];
    if (it.source->scan.once.empty()) continue;
    aliases[{it.in_memory ? it.name : "", it.inode, it.source->text->digest}].push_back(header);
  }
  for (const auto& [file, names] : aliases) {
    if (names.size() == 1) continue;
    const Source& source = *headers_[names.front()].source;
    const std::string define = fmt::format("#define __JITCAST_ONCE_{}", names.front());
    const std::string opening = fmt::format("#ifndef __JITCAST_ONCE_{}\n", names.front());
    for (const std::size_t header : names) {
      for (const Span pragma : source.scan.once) replace(header, pragma, define);
      edits_of(header).push_back({0, 0, opening + line_directive(header, 0)});
      edits_of(header).push_back({source.text->bytes.size(), 0, "\n\n#endif\n"});
    }
  }
}

/// NVRTC skips a guarded header at no cost the second time, but only if nothing stands before the guard.
void Rewriter::name_lines(std::size_t header) {
  const Scan& scan = headers_[header].source->scan;
  std::vector<Edit>& edits = edits_of(header);
  const auto place = std::find_if(edits.begin(), edits.end(), [&](const Edit& it) {
    return it.offset > scan.inside_guard || (it.offset == scan.inside_guard && it.length > 0);
  });
  edits.insert(place, {scan.inside_guard, 0, naming_line(scan.line_inside_guard, headers_[header].name)});
}

std::vector<Part> Rewriter::finish() {
  for (const auto& [spelling, place] : absent_) {
    if (spelling.starts_with('/')) {
      throw Error(
          ErrorCode::Input,
          fmt::format("{}: macros may ask __has_include for {}, which is absent and cannot be hidden from "
                      "NVRTC; write __has_include in the condition, or use a relative name",
                      place, spelling));
    }
    if (spelled_.contains(spelling) || spelling == headers_[0].name) {
      throw Error(
          ErrorCode::Input,
          fmt::format("{}: macros ask __has_include for \"{}\", which is absent here but names a file "
                      "elsewhere in the unit; write __has_include in the condition",
                      place, spelling));
    }
  }

  share_pragma_once();
  // Without this mark, each such #include fails: the source cannot tell which of them meant it.
  if (source_is_included_ && !source_hides_a_header_) {
    edits_of(0).push_back({headers_[0].source->text->bytes.size(), 0, "\n\n#define __JITCAST_SEALED\n"});
  }
  std::vector<Part> parts;
  parts.reserve(headers_.size() + made_.size() + spelled_.size());
  for (std::size_t header = 0; header < headers_.size(); ++header) {
    std::vector<Edit>& edits = edits_of(header);
    const auto before = [](const Edit& a, const Edit& b) {
      return std::tie(a.offset, a.length) < std::tie(b.offset, b.length);
    };
    if (!std::is_sorted(edits.begin(), edits.end(), before))
      std::stable_sort(edits.begin(), edits.end(), before);
    // The source is named by its spelling: a #line there would turn precompiled headers off.
    if (header > 0) name_lines(header);
    const Header& it = headers_[header];
    parts.push_back({spelling_of(header), it.name, it.source->text, std::move(edits), it.in_toolkit});
  }
  std::move(made_.begin(), made_.end(), std::back_inserter(parts));
  for (const auto& [spelling, branches] : spelled_) {
    parts.push_back({spelling, {}, make_text(fmt::format("#if 0\n{}#endif\n", branches)), {}});
  }
  return parts;
}

}  // namespace jitcast
