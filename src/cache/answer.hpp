#pragma once

#include <exception>
#include <string>

#include "jitcast/result.hpp"
#include "unit/artifact_data.hpp"

namespace jitcast {

/// A Result in a form that can travel between ranks.
struct Answer {
  ArtifactPtr artifact;  ///< Null for a failure.
  Origin origin{};
  ErrorCode code{};
  std::string message{};

  static Answer failure(const std::exception& cause) {
    const auto* error = dynamic_cast<const Error*>(&cause);
    return {nullptr, {}, error != nullptr ? error->code() : ErrorCode::System, cause.what()};
  }

  static Answer stored(ArtifactPtr artifact) { return {std::move(artifact), Origin::Archive}; }

  [[nodiscard]] bool is_archivable() const { return artifact && artifact->mismatch.empty(); }

  /// The answer for a fingerprint, as it reads to the request whose source is `source`.
  [[nodiscard]] Answer about(const std::string& source) const {
    return artifact ? *this : Answer{nullptr, {}, code, source + ": " + message};
  }

  [[nodiscard]] Result result() const {
    return artifact ? Result(ArtifactData::share(artifact), origin) : Result(Error(code, message));
  }

  static auto fields(auto& self) { return std::tie(self.artifact, self.origin, self.code, self.message); }
};

}  // namespace jitcast
