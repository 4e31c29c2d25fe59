#pragma once

// The kernels of these tests are `k(Out* out, const In* in)`.

#include <bit>
#include <cstdint>
#include <set>

#include "cuda/gpu.hpp"
#include "deterministic/reference.hpp"
#include "support/sweep.hpp"

namespace jitcast::test {

using Bits = std::vector<std::uint64_t>;

template <class Value>
Bits bits_of(const std::vector<Value>& values) {
  Bits bits;
  bits.reserve(values.size());
  for (const Value value : values)
    bits.push_back(std::bit_cast<std::conditional_t<sizeof value == 4, std::uint32_t, std::uint64_t>>(value));
  return bits;
}

/// A launch, and what its two arrays hold before it.
template <class Out, class In = Out>
struct Trial {
  cuda::Launch shape;
  std::vector<Out> out;
  std::vector<In> in{In{}};

  [[nodiscard]] std::vector<Out> run(const cuda::Program& program, std::string_view kernel = "k") const {
    const DeviceArray<Out> on_device(out);
    const DeviceArray<In> input(in);
    program.launch(kernel, shape, on_device.data(), input.data());
    return values_of(on_device, out.size());
  }

  /// Of 20 runs. On the stand-in, each has its own order of threads.
  [[nodiscard]] std::set<Bits> results(const cuda::Program& program, std::string_view kernel = "k") const {
    std::set<Bits> all;
    for (int order = 1; order <= 20; ++order) {
      const ScopedVariable seed("STAND_IN_SEED", std::to_string(order).c_str());
      all.insert(bits_of(run(program, kernel)));
    }
    return all;
  }
};

class OnGpuExactly : public OnGpu {
 protected:
  /// `body` has `i`, its thread's number in the grid. `before` begins on line 1, and `body` on its last.
  static Request kernel(const std::string& types, const std::string& body, const std::string& before = "") {
    const std::size_t comma = types.find(',');
    return native(before + "extern \"C\" __global__ void k(" + types.substr(0, comma) + "* out, const " +
                  types.substr(comma + 1) + "* in) { const int i = blockIdx.x * blockDim.x + threadIdx.x; " +
                  body + "\n}\n");
  }

  /// With the mode on. Also expects a cubin for each of three architectures, which take turns in a sample.
  cuda::Program exact(Request request) {
    std::vector<Request> requests{request.deterministic(true)};
    static long turn = 0;
    const Sample sample(3, turn++);
    for (const auto& [number, arch] : {std::pair{0, "sm_80"}, {1, "sm_90"}, {2, "sm_120"}}) {
      if (sample.has(number)) requests.push_back(Request(request).arch(arch).output(Output::Cubin));
    }
    const std::vector<Result> results = Cache(settings()).get_all(requests);
    for (const Result& result : results) EXPECT_EQ(error_of(result), "succeeded");
    return cuda::Program(results.front().artifact());
  }

  template <class Out, class In>
  void expect_exact(const Request& request, const Trial<Out, In>& trial, const std::vector<Out>& expected) {
    EXPECT_THAT(trial.results(exact(request)), testing::ElementsAre(bits_of(expected)));
  }

  /// Also that the plain kernel's results vary. A real GPU may well keep to one order for so small a launch.
  template <class Out, class In>
  void expect_cured(const Request& request, const Trial<Out, In>& trial, const std::vector<Out>& expected) {
    expect_exact(request, trial, expected);
    if (!on_stand_in()) return;
    EXPECT_GT(trial.results(load(request)).size(), 1);
  }

  /// The launch must fail with `text`, and leave `out` as it was.
  template <class Out, class In>
  static void expect_undone(const cuda::Program& program, const Trial<Out, In>& trial,
                            const std::string& text) {
    const DeviceArray<Out> out(trial.out);
    const DeviceArray<In> in(trial.in);
    EXPECT_THAT([&] { program.launch("k", trial.shape, out.data(), in.data()); },
                testing::ThrowsMessage<Error>(HasSubstr(text)));
    EXPECT_EQ(values_of(out, trial.out.size()), trial.out);
  }
};

}  // namespace jitcast::test
