#include "support/workers.hpp"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>

#include <array>
#include <fstream>
#include <functional>
#include <sstream>
#include <string>

namespace jitcast::test {
namespace {

namespace fs = std::filesystem;

/// Empty if the process has gone.
std::string text_of(const fs::path& path) {
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  return text.str();
}

std::vector<pid_t> workers_where(const std::function<bool(const fs::path&)>& holds) {
  std::vector<pid_t> ids;
  for (const fs::path& process : fs::directory_iterator("/proc")) {
    if (text_of(process / "comm") == "jitcast-worker\n" && holds(process) &&
        text_of(process / "oom_score_adj") == "1000\n")
      ids.push_back(std::stoi(process.filename()));
  }
  return ids;
}

}  // namespace

std::vector<pid_t> workers_of(pid_t host) {
  const std::string ending = '\0' + std::to_string(host) + '\0';
  return workers_where(
      [&](const fs::path& process) { return text_of(process / "cmdline").ends_with(ending); });
}

std::vector<pid_t> workers_in(const fs::path& folder) {
  std::error_code gone;
  return workers_where(
      [&](const fs::path& process) { return fs::read_symlink(process / "cwd", gone) == folder; });
}

bool has_mapped(pid_t process, const char* name) {
  return text_of(fs::path("/proc") / std::to_string(process) / "maps").find(name) != std::string::npos;
}

std::string variables_of(pid_t process) {
  return text_of(fs::path("/proc") / std::to_string(process) / "environ");
}

void forbid_system_call(int number) {
  std::array<sock_filter, 4> steps{{{BPF_LD | BPF_W | BPF_ABS, 0, 0, offsetof(seccomp_data, nr)},
                                    {BPF_JMP | BPF_JEQ | BPF_K, 0, 1, static_cast<unsigned>(number)},
                                    {BPF_RET | BPF_K, 0, 0, SECCOMP_RET_ERRNO | EACCES},
                                    {BPF_RET | BPF_K, 0, 0, SECCOMP_RET_ALLOW}}};
  const sock_fprog filter{steps.size(), steps.data()};
  if (::prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 ||
      ::prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) != 0)
    throw std::system_error(errno, std::generic_category(), "seccomp");
}

}  // namespace jitcast::test
