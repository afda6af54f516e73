#define DOCTEST_CONFIG_IMPLEMENT
#include <doctest/doctest.h>

#include "tests/support/doctest.hpp"

int main(int argument_count, char** arguments) {
  const int failed = doctest::Context(argument_count, arguments).run();
  constexpr int skipped_for_ctest = 77;
  return failed == 0 && gpucheck::tests::anything_skipped ? skipped_for_ctest : failed;
}
