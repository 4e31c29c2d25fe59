#include "deterministic/instructions.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "deterministic/device/layout.hpp"

namespace jitcast::deterministic {
namespace {

using ptx::Statement;

bool has_any(const Statement& statement, std::initializer_list<std::string_view> modifiers) {
  return std::any_of(modifiers.begin(), modifiers.end(),
                     [&](std::string_view it) { return statement.has(it); });
}

Role role_of_barrier(const Statement& statement) {
  if (statement.has("warp")) return Role::Exchange;
  if (statement.has("cluster")) return Role::Cluster;
  const std::size_t without_count = statement.has("red") ? 3 : 1;
  return statement.operands.size() == without_count ? Role::BlockBarrier : Role::PartialBarrier;
}

Role role_of_access(const Statement& statement) {
  const std::string_view name = statement.name();
  const bool is_atomic = name == "atom" || name == "red";
  if (has_any(statement, {"async", "bulk"})) return is_atomic ? Role::OpaqueAtomic : Role::Final;
  if (address_index(statement) + (name == "ld" ? 0 : 1) >= statement.operands.size())
    ptx::unreadable(statement.tokens.front().line, "an operand is missing");
  if (is_atomic) return Role::Atomic;
  if (has_any(statement, {"local", "param", "const"})) return Role::Other;
  return name == "ld" ? Role::Load : Role::Store;
}

unsigned integer_operation(const Statement& atomic) {
  const bool is_signed = has_any(atomic, {"s32", "s64"});
  if (atomic.has("min")) return is_signed ? SignedMin : UnsignedMin;
  if (atomic.has("max")) return is_signed ? SignedMax : UnsignedMax;
  if (atomic.has("and")) return And;
  if (atomic.has("or")) return Or;
  if (atomic.has("xor")) return Xor;
  if (atomic.has("add")) return Add;
  const std::string_view bound = ptx::text_of(atomic.operands[address_index(atomic) + 1]);
  return atomic.has("inc") && is_any(lower_case(bound), {"-1", "4294967295", "0xffffffff"}) ? Add : 0U;
}

}  // namespace

Role role_of(const Statement& statement) {
  const std::string_view name = statement.name();
  if (name == "sured" || (is_any(name, {"cp", "multimem"}) && has_any(statement, {"reduce", "red"})))
    return Role::OpaqueAtomic;
  if (is_any(name, {"atom", "red", "ld", "st"})) return role_of_access(statement);
  if (is_any(name, {"fence", "membar"})) return Role::Fence;
  if (is_any(name, {"bar", "barrier"})) return role_of_barrier(statement);
  if (is_any(name, {"shfl", "vote", "match", "redux", "elect"})) return Role::Exchange;
  if (name == "activemask") return Role::ActiveMask;
  if (is_any(name, {"mapa", "clusterlaunchcontrol"})) return Role::Cluster;
  if (name == "call") return Role::Call;
  const bool is_final =
      is_any(name, {"sust", "mbarrier", "multimem", "tensormap", "discard", "griddepcontrol", "wmma", "mma",
                    "wgmma", "tcgen05", "ldmatrix", "stmatrix", "movmatrix", "setmaxnreg"});
  return is_final || (name == "cp" && statement.has("bulk")) ? Role::Final : Role::Other;
}

bool synchronizes(const Statement& statement) {
  return is_any(statement.name(), {"fence", "membar", "bar", "barrier", "mbarrier"}) ||
         (role_of(statement) == Role::Load &&
          has_any(statement, {"volatile", "relaxed", "acquire", "cv", "mmio"}));
}

unsigned size_of(const Statement& statement) {
  unsigned size = statement.has("b128") ? 16 : 4;
  if (has_any(statement, {"b8", "u8", "s8"})) size = 1;
  if (has_any(statement, {"b16", "u16", "s16", "f16", "bf16"})) size = 2;
  if (has_any(statement, {"b64", "u64", "s64", "f64"})) size = 8;
  return size * (statement.has("v2") ? 2 : statement.has("v4") ? 4 : statement.has("v8") ? 8 : 1);
}

std::size_t address_index(const Statement& statement) {
  std::size_t at = 0;
  while (at < statement.operands.size() && statement.operands[at].front().text != "[") ++at;
  return at;
}

std::size_t callee_index(const Statement& call) {
  const std::size_t at = !call.operands.empty() && call.operands[0].front().text == "(" ? 1 : 0;
  if (at >= call.operands.size()) ptx::unreadable(call.tokens.front().line, "a call names no function");
  return at;
}

Verdict verdict_on(const Statement& atomic, bool is_result_used) {
  if (role_of(atomic) == Role::OpaqueAtomic)
    return {0, "reductions on surfaces, on several devices or in the background are not supported"};
  if (atomic.has("cas"))
    return {0,
            "a compare-and-swap depends on which thread comes first; for a min or max, call atomicMin or "
            "atomicMax"};
  if (atomic.has("exch")) return {0, "an exchange depends on which thread comes last"};
  if (has_any(atomic, {"f16", "f16x2", "bf16", "bf16x2", "v2", "v4", "v8"}))
    return {0, "half precision and vectors are not supported; use float or double"};
  const unsigned width = size_of(atomic) == 8 ? Wide : Narrow;
  if (has_any(atomic, {"f32", "f64"})) {
    if (!atomic.has("add")) return {0, "of the instructions on floating point, only add is supported"};
    if (is_result_used)
      return {0, "its result is used, and a partial sum depends on the order of the threads"};
    return {Sum | width};
  }
  const unsigned operation = integer_operation(atomic);
  if (operation == 0) return {0, "a counter that wraps at a bound is not supported; use atomicAdd"};
  if (!is_result_used) return {operation | width};
  if (operation == Add) return {Counter | width};
  return {0, "its result is used, and depends on the order of the threads"};
}

}  // namespace jitcast::deterministic
