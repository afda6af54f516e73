#include "tests/support/doctest.hpp"
#include "tests/support/machines.hpp"
#include "tests/support/sandbox.hpp"

namespace gpucheck::tests {

TEST_CASE_FIXTURE(Sandbox, "the machine's own nvcc builds and links the test program") {
  const platform::System host{.variables = platform::current_variables()};
  SKIP_UNLESS(host.which("nvcc"), "needs nvcc on PATH");
  variables["PATH"] += ":" + *host.variable("PATH");
  const std::string check = "gpucheck --profile build-host --only 'toolkit,compile' --format json";
  const Report report = shell(check).report();
  CHECK(problems(report) == "");
  CHECK(finding("compile.build", report).status == Status::pass);

  write("broken/cmath", "#error this pair does not work\n");
  const Report broken = shell("CPLUS_INCLUDE_PATH=$PWD/broken " + check).report();
  CHECK(problems(broken) == "fail compile.build");
  CHECK_HAS(told(broken), "this pair does not work");
}

}  // namespace gpucheck::tests
