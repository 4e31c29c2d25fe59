#include "archive/upkeep/stage.hpp"

#include "archive/upkeep/rewrite.hpp"

namespace jitcast::upkeep {

Staged finish_staging(const Archive& archive, const std::vector<Fingerprint>& wanted) {
  Walk walk(archive.folder());
  const std::vector<StoredFile> files = survey(walk);
  if (files.size() > 1 || (files.size() == 1 && files.front().entry)) rewrite(walk, files);
  Staged staged{0, walk.findings()};
  Warnings among_the_findings;
  for (const Fingerprint& fingerprint : wanted) {
    if (archive.find(fingerprint, among_the_findings)) ++staged.kernels;
  }
  return staged;
}

}  // namespace jitcast::upkeep
