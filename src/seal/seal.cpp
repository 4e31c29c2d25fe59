#include "seal/seal.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "jitcast/error.hpp"
#include "seal/expand.hpp"
#include "seal/headers.hpp"
#include "seal/macros.hpp"
#include "seal/probes.hpp"
#include "seal/rewriter.hpp"

namespace jitcast {
namespace {

bool has_option(const RequestData& request, std::initializer_list<std::string_view> endings) {
  return std::any_of(request.options.begin(), request.options.end(), [&](const std::string& option) {
    return std::any_of(endings.begin(), endings.end(), [&](auto ending) { return option.ends_with(ending); });
  });
}

/// The macros that hold from the start, as source text.
SourcePtr command_line_macros(const RequestData& request) {
  const int capability = std::stoi(request.arch.substr(request.arch.find('_') + 1));
  std::string text = fmt::format("#define __CUDA_ARCH__ {}0\n", capability);
  for (const Define& define : request.defines) {
    text += define.undefine ? fmt::format("#undef {}\n", define.name)
                            : fmt::format("#define {}{} {} \n", define.name, define.parameters, define.value);
  }
  return scan(make_text(std::move(text)));
}

/// Order matters only among the -D and -U of one macro. Sorting lets a manifest and a program agree.
std::vector<std::string> define_options(std::vector<Define> defines) {
  std::stable_sort(defines.begin(), defines.end(),
                   [](const Define& a, const Define& b) { return a.name < b.name; });
  std::vector<std::string> options;
  options.reserve(defines.size());
  for (const Define& it : defines) {
    options.push_back(it.undefine ? "-U" + it.name
                                  : fmt::format("-D{}{}={}", it.name, it.parameters, it.value));
  }
  return options;
}

class Sealer {
 public:
  Sealer(const RequestData& request, const Toolkit& toolkit, FileView& files)
      : request_(request),
        headers_(request, toolkit.include_dirs,
                 has_option(request, {"-G", "-device-debug", "-lineinfo", "-generate-line-info"}), files),
        rewriter_(headers_),
        predefined_(command_line_macros(request)) {
    macros_.add(*predefined_, DefinedIn::CommandLine);
  }

  std::string pre_include_option(const PreInclude& pre) {
    const Inclusion found = headers_.include({pre.spelling, false}, {"", pre.folder}, false);
    if (!found.header)
      throw Error(ErrorCode::Input, fmt::format("{}: --pre-include: {}", request_.source, found.problem));
    return std::string(PreIncludeOption) + rewriter_.spelling_of(*found.header);
  }

  std::vector<Part> parts() {
    // A header that macros name may bring further definitions of those macros.
    for (std::size_t followed = 0; followed < headers_.size();) {
      while (followed < headers_.size()) follow(followed++);
      for (MacroInclude& it : by_macro_) it.candidates = candidates(it);
    }
    for (const MacroInclude& it : by_macro_)
      rewriter_.include_by_macro(it.header, *it.directive, it.candidates);

    ProbeFinder finder(macros_);
    for (std::size_t header = 0; header < headers_.size(); ++header) {
      for (ProbingLine& line : finder.find(*headers_[header].source, headers_[header].in_toolkit))
        answer(header, line);
    }
    return rewriter_.finish();
  }

 private:
  struct MacroInclude {
    std::size_t header;
    const Include* directive;
    std::vector<Candidate> candidates;
  };

  [[noreturn]] static void refuse(const Header& header, std::size_t offset, std::string_view why) {
    throw Error(ErrorCode::Input,
                fmt::format("{}:{}: {}", header.name, line_at(header.source->text->bytes, offset), why));
  }

  void follow(std::size_t index) {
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
        rewriter_.include(index, directive, headers_.include(*directive.header, header, directive.next));
      } else {
        by_macro_.push_back({index, &directive, {}});
      }
    }
  }

  /// Missing one is safe: the compile then fails at that line.
  std::vector<Candidate> candidates(const MacroInclude& site) {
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
    for (const std::string& spelling : request_.may_include) {
      const auto has_it = [&](const Candidate& it) { return it.name.spelling == spelling; };
      if (!header.in_toolkit && std::none_of(found.begin(), found.end(), has_it)) consider({spelling, false});
    }
    return found;
  }

  /// Missing a probe is not safe: NVRTC would just say no.
  void answer(std::size_t index, ProbingLine& line) {
    const Header& header = headers_[index];
    if (!line.complete && !header.in_toolkit) {
      if (request_.may_include.empty()) {
        refuse(
            header, line.offset,
            "cannot tell which header __has_include asks for; declare each that it may be with may_include");
      }
      for (const std::string& spelling : request_.may_include)
        line.probes.push_back({{spelling, false}, false, {}});
    }

    struct Operand {
      Span span;
      int found = 0;
      int absent = 0;
    };
    std::map<std::size_t, Operand> operands;
    for (const Probe& probe : line.probes) {
      if (!probe.operand || !line.complete) continue;
      Operand& operand = operands.try_emplace(probe.operand->begin, Operand{*probe.operand}).first->second;
      ++(headers_.exists(probe.header, header, probe.next) ? operand.found : operand.absent);
    }
    std::erase_if(operands, [](const auto& it) { return it.second.found > 0 && it.second.absent > 0; });
    for (const auto& [begin, operand] : operands) rewriter_.answer(index, operand.span, operand.found > 0);
    for (const Probe& probe : line.probes) {
      if (probe.operand && operands.contains(probe.operand->begin)) continue;
      rewriter_.answer_by_spelling(index, line.offset, probe.header,
                                   headers_.exists(probe.header, header, probe.next));
    }
  }

  const RequestData& request_;
  Headers headers_;
  Rewriter rewriter_;
  SourcePtr predefined_;
  Macros macros_;
  std::vector<MacroInclude> by_macro_;
  bool trigraphs_ = has_option(request_, {"c++03", "c++11", "c++14"});
};

}  // namespace

Unit seal(const RequestData& request, const ToolkitChoice& choice, FileView& files) {
  request.check();
  const Toolkit toolkit = find_toolkit(choice, files);
  Sealer sealer(request, toolkit, files);

  Unit unit{{},
            request.options,
            request.names,
            request.arch,
            request.chosen_output(),
            toolkit.compiler,
            request.label,
            request.source};
  for (std::string& option : define_options(request.defines)) unit.options.push_back(std::move(option));
  for (const PreInclude& pre : request.pre_includes) unit.options.push_back(sealer.pre_include_option(pre));
  unit.parts = sealer.parts();
  std::sort(unit.names.begin(), unit.names.end());
  unit.names.erase(std::unique(unit.names.begin(), unit.names.end()), unit.names.end());
  return unit;
}

}  // namespace jitcast
