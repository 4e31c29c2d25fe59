#pragma once

#include <sys/types.h>

#include <filesystem>
#include <string>
#include <vector>

namespace jitcast::test {

/// The live processes that run the tools for `host`.
std::vector<pid_t> workers_of(pid_t host);
/// Those of any host that runs in `folder`.
std::vector<pid_t> workers_in(const std::filesystem::path& folder);

/// Whether `process` has mapped a file with `name` in its path.
bool has_mapped(pid_t process, const char* name);

/// Its environment, with a null after each variable.
std::string variables_of(pid_t process);

/// From now on this system call fails with EACCES, in this process and all that it starts.
void forbid_system_call(int number);

}  // namespace jitcast::test
