#include <algorithm>
#include <bit>
#include <cfenv>
#include <cmath>
#include <functional>
#include <limits>
#include <random>

#include "fixture.hpp"

namespace stand_in {
namespace {

using U = unsigned long long;
using S = long long;
__extension__ using Wide = unsigned __int128;

template <class T>
struct Case {
  std::string device;
  std::function<T(T a, T b, T c)> host;
};

// NOLINTBEGIN(bugprone-macro-parentheses)
#define BOTH(device, ...)                                                                   \
  {                                                                                         \
    device, []([[maybe_unused]] auto a, [[maybe_unused]] auto b, [[maybe_unused]] auto c) { \
      return static_cast<decltype(a)>(__VA_ARGS__);                                         \
    }                                                                                       \
  }
#define SAME(...) BOTH(#__VA_ARGS__, __VA_ARGS__)
// NOLINTEND(bugprone-macro-parentheses)

template <class T>
using Bits = std::conditional_t<sizeof(T) == 8, U, unsigned>;

/// Triples: every pair of edge values, then random bits, then random values of like size.
template <class T>
std::vector<T> samples() {
  using Limits = std::numeric_limits<T>;
  std::vector<T> edges{0,
                       1,
                       2,
                       31,
                       32,
                       64,
                       255,
                       static_cast<T>(-1),
                       Limits::max(),
                       Limits::min(),
                       Limits::lowest(),
                       Limits::max() / 2 + 1};
  if constexpr (std::is_floating_point_v<T>) {
    edges.insert(edges.end(), {-0.0, 0.5, 2.5, -1.5, 0x1p31, -0x1p31, 0x1p63, 0x1p64, Limits::denorm_min(),
                               Limits::infinity(), -Limits::infinity(), Limits::quiet_NaN()});
  }
  std::mt19937_64 random(7);
  std::vector<T> values;
  for (const T a : edges) {
    for (const T b : edges) values.insert(values.end(), {a, b, edges[random() % edges.size()]});
  }
  for (int k = 0; k < 900; ++k) values.push_back(std::bit_cast<T>(static_cast<Bits<T>>(random())));
  for (int k = 0; k < 900; ++k) values.push_back(static_cast<T>(static_cast<S>(random()) >> 40) / 7);
  return values;
}

template <class Operation>
auto in_mode(int mode, Operation operation) {
  std::fesetround(mode);
  const volatile auto value = operation();
  std::fesetround(FE_TONEAREST);
  return value;
}

template <class To>
To clamped(long double value) {
  using Limits = std::numeric_limits<To>;
  return std::isnan(value) ? 0
                           : static_cast<To>(std::clamp<long double>(value, Limits::min(), Limits::max()));
}

float flushed(float value) { return std::abs(value) < 0x1p-126F ? std::copysign(0.0F, value) : value; }

struct Arithmetic : StandIn {
  template <class T>
  void compare(const std::string& type, const std::vector<Case<T>>& cases, const char* option = "-lineinfo") {
    std::string source =
        "using U = unsigned long long; using S = long long; using Wide = unsigned __int128;\n"
        "using T = " +
        type + R"(;
      __device__ U chained(U a, U b, U c) {
        asm("{ .reg .u64 t; mad.lo.cc.u64 t, %0, %1, %2; madc.hi.u64 %0, %0, %1, 0;"
            "sub.cc.u64 t, t, %1; subc.u64 %0, %0, 0; add.cc.u64 t, t, %2; addc.u64 %0, %0, 0; }"
            : "+l"(a) : "l"(b), "l"(c));
        return a;
      }
      extern "C" __global__ void k(const T* in, T* out) {
        const T a = in[3 * blockIdx.x], b = in[3 * blockIdx.x + 1], c = in[3 * blockIdx.x + 2];
        out += blockIdx.x * )" +
        std::to_string(cases.size()) + ";\n";
    for (const Case<T>& each : cases) source += "*out++ = T(" + each.device + ");\n";
    const std::vector<T> in = samples<T>();
    const std::size_t count = in.size() / 3;
    const CUdeviceptr out = upload(std::vector<T>(count * cases.size()));
    CUlibrary library = load(compile(source + "}", {"--fmad=false", "--device-int128", option}));
    check(launch(function(library), {static_cast<unsigned>(count)}, upload(in), out));
    const std::vector<T> results = download<T>(out, count * cases.size());
    for (std::size_t k = 0; k < cases.size(); ++k) {
      for (std::size_t n = 0; n < count; ++n) {
        const T got = results[n * cases.size() + k];
        const T want = cases[k].host(in[3 * n], in[3 * n + 1], in[3 * n + 2]);
        if (std::bit_cast<Bits<T>>(got) == std::bit_cast<Bits<T>>(want) ||
            (std::isnan(got) && std::isnan(want)))
          continue;
        ADD_FAILURE() << cases[k].device << " of " << in[3 * n] << ", " << in[3 * n + 1] << ", "
                      << in[3 * n + 2] << " is " << got << ", not " << want;
        break;
      }
    }
  }
};

template <class T>
std::vector<Case<T>> integer_cases() {
  return {
      SAME(a + b - c),
      SAME(a * b + c),
      SAME(b ? a / b : 0),
      SAME(b ? a % b : 0),
      SAME(a / 7 + b % 10),
      SAME((a & b) ^ ~c),
      SAME(a << (b & 31)),
      SAME(a >> (b & 31)),
      SAME(a >> 5 & 0x3ff),
      SAME(int(a) >> (b & 31)),
      SAME(a << 7 | a >> (sizeof a * 8 - 7)),
      SAME(S(int(a)) * int(b)),
      SAME(int(b) > 0 ? int(a) / int(b) : 0),
      SAME(S(b) > 0 ? S(a) % S(b) : 0),
      SAME(short(a) * static_cast<signed char>(b)),
      SAME(int(a << 4) >> 20),
      SAME(a < b || c == 1 ? a : c),
      SAME(int(a) <= int(b) && a != c),
      SAME(S(a) < S(b) ? a : b),
      SAME(a > b ? a : b),
      SAME(int(a) < 0 ? 0U - unsigned(a) : unsigned(a)),
      BOTH("__popcll(a)", std::popcount(a)),
      BOTH("__clz(a)", std::countl_zero(unsigned(a))),
      BOTH("__clzll(a)", std::countl_zero(U(a))),
      BOTH("__ffsll(a)", a ? std::countr_zero(a) + 1 : 0),
      BOTH("__mulhi(a, b)", S(int(a)) * int(b) >> 32),
      BOTH("__umul64hi(a, b)", Wide(a) * b >> 64),
      BOTH("__mul64hi(a, b)", Wide(S(a)) * Wide(S(b)) >> 64),
      SAME((Wide(a) * b + c) >> 60),
      BOTH("chained(a, b, c)", (Wide(a) * b + c - b + c) >> 64),
      BOTH("__byte_perm(a, 0, 0x0123)", __builtin_bswap32(unsigned(a))),
      BOTH("__float_as_uint(float(a))", std::bit_cast<unsigned>(float(a))),
      BOTH("__double_as_longlong(double(S(a)))", std::bit_cast<U>(double(S(a)))),
      BOTH("__float_as_uint(__ull2float_rz(a))",
           std::bit_cast<unsigned>(in_mode(FE_TOWARDZERO, [&] { return float(a); }))),
      BOTH("__float_as_uint(__int2float_ru(a))",
           std::bit_cast<unsigned>(in_mode(FE_UPWARD, [&] { return float(int(a)); }))),
  };
}

template <class T>
std::vector<Case<T>> real_cases() {
  return {
      SAME(a + b),
      SAME(a - b),
      SAME(a * b + c),
      SAME(a / b),
      SAME(1 / a),
      SAME(-a),
      SAME(a < b ? a : c),
      SAME(!(a >= b)),
      SAME(a != b),
      SAME(float(a)),
      SAME(double(a) * 0.1),
      BOTH("fma(a, b, c)", std::fma(a, b, c)),
      BOTH("sqrt(a)", std::sqrt(a)),
      BOTH("fabs(a)", std::abs(a)),
      BOTH("floor(a)", std::floor(a)),
      BOTH("ceil(a)", std::ceil(a)),
      BOTH("trunc(a)", std::trunc(a)),
      BOTH("rint(a)", std::rint(a)),
      BOTH("round(a)", std::round(a)),
      BOTH("copysign(a, b)", std::copysign(a, b)),
      BOTH("fmin(a, b) + 1", (std::isnan(a) || b < a ? b : a) + 1),
      BOTH("isinf(a)", std::isinf(a)),
      BOTH("__float2int_rn(a)", clamped<int>(std::rint(float(a)))),
      BOTH("__float2uint_ru(a)", clamped<unsigned>(std::ceil(float(a)))),
      BOTH("isnan(a) ? 0 : __double2ll_rd(a)", clamped<S>(std::floor(a))),
      BOTH("isnan(a) ? 0 : __double2ull_rz(a)", clamped<U>(a)),
      BOTH("__saturatef(a)", a > 0 ? std::min(float(a), 1.0F) : 0),
      BOTH("__double2float_rd(a)", in_mode(FE_DOWNWARD, [&] { return float(a); })),
      BOTH("__dadd_ru(a, b)", in_mode(FE_UPWARD, [&] { return double(a) + b; })),
      BOTH("__fma_rz(a, b, c)", in_mode(FE_TOWARDZERO, [&] { return std::fma(double(a), b, c); })),
  };
}

TEST_F(Arithmetic, IntegersMatchTheHost) {
  compare("unsigned", integer_cases<unsigned>());
  compare("U", integer_cases<U>());
}

TEST_F(Arithmetic, RealsMatchTheHost) {
  compare("float", real_cases<float>());
  compare("double", real_cases<double>());
}

TEST_F(Arithmetic, DebugCodeMatchesTheHost) {
  compare("U", integer_cases<U>(), "-G");
  compare("double", real_cases<double>(), "-G");
}

TEST_F(Arithmetic, FtzFlushesSourcesAndResults) {
  compare<float>("float",
                 {BOTH("a * b", flushed(flushed(a) * flushed(b))), BOTH("a > b", flushed(a) > flushed(b))},
                 "--ftz=true");
}

TEST_F(Arithmetic, MathLibraryIsClose) {
  CUfunction kernel = build(R"(extern "C" __global__ void k(double* out, double x) {
    const float f = x;
    out[0] = exp(x) + log(x) + sin(x * 1e12) + pow(x, 1.7) + atan(x) + cbrt(x);
    out[1] = expf(f) + logf(f) + cosf(f * 1e6f) + powf(f, 1.7f) + tanhf(f) + rsqrtf(f);
  })");
  const CUdeviceptr out = upload(std::vector<double>(2));
  const double x = 2.5;
  check(launch(kernel, {}, out, x));
  const auto got = download<double>(out, 2);
  EXPECT_NEAR(got[0],
              std::exp(x) + std::log(x) + std::sin(x * 1e12) + std::pow(x, 1.7) + std::atan(x) + std::cbrt(x),
              1e-13);
  EXPECT_NEAR(
      got[1],
      std::exp(x) + std::log(x) + std::cos(x * 1e6) + std::pow(x, 1.7) + std::tanh(x) + 1 / std::sqrt(x),
      1e-5);
}

}  // namespace
}  // namespace stand_in
