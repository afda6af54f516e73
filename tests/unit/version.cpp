#include "core/version.hpp"

#include "tests/support/doctest.hpp"

namespace gpucheck::tests {

TEST_CASE("versions compare by number, never as floats or text") {
  CHECK("12.10"_version > "12.9"_version);
  CHECK("12.1"_version != "12.10"_version);
  CHECK("535.104.05"_version == "535.104.5"_version);
  CHECK("5"_version == "5.0"_version);
}

TEST_CASE("a version keeps its spelling") {
  CHECK("535.104.05"_version.text() == "535.104.05");
  CHECK("22.04.3"_version.first(2).text() == "22.04");
}

TEST_CASE("a bound compares only the parts that it has") {
  CHECK(std::is_eq("12.4.131"_version.against("12.4"_version)));
  CHECK(std::is_gt("12.10"_version.against("12.1"_version)));
  CHECK(std::is_lt("12"_version.against("12.1"_version)));
}

TEST_CASE("only digits and dots are a version") {
  for (const char* text : {"", ".", "1.", ".1", "1..2", "v1", "1.x", "-1", "1.-2", "1 ", "99999999999"}) {
    CHECK_MESSAGE(!Version::parse(text), text);
  }
  CHECK(Version::parse_start("8.0.44-GCC-5.4.0") == "8.0.44"_version);
  CHECK(Version::parse_start("12.2.") == "12.2"_version);
  CHECK_FALSE(Version::parse_start("gcc-5"));
}

TEST_CASE("CUDA's own encodings") {
  CHECK(Version::from_cuda_number(6050) == "6.5"_version);
  CHECK(Version::from_cuda_number(12100) == "12.10"_version);
  CHECK(capability_of_architecture(121) == "12.1"_version);
  CHECK(architecture_number("10.0"_version) == 100);
}

}  // namespace gpucheck::tests
