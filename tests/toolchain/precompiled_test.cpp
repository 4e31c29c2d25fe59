#include "cache/engine.hpp"
#include "support/kernels.hpp"
#include "toolchain/nvidia/preamble.hpp"

namespace jitcast::test {
namespace {

// Over a megabyte of the toolkit, and quicker than CUB.
const std::string Heavy = "#include <cuda/std/limits>\n#include <cuda/std/array>\n";

class Precompiling : public WithArchive {
 protected:
  int stored(const Request& request) {
    return stored_value(engine.get(Request(request).output(Output::Ptx)));
  }
  [[nodiscard]] std::uint64_t uses() const { return engine.builder.counts().precompiled_header_uses; }

  std::optional<Preamble> preamble_of(const Request& request) {
    return Preamble::of(*engine.resolve_and_seal(RequestData::of(request)).unit);
  }

  Engine engine{Config::load(settings())};
};

TEST_F(Precompiling, CubVariantsGetPlainNvrtcsCodeAndLog) {
  const Request base = from_text(R"(/* A licence,
    on two lines. */
#include <cub/block/block_reduce.cuh>  // Heavy.
static __device__ int calls;
template <class Real> __global__ void reduce(Real* p) {
  using Reduce = cub::BlockReduce<Real, WIDTH>;
  __shared__ typename Reduce::TempStorage storage;
  int unused;
  *p = Reduce(storage).Sum(p[threadIdx.x]) + __LINE__ + calls++;
})");
  const auto variant = [&](int width, const char* name) {
    return Request(base).define("WIDTH", width).name(name);
  };
  engine.get(variant(32, "reduce<int>"));
  Cache plain({.archive = dir / "plain", .precompile_headers = false});
  for (const auto& [width, name] : {std::pair{64, "reduce<float>"}, {96, "reduce<double>"}}) {
    const Artifact got = engine.get(variant(width, name)).artifact();
    const Artifact expected = plain.get(variant(width, name));
    EXPECT_TRUE(machine_code(bytes_of(got)) == machine_code(bytes_of(expected))) << width;
    EXPECT_EQ(got.lowered_name(name), expected.lowered_name(name));
    EXPECT_EQ(got.fingerprint(), expected.fingerprint());
    EXPECT_EQ(got.log(), expected.log());
    EXPECT_THAT(got.log(), HasSubstr("k.cu(8): warning"));
  }
  EXPECT_EQ(uses(), 1U);
}

TEST_F(Precompiling, EditedNestedHeaderIsNeverServedFromOne) {
  write(dir / "outer.h", "#include \"inner.h\"\n" + Heavy);
  const Request base =
      from_file(write(dir / "k.cu", "#include \"outer.h\"\n#define VALUE (inner() + STEP)\n" + StoresValue));
  for (const int inner : {100, 200, 300}) {
    write(dir / "inner.h", "__device__ inline int inner() { return " + std::to_string(inner) + "; }\n");
    engine.refresh();
    for (const int step : {1, 2, 3}) EXPECT_EQ(stored(Request(base).define("STEP", step)), inner + step);
  }
  EXPECT_EQ(uses(), 3U);
}

TEST_F(Precompiling, ErrorIsPlainNvrtcsAndCostsNoHeader) {
  const Request base = from_text(Heavy + StoresValue);
  const Request wrong = Request(base).define("VALUE", "nothing").output(Output::Ptx);
  const std::string plain = error_of(get_anew(wrong));
  // The wrong one comes where the header would be made, and then where it would be used.
  for (const int value : {1, 2}) {
    EXPECT_EQ(stored(Request(base).define("VALUE", value)), value);
    EXPECT_EQ(error_of(engine.get(wrong)), plain);
  }
  EXPECT_EQ(stored(Request(base).define("VALUE", 3)), 3);
  EXPECT_EQ(uses(), 1U);
}

TEST_F(Precompiling, NeedsNoTemporaryFolderAndLeavesNothingInOne) {
  for (const bool exists : {false, true}) {
    if (exists) fs::create_directory(dir / "tmp");
    const ScopedVariable temporary("TMPDIR", (dir / "tmp").c_str());
    for (const int value : {1, 2, 3})
      EXPECT_EQ(stored(from_text(Heavy + StoresValue).fmad(exists).define("VALUE", value)), value);
    EXPECT_EQ(uses(), exists ? 1U : 0U);
  }
  EXPECT_TRUE(fs::is_empty(dir / "tmp"));
}

TEST_F(Precompiling, MacroThatAHeaderMayReadIsInTheKey) {
  const auto shares = [&](const std::string& header, const std::string& macro, const Options& options = {}) {
    const Request base = from_text("#include \"first.h\"\n" + Heavy + "#include \"last.h\"\n")
                             .with(options)
                             .header("first.h", header)
                             .header("last.h", "int x = STEP;");
    return preamble_of(Request(base).define(macro, 1))->key ==
           preamble_of(Request(base).define(macro, 2))->key;
  };
  EXPECT_TRUE(shares("int STEPS, MY_STEP;", "STEP"));
  EXPECT_FALSE(shares("#if STEP\n#endif", "STEP"));
  EXPECT_FALSE(shares("#if ST\\\nEP\n#endif", "STEP"));
  EXPECT_FALSE(shares("#define GET(a) a##EP\nint y = GET(ST);", "STEP"));
  EXPECT_FALSE(shares("int y = OTHER;", "STEP", Options().define("OTHER", "STEP")));
  for (const char* macro : {"NDEBUG", "CUB_X", "_X", "lower", "STEP(x)"})
    EXPECT_FALSE(shares("", macro)) << macro;
}

TEST_F(Precompiling, SourceThatCannotBeSplitIsLeftAlone) {
  EXPECT_TRUE(preamble_of(from_text("\n  // Fine.\n" + Heavy)));
  for (const std::string& text :
       {"#define A\n" + Heavy, "#if 1\n" + Heavy + "#endif\n", "// \\\nint x;\n" + Heavy,
        "/* */ int x;\n" + Heavy, Heavy + "#ifndef A\n#define A\n#include __FILE__\n#endif\n", StoresValue})
    EXPECT_FALSE(preamble_of(from_text(text))) << text;
  EXPECT_FALSE(preamble_of(from_text(Heavy).header("a.h", "").option("--pre-include=a.h")));
}

}  // namespace
}  // namespace jitcast::test
