#pragma once

#include <utility>
#include <variant>

#include "jitcast/artifact.hpp"
#include "jitcast/error.hpp"
#include "jitcast/export.h"

namespace jitcast {

/// Where a call found an artifact. In a collective this speaks for the job, whichever rank did the work.
enum class Origin { Memory = 1, Archive = 2, Compiled = 3 };

/// The answer to one request of a batch: an artifact or an error.
class JITCAST_API Result {
 public:
  Result(Artifact artifact, Origin origin) : value_(Found{std::move(artifact), origin}) {}
  explicit Result(const Error& error) : value_(error) {}

  [[nodiscard]] bool ok() const noexcept { return error() == nullptr; }
  /// Null if the request succeeded.
  [[nodiscard]] const Error* error() const noexcept { return std::get_if<Error>(&value_); }
  /// Throws the request's Error if it failed.
  [[nodiscard]] const Artifact& artifact() const { return found().artifact; }
  /// Throws the request's Error if it failed.
  [[nodiscard]] Origin origin() const { return found().origin; }

 private:
  struct Found {
    Artifact artifact;
    Origin origin;
  };

  [[nodiscard]] const Found& found() const {
    if (const Error* failure = error()) throw Error(*failure);
    return std::get<Found>(value_);
  }

  std::variant<Found, Error> value_;
};

}  // namespace jitcast
