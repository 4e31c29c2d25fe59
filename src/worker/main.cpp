// The worker program. Its one argument is the ID of its host, and line.hpp says how the two talk.
//
// It becomes two processes, and neither is a child of the host, which may be waiting for any child. One runs
// the tools. Its parent, the keeper, tells the host how that one ended, and kills it when the host has gone.
//
// It starts with the signals blocked that a terminal or a scheduler sends to a whole job. They are the
// host's.

#include <dirent.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>

#include "worker/serve.hpp"

namespace {

/// Such as MPI's sockets, which would otherwise stay open after the host has closed them.
void close_inherited_files() {
  DIR* files = ::opendir("/proc/self/fd");
  if (files == nullptr) return;
  while (const dirent* entry = ::readdir(files)) {
    const int file = std::atoi(entry->d_name);
    if (file > STDERR_FILENO && file != ::dirfd(files)) ::close(file);
  }
  ::closedir(files);
}

/// True in the child. If there can be none, it says why and exits.
bool is_child(pid_t& child) {
  child = ::fork();
  if (child >= 0) return child == 0;
  std::perror("cannot fork");
  ::_exit(1);
}

[[noreturn]] void run_tools(pid_t keeper) {
  ::prctl(PR_SET_NAME, "jitcast-worker");
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (::getppid() != keeper) ::_exit(1);
  // When memory runs out, the kernel should take this process and not a rank. Nor should it leave a core
  // file.
  if (const int score = ::open("/proc/self/oom_score_adj", O_WRONLY); score >= 0) {
    ::dprintf(score, "1000");
    ::close(score);
  }
  const rlimit none{};
  ::setrlimit(RLIMIT_CORE, &none);
  jitcast::worker::serve();
  ::_exit(0);
}

[[noreturn]] void keep(pid_t tools, pid_t host) {
  ::close(STDIN_FILENO);
  sigset_t ended;
  ::sigemptyset(&ended);
  ::sigaddset(&ended, SIGCHLD);
  std::array<pollfd, 2> watched{{{STDOUT_FILENO, POLLRDHUP, 0}, {::signalfd(-1, &ended, 0), POLLIN, 0}}};
  int status = 0;
  while (::waitpid(tools, &status, WNOHANG) == 0) {
    ::poll(watched.data(), watched.size(), 1000);
    signalfd_siginfo heard{};
    if (watched[1].revents != 0 && ::read(watched[1].fd, &heard, sizeof heard) < 0) watched[1].fd = -1;
    // A child that the host forked keeps the socket open after the host's death.
    if (watched[0].revents != 0 || (::kill(host, 0) != 0 && errno == ESRCH)) {
      ::kill(tools, SIGKILL);
      ::waitpid(tools, &status, 0);
    }
  }
  ::dprintf(STDOUT_FILENO, "%c%d %d", '\0', status, ::getpid());
  ::_exit(0);
}

}  // namespace

int main(int argc, char** argv) {
  const pid_t host = argc == 2 ? std::atoi(argv[1]) : 0;
  if (host <= 0) {
    std::fputs("This program compiles for the jitcast library, which starts it.\n", stderr);
    return 2;
  }
  close_inherited_files();
  ::prctl(PR_SET_NAME, "jitcast-keeper");
  pid_t child = 0;
  if (!is_child(child)) ::_exit(0);
  const pid_t keeper = ::getpid();
  if (is_child(child)) run_tools(keeper);
  keep(child, host);
}
