// For the test programs that have no main of their own.

#include <gmock/gmock.h>

#include "support/verdict.hpp"

int main(int argc, char** argv) {
  testing::InitGoogleMock(&argc, argv);
  return jitcast::test::run_tests();
}
