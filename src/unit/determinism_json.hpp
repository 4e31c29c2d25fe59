#pragma once

// The `deterministic` of an entry's `about`; see docs/archive-format.md.

#include "base/json.hpp"
#include "unit/determinism.hpp"

namespace jitcast {

inline Json json_of(const std::vector<DeterministicKernel>& kernels) {
  Json list = Json::array();
  for (const DeterministicKernel& it : kernels) {
    Json sites = Json::array();
    for (const AtomicSite& site : it.sites) {
      sites.push_back({{"place", site.place},
                       {"instruction", site.instruction},
                       {"treatment", site.treatment},
                       {"reason", site.reason}});
    }
    list.push_back({{"symbol", it.symbol},
                    {"sites", std::move(sites)},
                    {"is_rewritten", it.is_rewritten},
                    {"has_plain", it.has_plain},
                    {"counts", it.counts},
                    {"uses_shared", it.uses_shared},
                    {"can_repeat", it.can_repeat},
                    {"most_atomics", it.most_atomics},
                    {"places", it.places}});
  }
  return list;
}

/// Throws Json::exception.
inline std::vector<DeterministicKernel> deterministic_kernels_in(const Json& list) {
  std::vector<DeterministicKernel> kernels;
  for (const Json& it : list) {
    std::vector<AtomicSite> sites;
    for (const Json& site : it.at("sites"))
      sites.push_back({site.at("place"), site.at("instruction"), site.at("treatment"), site.at("reason")});
    kernels.push_back({it.at("symbol"), std::move(sites), it.at("is_rewritten"), it.at("has_plain"),
                       it.at("counts"), it.at("uses_shared"), it.at("can_repeat"), it.at("most_atomics"),
                       it.at("places")});
  }
  return kernels;
}

}  // namespace jitcast
