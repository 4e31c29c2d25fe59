#include "deterministic/rewrite.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>

#include "base/text.hpp"
#include "deterministic/device/layout.hpp"
#include "deterministic/instructions.hpp"

namespace jitcast::deterministic {
namespace {

using ptx::Item;
using ptx::Statement;
using ptx::text_of;
using ptx::Tokens;

constexpr std::string_view Prologue =
    ".reg .b64 %jitcast_state, %jitcast_address, %jitcast_value;\n"
    ".reg .b32 %jitcast_word, %jitcast_carry;\n"
    ".reg .f32 %jitcast_float;\n"
    ".reg .f64 %jitcast_double;\n"
    ".reg .pred %jitcast_skips;\n"
    "ld.param.b64 %jitcast_state, [jitcast_hidden];\n";

constexpr std::string_view HookCall =
    "{{\n"
    ".param .b64 jitcast_0;\nst.param.b64 [jitcast_0], %jitcast_state;\n"
    ".param .b64 jitcast_1;\nst.param.b64 [jitcast_1], %jitcast_address;\n"
    ".param .b64 jitcast_2;\nst.param.b64 [jitcast_2], %jitcast_value;\n"
    ".param .b32 jitcast_3;\nst.param.b32 [jitcast_3], {};\n"
    ".param .b32 jitcast_4;\nst.param.b32 [jitcast_4], {};\n"
    ".param .b64 jitcast_5;\n"
    "call (jitcast_5), {}, (jitcast_0, jitcast_1, jitcast_2, jitcast_3, jitcast_4);\n"
    "ld.param.b64 %jitcast_value, [jitcast_5];\n"
    "}}\n";

/// Without `.visible` or `.weak`.
Tokens without_linkage(Tokens tokens) {
  return tokens.subspan(is_any(tokens.front().text, {".visible", ".weak"}) ? 1 : 0);
}

/// `list` with one more item. It is in round brackets, or is empty.
std::string with_last(Tokens list, std::string_view item) {
  if (list.size() <= 2) return fmt::format("({})", item);
  return fmt::format("{}, {})", text_of(list.first(list.size() - 1)), item);
}

/// The head of `function` under another name, and perhaps with the hidden parameter.
std::string head_of(const Item& function, std::string_view name, bool adds_state) {
  const Tokens head = function.is_kernel ? function.head : without_linkage(function.head);
  const auto at = static_cast<std::size_t>(function.name - head.data());
  const Tokens rest = head.subspan(at + 1);
  std::size_t length = 0;
  if (!rest.empty() && rest.front().text == "(") {
    while (length < rest.size() && rest[length++].text != ")") continue;
  }
  const Tokens list = rest.first(length);
  return fmt::format("{} {}{}\n{}", text_of(head.first(at)), name,
                     adds_state ? with_last(list, ".param .b64 jitcast_hidden") : std::string(text_of(list)),
                     text_of(rest.subspan(length)));
}

class Writer {
 public:
  Writer(const ptx::Module& module, const Determinism& mode) : module_(module), mode_(mode) {}

  [[nodiscard]] std::string take() { return std::move(text_); }

  /// A function gets `head` in place of its own.
  void copy(const Item& item, std::string_view head) {
    if (!item.is_defined()) {
      if (mode_.keeps_lines || !(item.is(".file") || item.is(".section"))) line("{}", text_of(item.tokens));
      return;
    }
    line("{}\n{{", head);
    for (const Statement& statement : item.body) copy(statement);
    line("}}\n");
  }

  /// NVRTC adds functions of its own to relocatable code. They are left out.
  void add_runtime(const ptx::Module& runtime) {
    for (const Item& item : runtime.items()) {
      if (item.name == nullptr || item.name->text.find("jitcast") == std::string_view::npos) continue;
      line("{}", text_of(item.is_kernel ? item.tokens : without_linkage(item.tokens)));
    }
  }

  /// The kernel gets a copy of each function that it calls, because others may call those as they are.
  void add_rewritten(const Survey& survey) {
    ++kernels_;
    const auto head = [&](const Item* it) {
      return head_of(*it, it->is_kernel ? survey.about.exact_symbol() : name_of_copy(it->name->text), true);
    };
    for (const Item* function : survey.functions) {
      if (!function->is_kernel) line("{};", head(function));
    }
    for (const Item* function : survey.functions) {
      line("{}\n{}{{\n{}", head(function), register_limit(*function), Prologue);
      add_body(*function, survey);
      line("}}\n");
    }
  }

 private:
  template <class... Values>
  void line(fmt::format_string<Values...> format, Values&&... values) {
    fmt::format_to(std::back_inserter(text_), format, std::forward<Values>(values)...);
    text_ += '\n';
  }

  /// Left alone, the hooks would take more registers than a block of 1,024 threads has.
  [[nodiscard]] std::string_view register_limit(const Item& function) const {
    const auto is_limit = [](const std::string& it) { return it.find("maxrregcount") != std::string::npos; };
    const bool has_own =
        ptx::mentions(function.head, ".maxntid") || ptx::mentions(function.head, ".reqntid") ||
        ptx::mentions(function.head, ".maxnreg") ||
        std::any_of(mode_.assembler_options.begin(), mode_.assembler_options.end(), is_limit);
    return function.is_kernel && !has_own ? ".maxnreg 64\n" : "";
  }

  [[nodiscard]] std::string name_of_copy(std::string_view name) const {
    return fmt::format("__jitcast_{}_{}", kernels_, name);
  }

  void copy(const Statement& statement) {
    if (mode_.keeps_lines || statement.kind != Statement::Kind::Location)
      line("{}", text_of(statement.tokens));
  }

  void add_body(const Item& function, const Survey& survey) {
    scopes_.assign(1, {});
    has_carries_ = std::any_of(function.body.begin(), function.body.end(),
                               [](const Statement& it) { return it.has("cc"); });
    for (const Statement& statement : function.body) {
      if (statement.kind == Statement::Kind::Other) follow_scopes(statement.tokens);
      if (const auto hook = survey.hooks.find(&statement); hook != survey.hooks.end()) {
        add_hooked(statement, hook->second);
      } else if (statement.name() == "call") {
        add_call(statement);
      } else {
        copy(statement);
      }
    }
  }

  void follow_scopes(Tokens tokens) {
    if (tokens.front().text == "{") scopes_.emplace_back();
    if (tokens.front().text == "}" && scopes_.size() > 1) scopes_.pop_back();
    scopes_.back().declare(tokens);
  }

  [[nodiscard]] const ptx::Declaration* declaration_of(std::string_view name) const {
    for (auto scope = scopes_.rbegin(); scope != scopes_.rend(); ++scope) {
      if (const ptx::Declaration* found = scope->find(name)) return found;
    }
    return module_.variables().find(name);
  }

  void add_call(const Statement& call) {
    const std::size_t at = callee_index(call);
    const ptx::Token& callee = call.operands[at].front();
    if (module_.function(callee.text) == nullptr) return copy(call);
    line("{{\n.param .b64 jitcast_0;\nst.param.b64 [jitcast_0], %jitcast_state;\n{} {}, {};\n}}",
         text_of({call.tokens.data(), &callee}), name_of_copy(callee.text),
         with_last(at + 1 < call.operands.size() ? call.operands[at + 1] : Tokens(), "jitcast_0"));
  }

  void add_hooked(const Statement& statement, const Hook& hook) {
    using When = Hook::When;
    if (hook.when == When::After) copy(statement);
    const std::string past = fmt::format("$jitcast_{}", ++labels_);
    if (!statement.guard.empty())
      line("@{}{} bra {};", statement.is_negated ? "" : "!", statement.guard, past);
    if (hook.when == When::Instead || hook.when == When::Before) {
      take_address(statement);
    } else {
      line("mov.b64 %jitcast_address, 0;");
    }
    if (hook.when == When::Instead) {
      take_operand(statement, hook.flags);
    } else {
      line("mov.b64 %jitcast_value, {};", hook.when == When::Before ? size_of(statement) : 0);
    }
    // A call does not keep the carry flag.
    if (has_carries_) line("addc.u32 %jitcast_carry, 0, 0;");
    text_ += fmt::format(HookCall, hook.flags, hook.place, hook.function);
    if (has_carries_) line("add.cc.u32 %jitcast_carry, %jitcast_carry, 0xffffffff;");
    if (hook.when == When::Instead && (hook.flags & Counter) != 0) give_result(statement, hook.flags);
    if (hook.when == When::AsGuard) {
      line("setp.ne.u64 %jitcast_skips, %jitcast_value, 0;\n@%jitcast_skips bra {};", past);
      copy(statement);
    }
    if (!statement.guard.empty() || hook.when == When::AsGuard) line("{}:", past);
    if (hook.when == When::Before) copy(statement);
  }

  /// As a generic address.
  void take_address(const Statement& statement) {
    const Tokens operand = statement.operands[address_index(statement)];
    const std::string_view base = operand[1].text;
    const ptx::Declaration* declared = declaration_of(base);
    std::string_view offset = operand.size() > 3 ? text_of(operand.subspan(2, operand.size() - 3)) : "0";
    if (offset.starts_with('+')) offset.remove_prefix(1);
    const bool is_register = declared != nullptr && declared->space == ".reg";
    if (is_register && !declared->is_wide) {
      line("add.s32 %jitcast_word, {}, {};\ncvt.u64.u32 %jitcast_address, %jitcast_word;", base, offset);
    } else {
      line("mov.u64 %jitcast_address, {};\nadd.s64 %jitcast_address, %jitcast_address, {};", base, offset);
    }
    std::string_view space = declared == nullptr || is_register ? "" : declared->space;
    if (statement.has("shared")) space = ".shared";
    if (statement.has("global")) space = ".global";
    if (!space.empty()) line("cvta{}.u64 %jitcast_address, %jitcast_address;", space);
  }

  void take_operand(const Statement& atomic, unsigned flags) {
    std::string_view value = atomic.has("inc") ? "1" : text_of(atomic.operands[address_index(atomic) + 1]);
    const bool is_wide = (flags & Wide) != 0;
    if ((flags & Sum) != 0) {
      const std::string_view real = is_wide ? "%jitcast_double" : "%jitcast_float";
      line("mov.f{} {}, {};", is_wide ? 64 : 32, real, value);
      value = real;
    }
    if (is_wide) return line("mov.b64 %jitcast_value, {};", value);
    line("mov.b32 %jitcast_word, {};\ncvt.u64.u32 %jitcast_value, %jitcast_word;", value);
  }

  void give_result(const Statement& atomic, unsigned flags) {
    const std::string_view result = text_of(atomic.operands.front());
    if ((flags & Wide) != 0) return line("mov.b64 {}, %jitcast_value;", result);
    line("cvt.u32.u64 %jitcast_word, %jitcast_value;\nmov.b32 {}, %jitcast_word;", result);
  }

  const ptx::Module& module_;
  const Determinism& mode_;
  std::string text_;
  std::vector<ptx::Names> scopes_;
  bool has_carries_ = false;
  int kernels_ = 0;
  int labels_ = 0;
};

}  // namespace

std::string rewrite(const ptx::Module& module, const std::vector<Survey>& surveys, const ptx::Module* runtime,
                    const Determinism& mode) {
  std::map<std::string_view, const DeterministicKernel*> rewritten;
  for (const Survey& it : surveys) {
    if (it.about.is_rewritten) rewritten[it.about.symbol] = &it.about;
  }
  Writer writer(module, mode);
  for (const Item& item : module.items()) {
    const auto found = item.is_kernel ? rewritten.find(item.name->text) : rewritten.end();
    if (found == rewritten.end()) {
      writer.copy(item, text_of(item.head));
    } else if (found->second->has_plain && item.is_defined()) {
      writer.copy(item, head_of(item, found->second->plain_symbol(), false));
    }
  }
  if (runtime != nullptr) writer.add_runtime(*runtime);
  for (const Survey& it : surveys) {
    if (it.about.is_rewritten) writer.add_rewritten(it);
  }
  return writer.take();
}

}  // namespace jitcast::deterministic
