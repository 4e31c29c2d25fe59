#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace jitcast::mpi {

/// Which paths lie on a network filesystem, told without asking that filesystem.
class Mounts {
 public:
  /// From the text of /proc/self/mountinfo.
  explicit Mounts(std::string_view mountinfo);
  /// This process's. If they cannot be read, every path counts as local.
  static Mounts read();

  /// The same text on every node that has the same network filesystem under `path`. Empty for any other
  /// filesystem. `path` is absolute and holds no symlink.
  [[nodiscard]] std::string_view network_of(std::string_view path) const;

 private:
  struct Mount {
    std::string point;
    std::string network;
  };
  std::vector<Mount> mounts_;
};

}  // namespace jitcast::mpi
