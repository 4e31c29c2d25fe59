#pragma once

#include <sys/mman.h>
#include <sys/types.h>

#include <functional>
#include <new>
#include <optional>

namespace jitcast::test {

/// A forked copy of the test. It is killed at the end of the scope, and when the test dies.
class Child {
 public:
  static constexpr int Killed = 128 + 9;

  /// Exits with 1 if an expectation in `work` fails, or it throws.
  explicit Child(const std::function<void()>& work);
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child();

  /// The exit status, or 128 and the signal that ended or stopped it.
  int wait();
  void signal(int number) const;

 private:
  pid_t id_;
  std::optional<int> status_;
};

/// Runs `work(0)` to `work(count - 1)` in processes that are released together, and expects each to succeed.
void run_together(int count, const std::function<void(int)>& work);

/// A value that children share with their parent.
template <class T>
class InCommon {
 public:
  InCommon()
      : value_(new (::mmap(nullptr, sizeof(T), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0))
                   T{}) {}
  InCommon(const InCommon&) = delete;
  InCommon& operator=(const InCommon&) = delete;
  ~InCommon() { ::munmap(value_, sizeof(T)); }

  T& operator*() const { return *value_; }
  T* operator->() const { return value_; }

 private:
  T* value_;
};

/// Polls, and fails the test after a minute.
void wait_until(const std::function<bool()>& condition);

}  // namespace jitcast::test
