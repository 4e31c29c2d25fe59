#pragma once

#include <map>

#include "core/request_data.hpp"
#include "seal/toolkit.hpp"

namespace jitcast::mpi {

/// A request on its way to the node's leader.
struct Ask {
  RequestData request;
  ToolkitChoice toolkit;

  static auto fields(auto& self) { return std::tie(self.request, self.toolkit); }
};

/// By a digest of the request and the toolkit, so that equal ones merge.
using Asks = std::map<Digest, Ask>;

}  // namespace jitcast::mpi
