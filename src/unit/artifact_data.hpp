#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/digest.hpp"
#include "base/private.hpp"
#include "jitcast/artifact.hpp"
#include "unit/determinism.hpp"

namespace jitcast {

using ArtifactPtr = std::shared_ptr<const ArtifactData>;

/// What an Artifact holds.
struct ArtifactData {
  Fingerprint fingerprint;
  std::string label;
  std::string arch;
  Output output{};
  std::string image;
  std::string log;
  std::map<std::string, std::string, std::less<>> lowered_names;
  Provenance provenance;
  /// If not empty, why the fingerprint does not describe what ran or what it read. Neither this code nor a
  /// link of it may be stored.
  std::string mismatch{};
  std::vector<DeterministicKernel> deterministic{};

  static const ArtifactPtr& of(const Artifact& artifact) { return artifact.data_; }
  static Artifact share(ArtifactPtr data) { return Artifact(std::move(data)); }
  /// Null unless the deterministic mode is on for that symbol.
  [[nodiscard]] const DeterministicKernel* deterministic_kernel(std::string_view symbol) const;
  /// Roughly what it occupies in memory.
  [[nodiscard]] JITCAST_PRIVATE std::size_t size() const;

  static auto fields(auto& self) {
    return std::tie(self.fingerprint, self.label, self.arch, self.output, self.image, self.log,
                    self.lowered_names, self.provenance.host, self.provenance.rank, self.provenance.started,
                    self.provenance.seconds, self.provenance.user, self.provenance.job, self.mismatch,
                    self.deterministic);
  }
};

/// "cubin", "ptx" or "ltoir".
std::string_view output_name(Output output);
std::optional<Output> output_named(std::string_view name);

}  // namespace jitcast
