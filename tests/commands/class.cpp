// `preflight --each`, archives and SARIF. Nothing is compiled here.
#include <filesystem>

#include "core/json/document.hpp"
#include "platform/os/files.hpp"
#include "tests/support/doctest.hpp"
#include "tests/support/sandbox.hpp"

namespace gpucheck::tests {
namespace {

struct WithClass : Sandbox {
  WithClass() {
    use_system_tools();
    write("work/good/main.cu", "int main() {}\n");
    write("work/bad/main.cu", "\n__global__ void k() { __syncwarp(); }\n");
    std::filesystem::create_directory(path("class"));
  }

  Run each(const std::string& options) const {
    return shell("gpucheck preflight --profile inf5063 --no-compile --each " + options);
  }
};

}  // namespace

TEST_CASE_FIXTURE(WithClass, "each entry of a folder is its own hand-in, and one that is bad stops no other") {
  SKIP_UNLESS(system().which("zip"), "needs zip");
  REQUIRE(
      shell(
          "cd work; cp -r good ../class/a; zip -qr ../class/b.zip bad; tar czf ../class/c.tar.gz good; cp bad/main.cu "
          "../class/d.cu; "
          "mkdir ../class/{empty,e}; zip -qr ../class/e/upload.zip good; head -c 99 ../class/b.zip >../class/cut.zip; "
          "zip -qrP secret ../class/locked.zip good; cp -r good '../class/=<b>'")
          .status == 0);
  const Run run = each("class --format csv --output t.html --output t.json --feedback notes");
  CHECK(run.status == 1);
  for (const char* row :
       {"\n'=<b>,pass,read,", "\na,pass,read,0,0,", "\nb.zip,fail,read,1,0,\"b.zip/bad/main.cu:2: __syncwarp",
        "\nc.tar.gz,pass", "\ncut.zip,refused", "\nd.cu,fail", "\ne,pass", "\nempty,refused",
        "main.cu: it is locked with a password"})
    CHECK_HAS(run.out, row);
  CHECK_FALSE(contains(read("t.html"), "=<b>"));
  CHECK(JsonDocument(read("t.json"), 99).root().member("hand_ins")->list_size() == 9);
  CHECK_HAS(read("notes/b.txt"), "Fix: ");
  CHECK_HAS(read("notes/empty.txt"), "It could not be checked.");
  CHECK(platform::list_folder(path(".tmp")).empty());

  REQUIRE(shell("zip -qr all.zip class").status == 0);
  CHECK(each("all.zip --format csv").out == each("class --format csv").out);
  CHECK(each("class/a class/c.tar.gz").out.ends_with("2 of 2 hand-ins passed.\n"));
  CHECK(shell("gpucheck preflight class/b.zip --profile inf5063 --no-compile").status == 1);
}

TEST_CASE_FIXTURE(WithClass, "a path or link that leads out, or too much data, is refused for that hand-in alone") {
  REQUIRE(shell("cd work; tar cf ../class/good.tar good; tar cPf ../class/up.tar --transform 's,^,../,' good; "
                "ln -s ../.. good/out; tar cf ../class/link.tar good; rm good/out; truncate -s 2G good/data; tar cSzf "
                "../class/large.tgz good")
              .status == 0);
  const std::string table = each("class --format csv").out;
  for (const char* row :
       {"good.tar,pass", "up.tar: ../good/: the path leads out", "link.tar: good/out: the link leads out",
        "large.tgz: good/data: it unpacks to more than the limit of 1"})
    CHECK_HAS(table, row);

  write("site/a/main.cu", "int main() {}\n");
  link("site/b/main.cu", "../a/main.cu");
  CHECK_HAS(each("site --format csv").out,
            "b,incomplete,read,0,0,Not verified: what cannot be read: b/main.cu (a link out of the hand-in)");
  link("site/b/main.cu", "/usr/include/stdio.h");
  REQUIRE(shell("tar cf site.tar site").status == 0);
  CHECK(each("site.tar").out.ends_with("1 of 2 hand-ins passed; 1 refused.\n"));
}

TEST_CASE_FIXTURE(WithClass, "a bad entry in a class's archive counts against its own student alone") {
  SKIP_UNLESS(system().which("zip"), "needs zip");
  REQUIRE(shell("mkdir site; for s in a long locked over; do cp -r work/good site/$s; done; "
                "zip -qr site.zip site/a; zip -qrP secret site.zip site/locked; tar cf site.tar site/a; "
                "tar rf site.tar --transform \"s,main,$(printf %0300d 0),\" site/long; "
                "tar rPf site.tar --transform s,work/bad,site/over/../a, work/bad/main.cu")
              .status == 0);
  CHECK(each("site.zip").out.ends_with("1 of 2 hand-ins passed; 1 refused.\n"));
  const std::string table = each("site.tar --format csv").out;
  for (const char* row : {"\na,pass", "\nlong,refused", "\nover,refused"}) CHECK_HAS(table, row);

  write("site/a/Makefile", "app:\n\tnvcc -arch=sm_50 main.cu\n");
  REQUIRE(shell("cd site; zip -qr ../one.zip a; mkdir ../class/loose; cp ../one.zip a/main.cu ../class/loose").status ==
          0);
  CHECK_HAS(each("one.zip --format csv").out, "\na,pass");
  CHECK_HAS(each("class --format csv").out, "\nloose,incomplete");
}

TEST_CASE_FIXTURE(WithClass, "one project is not taken apart as if its files were a class") {
  write("work/good/Makefile", "app:\n\tnvcc -arch=sm_50 main.cu\n");
  REQUIRE(shell("tar cf lab.tar -C work/good Makefile main.cu").status == 0);
  for (const char* path : {"work/good", "lab.tar"}) {
    const Run run = each(path);
    CHECK_HAS(join(words(run.err), " "), "leave out --each");
    CHECK(run.status == 2);
  }
  REQUIRE(shell("cp work/good/main.cu class/a.cu; echo 'echo graded' >class/grade.sh").status == 0);
  CHECK_HAS(each("class --format csv").out, "\na.cu,pass");
}

TEST_CASE_FIXTURE(WithClass, "SARIF puts each finding at its line") {
  const std::string sarif =
      shell(
          "cd work; mv bad 'my lab'; gpucheck preflight . --exclude good --profile inf5063 --no-compile --format sarif")
          .out;
  const JsonDocument document(sarif, 99);
  const JsonValue result = document.root().member("runs")->item(0).member("results")->item(0);
  CHECK(result.member("ruleId")->as_string() == "preflight.cuda");
  CHECK(result.member("level")->as_string() == "error");
  const JsonValue place = *result.member("locations")->item(0).member("physicalLocation");
  CHECK(place.member("artifactLocation")->member("uri")->as_string() == "my%20lab/main.cu");
  CHECK(place.member("region")->member("startLine")->as_int() == 2);
}

TEST_CASE_FIXTURE(WithClass, "a profile's name beside a file of that name points to the file") {
  write("course.yaml", "schema: 1");
  CHECK_HAS(join(words(shell("gpucheck preflight work --profile course").err), " "), "to use it, write course.yaml");
}

}  // namespace gpucheck::tests
