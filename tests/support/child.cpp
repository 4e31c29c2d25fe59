#include "support/child.hpp"

#include <gtest/gtest.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <deque>
#include <thread>

namespace jitcast::test {
namespace {

int failures_so_far() {
  const testing::TestResult& result = *testing::UnitTest::GetInstance()->current_test_info()->result();
  int failures = 0;
  for (int part = 0; part < result.total_part_count(); ++part) {
    if (result.GetTestPartResult(part).failed()) ++failures;
  }
  return failures;
}

pid_t start(const std::function<void()>& work) {
  std::fflush(nullptr);
  const pid_t id = ::fork();
  if (id < 0) throw std::system_error(errno, std::generic_category(), "fork");
  if (id > 0) return id;
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  const int before = failures_so_far();
  try {
    work();
  } catch (const std::exception& error) {
    ADD_FAILURE() << error.what();
  }
  std::fflush(nullptr);
  ::_exit(failures_so_far() > before ? 1 : 0);
}

}  // namespace

Child::Child(const std::function<void()>& work) : id_(start(work)) {}

Child::~Child() {
  signal(SIGKILL);
  while (!status_) wait();
}

void Child::signal(int number) const {
  if (!status_) ::kill(id_, number);
}

int Child::wait() {
  if (status_) return *status_;
  int status = 0;
  ::waitpid(id_, &status, WUNTRACED);
  if (WIFSTOPPED(status)) return 128 + WSTOPSIG(status);
  status_ = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
  return *status_;
}

void run_together(int count, const std::function<void(int)>& work) {
  const InCommon<std::atomic<int>> ready;
  std::deque<Child> children;
  for (int index = 0; index < count; ++index) {
    children.emplace_back([&] {
      ++*ready;
      wait_until([&] { return *ready == count; });
      work(index);
    });
  }
  for (Child& child : children) EXPECT_EQ(child.wait(), 0);
}

void wait_until(const std::function<bool()>& condition) {
  using namespace std::chrono_literals;
  const auto end = std::chrono::steady_clock::now() + 1min;
  while (!condition()) {
    ASSERT_LT(std::chrono::steady_clock::now(), end) << "the wait does not end";
    std::this_thread::sleep_for(1ms);
  }
}

}  // namespace jitcast::test
