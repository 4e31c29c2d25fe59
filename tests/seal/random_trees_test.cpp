// jitcast against plain NVRTC, over generated trees of headers and edits to them. One archive serves all the
// steps of a tree, so a stale hit would show as other code.

#include <fmt/format.h>

#include <random>

#include "direct.hpp"
#include "support/kernels.hpp"
#include "support/sweep.hpp"

namespace jitcast::test {
namespace {

/// Each header that is reached mixes a number of its own into the kernel's result, and looks for headers of
/// the next level.
class Tree {
 public:
  Tree(fs::path root, unsigned seed) : root_(std::move(root)), random_(seed) {
    for (const std::string& folder : folders_) fs::create_directories(root_ / folder);
    for (unsigned level = 0; level < Levels; ++level) {
      for (const std::string& folder : folders_) replace(folder, level);
    }
    write(root_ / "src/k.cu", "#define SAME(x) x\n#define STR(x) #x\n#define XSTR(x) STR(x)\n" +
                                  std::string(probes_in_code_ ? "#define HAS(x) __has_include(x)\n" : "") +
                                  "extern \"C\" __global__ void k(unsigned* p) {\nunsigned v = FREE;\n" +
                                  uses(0) + uses(0) + "*p = v;\n}\n");
  }

  /// Makes, changes or removes one header.
  void edit() { replace(one_of(folders_), pick(Levels)); }

  Request request() {
    Request request = from_file(root_ / "src/k.cu").option("--std=" + standard_);
    request.include_dir(root_ / "one").define("FREE", pick(2)).define("CHOICE", pick(2));
    if (pick(4) == 0) request.include_dir(root_ / "empty");
    return request.include_dir(root_ / "two");
  }

 private:
  static constexpr unsigned Levels = 3;

  unsigned pick(std::size_t count) { return static_cast<unsigned>(random_() % count); }
  std::string one_of(const std::vector<std::string>& choices) { return choices[pick(choices.size())]; }

  std::string use(unsigned level) {
    const std::string path =
        fmt::format("{}h{}.h", one_of({"", "", "", "sub/", "../", "./", "../one/"}), level);
    const std::string literal = pick(2) == 0 ? '"' + path + '"' : '<' + path + '>';
    const std::string name = one_of({literal, literal, "SAME(" + literal + ")", "XSTR(" + path + ")"});
    if (probes_in_code_ && pick(4) == 0)
      return fmt::format("v = v * 3 + {}({});\n", one_of({"HAS", "__has_include"}), name);
    const std::string directive =
        one_of({"#include", "#include", "%:include", "# /* c\n*/ include", "#inc\\\nlude"});
    return fmt::format("#if {}__has_include({})\n{} {}\n#endif\n", one_of({"", "", "", "CHOICE && "}), name,
                       directive, name);
  }

  /// Text that could mislead anyone but the compiler.
  std::string oddity(unsigned level) {
    const std::string include = fmt::format("#include \"h{}.h\"", level);
    return one_of({"", "", "", "/*\n" + include + "\n*/\n", "// \\\n" + include + "\n",
                   "v += sizeof R\"x(\n)\"\n" + include + "\n)x\";\n", "v += sizeof \"/*\";\n",
                   "#if __has_include(<a/*b>)\n#endif\n#if 1 // */\n#endif\n",
                   "#if 0\n#include <absent>\n#endif\n", "v += __LINE__; /* */\n"});
  }

  std::string uses(unsigned level) {
    std::string text;
    for (int count = 0; count < 2; ++count) {
      text += oddity(level);
      text += use(level);
    }
    return text;
  }

  void replace(const std::string& folder, unsigned level) {
    const std::string leaf = fmt::format("h{}.h", level);
    const fs::path path = root_ / folder / leaf;
    fs::remove(path);
    const unsigned kind = pick(7);
    const fs::path other = root_ / one_of(folders_) / leaf;
    if (kind == 0 && fs::is_regular_file(fs::symlink_status(other))) fs::create_symlink(other, path);
    if (kind <= 1) return;
    const unsigned own = pick(1'000'000);
    std::string text = fmt::format("v = v * 31 + {};\n{}", own, uses(level + 1));
    // A second visit ends at once, or the search would go round for ever.
    if (kind == 2)
      text += fmt::format(
          "#if !defined N{0} && __has_include_next(<{1}>)\n#define N{0}\n#include_next <{1}>\n#endif\n", own,
          leaf);
    if (kind == 3) text = "#pragma once\n" + text;
    if (kind == 4) text = fmt::format("#ifndef G{0}\n#define G{0}\n{1}#endif\n", own, text);
    write(path, text);
  }

  fs::path root_;
  std::mt19937 random_;
  std::vector<std::string> folders_{"src", "src/sub", "one", "one/sub", "two"};
  std::string standard_ = one_of({"c++14", "c++17", "c++20"});
  bool probes_in_code_ = pick(3) == 0;
};

using RandomTrees = WithArchive;

TEST_F(RandomTrees, GivePlainNvrtcsCodeAfterEveryEdit) {
  std::map<Origin, int> origins;
  for (unsigned seed = 0; seed < 200; ++seed) {
    if (!Sample(20).has(seed)) continue;
    Tree tree(dir / std::to_string(seed), seed);
    for (int step = 0; step < 10; ++step, tree.edit()) {
      SCOPED_TRACE(fmt::format("seed {}, step {}", seed, step));
      const Request request = tree.request();
      const auto plain = machine_code(compile_directly(request));
      const Result result = get_anew(request);
      ASSERT_TRUE(result.ok()) << error_of(result);
      ASSERT_TRUE(machine_code(bytes_of(result.artifact())) == plain);
      ASSERT_THAT(warnings, testing::IsEmpty());
      ASSERT_EQ(get_anew(request).origin(), Origin::Archive);
      ++origins[result.origin()];
    }
  }
  EXPECT_GT(origins[Origin::Archive], 0) << "no edit left a kernel as it was";
}

}  // namespace
}  // namespace jitcast::test
