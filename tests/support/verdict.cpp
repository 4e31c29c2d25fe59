#include "support/verdict.hpp"

#include <fnmatch.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <iostream>
#include <sstream>

namespace jitcast::test {
namespace {

std::vector<const testing::TestInfo*> all_tests() {
  const testing::UnitTest& program = *testing::UnitTest::GetInstance();
  std::vector<const testing::TestInfo*> tests;
  for (int suite = 0; suite < program.total_test_suite_count(); ++suite) {
    for (int test = 0; test < program.GetTestSuite(suite)->total_test_count(); ++test)
      tests.push_back(program.GetTestSuite(suite)->GetTestInfo(test));
  }
  return tests;
}

std::string name_of(const testing::TestInfo& test) {
  return std::string(test.test_suite_name()) + "." + test.name();
}

bool each_pattern_matches() {
  const std::string filter = testing::GTEST_FLAG(filter);
  std::istringstream patterns(filter.substr(0, filter.find('-')));
  for (std::string pattern; std::getline(patterns, pattern, ':');) {
    const auto matches = [&](const testing::TestInfo* it) {
      return ::fnmatch(pattern.c_str(), name_of(*it).c_str(), 0) == 0;
    };
    if (std::ranges::any_of(all_tests(), matches)) continue;
    std::cout << "no test matches \"" << pattern << "\"\n";
    return false;
  }
  return true;
}

void say_why_skipped(const testing::TestInfo& test) {
  for (int index = 0; index < test.result()->total_part_count(); ++index) {
    const testing::TestPartResult& part = test.result()->GetTestPartResult(index);
    if (part.skipped()) std::cout << "skipped: " << name_of(test) << ": " << part.message() << '\n';
  }
}

}  // namespace

int run_tests(bool speaks) {
  if (!each_pattern_matches()) return 1;
  const int status = RUN_ALL_TESTS();
  if (testing::GTEST_FLAG(list_tests)) return status;
  if (speaks) {
    for (const testing::TestInfo* test : all_tests()) say_why_skipped(*test);
  }
  const testing::UnitTest& program = *testing::UnitTest::GetInstance();
  if (status != 0 || program.test_to_run_count() == 0) return 1;
  return program.skipped_test_count() == program.test_to_run_count() ? Skipped : 0;
}

}  // namespace jitcast::test
