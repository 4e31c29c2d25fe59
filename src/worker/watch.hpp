#pragma once

#include <string>
#include <vector>

namespace jitcast::worker {

/// The files that the tools have opened to read since the last call, but for those of the kernel's own
/// filesystems, such as /proc. Thread-safe.
std::vector<std::string> take_files_read();

}  // namespace jitcast::worker
