#include "seal/sources.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <iterator>
#include <set>

#include "core/words.hpp"
#include "seal/sealer.hpp"

namespace jitcast {
namespace {

/// Order matters only among the -D and -U of one macro. Sorting lets a manifest and a program agree.
std::vector<Define> sorted(std::vector<Define> defines) {
  std::stable_sort(defines.begin(), defines.end(),
                   [](const Define& a, const Define& b) { return a.name < b.name; });
  return defines;
}

/// With no parts yet.
Unit unit_of(const Piece& piece, const Toolkit& toolkit) {
  const OptionValues& options = piece.options;
  Unit unit{{},
            compiler_words(options.typed),
            piece.names,
            options.arch(),
            options.output,
            toolkit.compiler,
            piece.label,
            piece.source};
  unit.options.insert(unit.options.end(), options.words.begin(), options.words.end());
  for (const Define& define : sorted(options.defines)) unit.options.push_back(define.word());
  std::sort(unit.names.begin(), unit.names.end());
  unit.names.erase(std::unique(unit.names.begin(), unit.names.end()), unit.names.end());
  return unit;
}

/// Drops each -D and -U whose macro the preprocessor can never look up.
void drop_unused_macros(Unit& unit, const std::vector<Define>& defines) {
  std::vector<std::string_view> texts(unit.names.begin(), unit.names.end());
  for (const Part& part : unit.parts) texts.push_back(part.text->bytes);
  for (const Define& define : defines) texts.push_back(define.value);
  if (defines.empty() || std::any_of(texts.begin(), texts.end(), can_build_names)) return;
  WordSet used;
  for (const std::string_view text : texts) used.insert_words_of(text);
  std::set<std::string> unused;
  for (const Define& define : defines) {
    // The header that is built into NVRTC tests macros of these kinds.
    const std::string& name = define.name;
    if (name.starts_with('_') || name.starts_with("CU") || name.starts_with("NV") || name == "NDEBUG")
      continue;
    if (!used.contains(name)) unused.insert(define.word());
  }
  std::erase_if(unit.options, [&](const std::string& word) { return unused.contains(word); });
}

/// The options that can change what the code of `piece` does, but for its macros.
std::set<std::string> words_that_matter(const Piece& piece) {
  std::set<std::string> words;
  for (const TypedOption& option : TypedOptions) {
    if (option.reach == TypedOption::Reach::Code)
      words.insert(fmt::format("{} = {}", option.name, piece.options.typed.find(option.name)->second));
  }
  // NVRTC's built-in header defines assert before any source is read.
  for (const Define& define : piece.options.defines) {
    if (define.name != "NDEBUG") continue;
    words.erase(define.name);
    if (!define.undefine) words.insert(define.name);
  }
  for (const std::string& word : piece.options.words) {
    const std::string_view name = name_of_word(word);
    if (!is_any(name, {"minimal", "w", "disable-warnings"}) && !name.starts_with("diag-") &&
        !linker_word(word))
      words.insert(word);
  }
  return words;
}

/// For each of `sources`, the macros that end with it: those that it and its headers define. A header that a
/// later source includes too, or the toolkit's, may not be read again, so its macros stay.
std::vector<std::set<std::string>> ending_macros(Sealer& sealer, const std::vector<std::size_t>& sources) {
  const Headers& headers = sealer.headers();
  std::vector<std::map<Digest, SourcePtr>> reached;
  std::map<Digest, std::size_t> last_includers;
  for (std::size_t at = 0; at < sources.size(); ++at) {
    for (const auto& header : reached.emplace_back(sealer.reached_from(sources[at])))
      last_includers[header.first] = at;
  }
  std::set<std::string> of_toolkit;
  for (std::size_t header = 0; header < headers.size(); ++header) {
    if (!headers[header].in_toolkit) continue;
    for (const Definition& it : headers[header].source->scan.definitions) of_toolkit.insert(it.name);
  }

  std::vector<std::set<std::string>> macros(sources.size());
  std::map<Digest, SourcePtr> read;
  for (std::size_t at = 0; at < sources.size(); ++at) {
    for (const Definition& it : headers[sources[at]].source->scan.definitions) macros[at].insert(it.name);
    read.merge(reached[at]);
    std::set<std::string> staying;
    for (const auto& [digest, header] : read) {
      const std::size_t last = last_includers.at(digest);
      if (last < at) continue;
      for (const Definition& it : header->scan.definitions)
        (last == at ? macros[at] : staying).insert(it.name);
    }
    std::erase_if(macros[at], [&](const std::string& name) {
      return staying.contains(name) || of_toolkit.contains(name);
    });
  }
  return macros;
}

}  // namespace

Unit seal_source(const Piece& piece, const Toolkit& toolkit, FileView& files) {
  Sealer sealer(piece.options, toolkit, files);
  Unit unit = unit_of(piece, toolkit);
  for (const std::string& spelling : sealer.pre_includes(piece, sealer.add(piece)))
    unit.options.push_back(std::string(PreIncludeOption).append(spelling));
  sealer.follow_all();
  unit.parts = sealer.rewriter().finish();
  unit.probed = sealer.probed();
  return unit;
}

Unit seal_for_link(Piece piece, const Toolkit& toolkit, FileView& files) {
  OptionValues& options = piece.options;
  options.output = Output::LtoIr;
  for (const TypedOption& option : TypedOptions) {
    if (option.reach == TypedOption::Reach::Kernel) options.typed.find(option.name)->second = option.initial;
  }
  std::erase_if(options.words, [](const std::string& word) {
    return is_any(name_of_word(word), {"Xptxas", "ptxas-options"});
  });
  return seal_source(piece, toolkit, files);
}

Unit seal_fragment(const Piece& piece, const Toolkit& toolkit, FileView& files) {
  Unit unit = seal_for_link(piece, toolkit, files);
  drop_unused_macros(unit, piece.options.defines);
  return unit;
}

std::string why_not_one_source(const Piece& kernel, const std::vector<const Piece*>& fragments) {
  const std::set<std::string> given = words_that_matter(kernel);
  for (const Piece* piece : fragments) {
    if (piece->is_image) return fmt::format("{} is compiled already: {}", piece->source, piece->chain);
    const std::set<std::string> wanted = words_that_matter(*piece);
    std::vector<std::string> odd;
    std::set_difference(wanted.begin(), wanted.end(), given.begin(), given.end(), std::back_inserter(odd));
    const Piece& owner = odd.empty() ? kernel : *piece;
    std::set_difference(given.begin(), given.end(), wanted.begin(), wanted.end(), std::back_inserter(odd));
    if (!odd.empty())
      return fmt::format("only {} has {}: {}", printable(owner.label), odd.front(), piece->chain);
  }
  return {};
}

Unit seal_as_one_source(const Piece& kernel, const std::vector<const Piece*>& fragments,
                        const Toolkit& toolkit, FileView& files) {
  // The kernel comes last, so that its name expressions see its macros.
  std::vector<const Piece*> pieces = fragments;
  pieces.push_back(&kernel);
  Sealer sealer(kernel.options, toolkit, files);
  sealer.headers().add_blank(std::filesystem::path(kernel.source).filename().native() +
                             std::string(JoinedSuffix));
  std::vector<std::size_t> sources;
  sources.reserve(pieces.size());
  for (const Piece* piece : pieces) sources.push_back(sealer.add(*piece));
  std::vector<std::vector<std::string>> spellings;
  for (std::size_t at = 0; at < pieces.size(); ++at) {
    spellings.push_back(sealer.pre_includes(*pieces[at], sources[at]));
    spellings.back().push_back(sealer.rewriter().spelling_of(sources[at]));
  }
  sealer.follow_all();

  const std::vector<std::set<std::string>> macros = ending_macros(sealer, sources);
  std::string text;
  const Piece* before = &kernel;
  for (std::size_t at = 0; at < pieces.size(); ++at) {
    std::set<std::string> ended = at == 0 ? std::set<std::string>() : macros[at - 1];
    for (const Piece* piece : {before, pieces[at]}) {
      for (const Define& define : piece->options.defines) ended.insert(define.name);
    }
    for (const std::string& name : ended) text += fmt::format("#undef {}\n", name);
    text += directives_of(sorted(pieces[at]->options.defines));
    for (const std::string& spelling : spellings[at]) text += fmt::format("#include \"{}\"\n", spelling);
    before = pieces[at];
  }
  sealer.rewriter().fill(0, std::move(text));

  Unit unit = unit_of(kernel, toolkit);
  unit.parts = sealer.rewriter().finish();
  unit.probed = sealer.probed();
  unit.members.push_back({kernel.label, {}});
  for (const Piece* piece : fragments)
    unit.members.push_back({piece->label, unit_of(*piece, toolkit).options});
  unit.must_be_whole = unit.output != Output::LtoIr;
  // NVRTC makes up a variable that is declared and never defined, and only this warning tells of it.
  std::erase_if(unit.options, [](const std::string& word) {
    return is_any(word, {"-w", "--disable-warnings"});
  });
  unit.options.emplace_back("--diag-warn=20044");
  return unit;
}

}  // namespace jitcast
