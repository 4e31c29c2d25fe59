#pragma once

#include <map>

#include "base/warning.hpp"
#include "cache/answer.hpp"
#include "cache/stages.hpp"
#include "request/snapshot.hpp"
#include "seal/toolkit.hpp"

namespace jitcast::mpi {

/// A request on its way to the node's leader.
struct Ask {
  Snapshot snapshot;
  ToolkitChoice toolkit;

  static auto fields(auto& self) { return std::tie(self.snapshot, self.toolkit); }
};

/// By a digest of the request, its scopes, the defaults and the toolkit, so that equal ones merge.
using Asks = std::map<Digest, Ask>;
using Answers = std::map<Digest, Answer>;

/// What goes up a node's tree, or down. The files of a failed request travel along, because any rank may
/// hold a copy of one that is about to be mended.
template <class Items>
struct Parcel {
  Items items;
  KeySet failed_files;

  static auto fields(auto& self) { return std::tie(self.items, self.failed_files); }
};

/// What ranks have made between `begin_all` and `wait`. They have claimed and published it themselves.
struct Made {
  AnswersByFingerprint answers;
  Warnings warnings;

  static auto fields(auto& self) { return std::tie(self.answers, self.warnings); }
};

}  // namespace jitcast::mpi
