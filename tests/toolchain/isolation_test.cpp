// What happens in one compile reaches neither the next one nor the host.

#include <fcntl.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <thread>

#include "direct.hpp"
#include "support/child.hpp"
#include "support/kernels.hpp"
#include "support/paths.hpp"
#include "support/workers.hpp"
#include "toolchain/timer.hpp"

namespace jitcast::test {
namespace {

using namespace std::chrono_literals;
using testing::AllOf;
using testing::ElementsAre;
using testing::IsEmpty;
using testing::SizeIs;

class Isolation : public WithArchive {
 protected:
  /// Each compile takes that much longer.
  Settings slowed_by(const char* milliseconds) {
    delay_.emplace("JITCAST_TEST_NVRTC_DELAY", milliseconds);
    Settings slow = settings();
    slow.toolkit = CountingToolkit;
    return slow;
  }

  static std::vector<pid_t> workers() { return workers_of(::getpid()); }

  static pid_t compiling_worker() {
    wait_until([] { return !workers().empty() && has_mapped(workers().at(0), "libnvrtc.so"); });
    return workers().at(0);
  }

  /// Its code changes with most options: aliasing, contraction, denormals, division, asserts and macros.
  static Request sensitive() {
    return from_text(R"(
#ifndef SCALE
#define SCALE 2
#endif
__device__ __noinline__ float step(float x) { return sqrtf(x) / (x * x + SCALE) + __cplusplus; }
extern "C" __global__ void k(float* out, const float* in, int n) {
  assert(n > 0);
  for (int j = 0; j < n; ++j) out[j + 1] = in[j] * in[0] + sinf(in[1]);
  *out = step(*out);
})");
  }

  std::optional<ScopedVariable> delay_;
};

TEST_F(Isolation, KernelAfterEachOptionIsThatOfAFreshProcess) {
  ASSERT_EQ(Child([&] { write(dir / "fresh", compile_directly(sensitive())); }).wait(), 0);
  const auto fresh = machine_code(read(dir / "fresh"));
  Cache cache(settings());
  int turn = 0;
  for (const char* option : {"--restrict",
                             "--use_fast_math",
                             "--ftz=true",
                             "--prec-div=false",
                             "--prec-sqrt=false",
                             "--fmad=false",
                             "--extra-device-vectorization",
                             "--device-debug",
                             "--generate-line-info",
                             "--relocatable-device-code=true",
                             "--extensible-whole-program",
                             "--maxrregcount=24",
                             "--std=c++20",
                             "--dopt=on",
                             "--Ofast-compile=max",
                             "--device-as-default-execution-space",
                             "--device-int128",
                             "--builtin-move-forward=false",
                             "--builtin-initializer-list=false",
                             "--disable-warnings",
                             "--optimization-info=inline",
                             "--no-display-error-number",
                             "--diag-suppress=177",
                             "--brief-diagnostics=true",
                             "--minimal",
                             "--jump-table-density=0",
                             "--device-stack-protector=true",
                             "--split-compile=2",
                             "--frandom-seed=1",
                             "--no-cache",
                             "--ptxas-options=-O0",
                             "-dlto",
                             "-DNDEBUG",
                             "-DSCALE=3",
                             "-USCALE"}) {
    EXPECT_EQ(error_of(cache.get_all({sensitive().option(option)})[0]), "succeeded") << option;
    const Artifact next = cache.get(sensitive().define("TURN", ++turn));
    EXPECT_TRUE(machine_code(bytes_of(next)) == fresh) << "after " << option;
  }
}

TEST_F(Isolation, CompilerRunsInOneWorkerThatEndsWithTheCache) {
  {
    Cache cache(settings());
    for (const int value : {1, 2, 3}) EXPECT_EQ(stored_value(cache.get(storing(value))), value);
    EXPECT_THAT(workers(), SizeIs(1));
    EXPECT_EQ(::waitpid(-1, nullptr, WNOHANG), -1) << "a host that waits for all its children would hang";
  }
  EXPECT_THAT(workers(), IsEmpty());
  Cache warm(settings());
  warm.get(storing(1));
  EXPECT_THAT(workers(), IsEmpty());
}

TEST_F(Isolation, IdleWorkerEndsAndADeadOneIsReplacedUnnoticed) {
  Cache cache(settings());
  cache.get(storing(1));
  ::kill(workers().at(0), SIGKILL);
  EXPECT_EQ(stored_value(cache.get(storing(2))), 2);
  wait_until([] { return workers().empty(); });
  EXPECT_EQ(stored_value(cache.get(storing(3))), 3);
  EXPECT_EQ(cache.counters().compiles, 3U);
  EXPECT_THAT(warnings, IsEmpty());
}

TEST_F(Isolation, WorkersOfOtherOptionsDoNotPileUp) {
  Cache cache(settings());
  for (int registers = 24; registers < 32; ++registers)
    cache.get(storing(1).option("--maxrregcount=" + std::to_string(registers)));
  EXPECT_THAT(workers(), SizeIs(6));
}

TEST_F(Isolation, CrashFailsThatKernelByName) {
  Cache cache(slowed_by("600000"));
  for (const auto& [signal, cause] : {std::pair{SIGKILL, "Killed"}, {SIGABRT, "Aborted"}}) {
    Pending pending = cache.begin_all({storing(1)});
    ::kill(compiling_worker(), signal);
    const Result result = pending.wait()[0];
    ASSERT_THAT(error_of(result), AllOf(HasSubstr("k.cu: the process that built it died"), HasSubstr(cause)));
    EXPECT_EQ(result.error()->code(), ErrorCode::System);
    EXPECT_THAT(files_in(dir / "archive"), IsEmpty());
  }
  delay_.reset();
  EXPECT_EQ(stored_value(cache.get(storing(1))), 1);
}

TEST_F(Isolation, LongCompileSaysSoAndStopsAtItsLimit) {
  Settings limited = slowed_by("600000");
  limited.compile_timeout = 600ms;
  Cache cache(limited);
  for (const int value : {1, 2}) {
    EXPECT_THAT(
        error_of(cache.get_all({storing(value).label("slow")})[0]),
        HasSubstr("k.cu: was stopped after compiling for 0.6 s, the limit that compile_timeout sets"));
    EXPECT_THAT(workers(), IsEmpty());
  }
  const std::string said = "slow is still compiling after 0.3 s; compile_timeout will stop it at 0.6 s";
  EXPECT_THAT(warnings, ElementsAre(said, said));
  EXPECT_THAT(files_in(dir / "archive"), IsEmpty());
}

TEST_F(Isolation, SuspensionDoesNotCountTowardTheLimit) {
  Timer timer(300ms, std::nullopt, nullptr);
  std::this_thread::sleep_for(400ms);
  EXPECT_NO_THROW(timer.check());
  std::this_thread::sleep_for(50ms);
  EXPECT_THROW(timer.check(), Error);
}

TEST_F(Isolation, SignalToTheWholeJobRunsTheHostsHandlerAndCostsNoKernel) {
  static std::atomic<int> heard;
  const auto host = [&] {
    ::setpgid(0, 0);
    Cache cache(settings());
    Pending pending = cache.begin_all(
        {from_text("#include <cuda/std/array>\n" + StoresValue).define("VALUE", 7).output(Output::Ptx)});
    for (const int signal : {SIGTERM, SIGINT, SIGUSR1}) std::signal(signal, [](int) { ++heard; });
    compiling_worker();
    for (int round = 1; round <= 10; ++round) {
      for (const int signal : {SIGTERM, SIGINT, SIGUSR1}) ::kill(0, signal);
      wait_until([&] { return heard == 3 * round; });
      std::this_thread::sleep_for(20ms);
    }
    EXPECT_EQ(stored_value(pending.wait()[0]), 7);
    ::_exit(HasFailure() ? 1 : 42);
  };
  EXPECT_EQ(Child(host).wait(), 42);
}

TEST_F(Isolation, HostMayIgnoreItsChildrenAndCloseItsStreams) {
  const auto host = [&] {
    std::signal(SIGCHLD, SIG_IGN);
    for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) ::close(stream);
    Cache cache(settings());
    for (const int value : {1, 2}) {
      EXPECT_EQ(stored_value(cache.get(storing(value))), value);
      for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO})
        EXPECT_EQ(::write(stream, "x", 1), -1);
    }
    EXPECT_THAT(warnings, IsEmpty());
  };
  EXPECT_EQ(Child(host).wait(), 0);
}

TEST_F(Isolation, HostMayCloseEveryFileAndUseTheNumbersAgain) {
  const auto host = [&] {
    constexpr int End = 64;
    {
      Cache cache(settings());
      cache.get(storing(1));
      const int own = ::open(write(dir / "own", "").c_str(), O_RDWR);
      for (int number = STDERR_FILENO + 1; number < End; ++number) ::dup2(own, number);
      EXPECT_EQ(stored_value(cache.get(storing(2))), 2);
    }
    for (int number = STDERR_FILENO + 1; number < End; ++number) EXPECT_NE(::fcntl(number, F_GETFD), -1);
    EXPECT_EQ(read(dir / "own"), "");
    EXPECT_THAT(warnings, IsEmpty());
  };
  EXPECT_EQ(Child(host).wait(), 0);
}

TEST_F(Isolation, HostThatAdoptsOrphansIsLeftNoZombie) {
  const auto host = [&] {
    ::prctl(PR_SET_CHILD_SUBREAPER, 1);
    Cache(settings()).get(storing(1));
    EXPECT_EQ(::waitpid(-1, nullptr, WNOHANG), -1);
  };
  EXPECT_EQ(Child(host).wait(), 0);
}

TEST_F(Isolation, WorkerHoldsNoFileOfTheHostsAndTakesTheCallersCpus) {
  std::array<int, 2> ends{};
  ASSERT_EQ(::pipe(ends.data()), 0);
  Cache cache(settings());
  cache.get(storing(1));
  ::close(ends[1]);
  char byte = 0;
  EXPECT_EQ(::read(ends[0], &byte, 1), 0);
  ::close(ends[0]);

  cpu_set_t one{};
  CPU_SET(static_cast<std::size_t>(::sched_getcpu()), &one);
  std::thread([&] {
    ::sched_setaffinity(0, sizeof one, &one);
    cache.get(storing(2));
  }).join();
  bool is_bound = false;
  for (const fs::path& thread :
       fs::directory_iterator("/proc/" + std::to_string(workers().at(0)) + "/task")) {
    cpu_set_t cpus{};
    ::sched_getaffinity(std::stoi(thread.filename()), sizeof cpus, &cpus);
    is_bound = is_bound || CPU_EQUAL(&cpus, &one);
  }
  EXPECT_TRUE(is_bound);
}

TEST_F(Isolation, NeitherToolStartsTheDriver) {
  const ScopedVariable driver("LD_LIBRARY_PATH", built("../stand-in").c_str());
  Cache cache(settings());
  cache.get(from_text("__device__ int f(); __global__ void k(int* p) { *p = f(); }")
                .link(Fragment::from_source("f.cu", "__device__ int f() { return 1; }")));
  ASSERT_EQ(cache.counters().links, 1U);
  EXPECT_THAT(workers(), SizeIs(2));
  for (const pid_t worker : workers()) EXPECT_FALSE(has_mapped(worker, "libcuda.so"));
}

TEST_F(Isolation, InstalledWorkerServesWhereNothingRunsFromMemory) {
  const auto host = [&] {
    forbid_system_call(SYS_memfd_create);
    Cache cache(settings());
    EXPECT_EQ(stored_value(cache.get(storing(1))), 1);
    EXPECT_TRUE(has_mapped(workers().at(0), "bin/jitcast-worker-"));
    EXPECT_THAT(warnings, IsEmpty());
  };
  EXPECT_EQ(Child(host).wait(), 0);
}

TEST_F(Isolation, WithNoWorkerTheHostCompilesAndArchivesNothing) {
  const auto host = [&] {
    forbid_system_call(SYS_execve);
    Cache cache(settings());
    for (const int value : {1, 2}) EXPECT_EQ(stored_value(cache.get(storing(value))), value);
    const Request linked = from_text("__device__ int f();\n#define VALUE f()\n" + StoresValue)
                               .output(Output::Ptx)
                               .link(Fragment::from_source("f.cu", "__device__ int f() { return 3; }"));
    EXPECT_EQ(stored_value(cache.get(linked)), 3);
    const Request including =
        from_file(write(dir / "k.cu", "#include \"v.h\"\n" + StoresValue)).output(Output::Ptx);
    for (const int value : {6, 7}) {
      write(dir / "v.h", "#define VALUE " + std::to_string(value));
      cache.refresh();
      EXPECT_EQ(stored_value(cache.get(including)), value);
    }
    EXPECT_EQ(stored_value(cache.get(storing(4).option("--restrict"))), 4);
    EXPECT_THAT(error_of(cache.get_all({storing(5)})[0]), HasSubstr("the --restrict of an earlier kernel"));
    EXPECT_THAT(warnings, ElementsAre(AllOf(HasSubstr("is not archived"), HasSubstr("Permission denied"))));
    EXPECT_THAT(files_in(dir / "archive"), IsEmpty());
  };
  EXPECT_EQ(Child(host).wait(), 0);
}

}  // namespace
}  // namespace jitcast::test
