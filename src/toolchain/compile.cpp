#include "toolchain/compile.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "jitcast/error.hpp"
#include "toolchain/symbols.hpp"
#include "worker/nvrtc.hpp"

namespace jitcast {
namespace {

using worker::Nvrtc;
using worker::Outcome;

Error failure_of(const Unit& unit, const Outcome& outcome) {
  const bool bad_option = outcome.status == Nvrtc::InvalidOption;
  // A suffix that the architecture lacks gets as far as the front end, which calls it --nv_arch.
  if (outcome.log.find(bad_option ? "--gpu-architecture" : "with --nv_arch flag") != std::string::npos) {
    return {ErrorCode::Input,
            fmt::format("unknown architecture {}; {} knows sm_{}, some also with a suffix", unit.arch,
                        unit.compiler.nvrtc.path, fmt::join(outcome.architectures, ", sm_"))};
  }
  const std::string_view log = trim(outcome.log.empty() ? outcome.status_name : outcome.log);
  return {bad_option || log.starts_with("Command-line error") ? ErrorCode::Input : ErrorCode::Compile,
          fmt::format("does not compile for {}:\n{}", unit.arch, log)};
}

std::string mismatch_of(const Compiler& compiler, const Outcome& outcome) {
  if (outcome.build_id != compiler.nvrtc.build_id)
    return fmt::format("the mapped NVRTC is not the build that {} held", compiler.nvrtc.path);
  if (outcome.builtins_build_id != compiler.builtins.build_id)
    return fmt::format("the mapped libnvrtc-builtins is not the build that {} held", compiler.builtins.path);
  return outcome.taint;
}

}  // namespace

worker::Order compile_order(const Unit& unit) {
  worker::Order order{
      worker::Tool::Compiler,
      unit.compiler.nvrtc.path,
      unit.compiler.builtins.path,
      {"--gpu-architecture=" + unit.arch, "--no-source-include", "--modify-stack-limit=false"},
      unit.output};
  if (unit.output == Output::LtoIr) order.options.emplace_back("-dlto");
  order.options.insert(order.options.end(), unit.options.begin(), unit.options.end());
  for (const Part& part : unit.parts) order.inputs.push_back({part.spelling, part.render()});
  order.names = unit.names;
  order.wants_ptx = unit.must_be_whole;
  return order;
}

void take_compiled(const Unit& unit, Outcome outcome, ArtifactData& artifact) {
  if (unit.must_be_whole) refuse_unresolved(outcome.log, outcome.ptx, "the kernel's source or its fragments");
  if (outcome.status != Nvrtc::Success) throw failure_of(unit, outcome);
  if (outcome.image.empty()) {
    throw Error(ErrorCode::Input,
                fmt::format("with these options NVRTC makes no {}", output_name(unit.output)));
  }
  artifact.mismatch = mismatch_of(unit.compiler, outcome);
  artifact.image = std::move(outcome.image);
  artifact.log = std::move(outcome.log);
  for (std::size_t at = 0; at < unit.names.size(); ++at)
    artifact.lowered_names[unit.names[at]] = outcome.lowered_names.at(at);
}

}  // namespace jitcast
