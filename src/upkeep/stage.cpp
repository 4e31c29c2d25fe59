#include "upkeep/stage.hpp"

#include "upkeep/rewrite.hpp"

namespace jitcast::upkeep {

Staged finish_staging(const Archive& archive, const std::vector<Fingerprint>& wanted) {
  Tour tour(archive.folder());
  const std::vector<StoredFile> files = survey(tour);
  if (files.size() > 1 || (files.size() == 1 && files.front().entry)) rewrite(tour, files);
  Staged staged{0, tour.findings()};
  Warnings among_the_findings;
  for (const Fingerprint& fingerprint : wanted) {
    if (archive.find(fingerprint, among_the_findings)) ++staged.kernels;
  }
  return staged;
}

}  // namespace jitcast::upkeep
