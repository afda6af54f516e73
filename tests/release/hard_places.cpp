// The release binary on machines that are old, bare or broken.
#include <unistd.h>

#include "platform/os/files.hpp"
#include "tests/support/doctest.hpp"
#include "tests/support/machines.hpp"
#include "tests/support/sandbox.hpp"

namespace gpucheck::tests {
namespace {

const std::string old_system = GPUCHECK_SOURCE_DIR "/.cache/release/x86_64-conda-linux-gnu/sysroot";

/// With copies of the program and the stand-in that any user can read.
struct WithRelease : Sandbox {
  WithRelease() {
    use_system_tools();
    REQUIRE(shell(fmt::format("mkdir bin && cp -r {0}/gpucheck {0}/stand-in/* bin && chmod -R a+rX .",
                              shell_word(build_folder())))
                .status == 0);
    variables["LD_LIBRARY_PATH"] = path("bin");
  }

  /// Runs the main job with `launcher` before it, and requires that every GPU test passes.
  Report passing_job(const std::string& launcher) const {
    const Run run = shell(launcher + " bin/gpucheck " + job);
    Report report = run.report();
    CHECK_MESSAGE(run.status == 0, told(report), run.err);
    CHECK(finding("encoder.bytes", report).status == Status::pass);
    return report;
  }

  [[nodiscard]] bool can_mount() const { return shell("unshare --mount mount -t tmpfs none .tmp").status == 0; }

  const std::string job = "--profile runtime --format json";
};

}  // namespace

TEST_CASE_FIXTURE(WithRelease, "it passes the main job under glibc 2.17 and the system calls of Linux 3.13") {
  const std::string old_kernel = shell_word(own_folder() + "/old_kernel");
  passing_job(old_kernel);
  const std::string loader = fmt::format("{0} {1}/lib64/ld-linux-x86-64.so.2 --library-path {1}/lib64:$PWD/bin",
                                         old_kernel, shell_word(old_system));
  CHECK(*passing_job(loader).facts.host.glibc == "2.17"_version);
  const Run student = shell(fmt::format(
      "{0} bin/gpucheck init p --profile inf5063 && {0} bin/gpucheck preflight p --no-compile --profile inf5063",
      loader));
  CHECK_MESSAGE(student.status == 0, student.out, student.err);
}

TEST_CASE_FIXTURE(WithRelease, "it passes in a root folder with nothing but glibc 2.17, not even /proc") {
  SKIP_UNLESS(can_mount(), "needs root, for a mount namespace");
  shell(fmt::format("mkdir dev && cp -a {}/lib64/. lib64", shell_word(old_system)));
  const Report report =
      passing_job(R"(unshare --mount sh -c 'mount --rbind /dev dev && LD_LIBRARY_PATH=/bin exec chroot . "$@"' -)");
  CHECK(*report.facts.host.glibc == "2.17"_version);
}

TEST_CASE_FIXTURE(WithRelease, "it needs no environment, and no libstdc++ that works") {
  CHECK(shell("env -i bin/gpucheck --format json").report().facts.environment.variables.empty());
  for (const char* name : {"libstdc++.so.6", "libgcc_s.so.1", "libyaml-cpp.so.0.7", "libfmt.so.10"})
    write(fmt::format("bin/{}", name), "broken");
  passing_job("env -i LD_LIBRARY_PATH=$PWD/bin");
}

TEST_CASE_FIXTURE(WithRelease, "it passes for a user with no name and no home") {
  SKIP_UNLESS(geteuid() == 0 && system().which("setpriv"), "needs root, to become another user");
  CHECK(passing_job("setpriv --reuid 54321 --regid 54321 --clear-groups env -u HOME -u TMPDIR").facts.host.user->id ==
        54321);
}

TEST_CASE_FIXTURE(WithRelease, "encode finishes where a user may start only a few threads") {
  SKIP_UNLESS(geteuid() == 0 && system().which("setpriv"), "needs root, to become another user");
  // These are enough batches for all twelve readers. No other test counts against this user's limit.
  write("clip.yuv", std::string(size_t{6} * 14'336, 'x'));
  const std::string command = "bin/gpucheck encode --threads 12 -w 2 -h 2 -o - clip.yuv";
  const std::string user = "setpriv --reuid 54399 --regid 54399 --clear-groups ";
  const Run run = shell(user + "prlimit --nproc=10 " + command);
  CHECK_MESSAGE(run.status == 0, run.err);
  CHECK_HAS(run.err, "ulimit -u");
  CHECK((run.out == shell(command + " --mode cpu").out));
}

TEST_CASE_FIXTURE(WithRelease, "a read-only or full /tmp stops no GPU test, and is named as what stops nvcc") {
  SKIP_UNLESS(can_mount(), "needs root, for a mount namespace");
  toolkit("cuda", "12.2"_version);
  // The sandbox may lie in /tmp, so it is mounted at /mnt too.
  variables.insert_or_assign("LD_LIBRARY_PATH", "/mnt/bin");
  variables.erase("TMPDIR");
  const std::pair<const char*, const char*> states[] = {
      {"mount -t tmpfs -o ro none /tmp", "/tmp: Read-only file system"},
      {"mount -t tmpfs -o size=64k none /tmp; cat /dev/zero >/tmp/all 2>&-", "/tmp is full"}};
  for (const auto& [mount, cause] : states) {
    const std::string launcher = fmt::format(
        R"(unshare --mount sh -c 'mount --bind . /mnt; cd /mnt; {}; PATH=/mnt/cuda/bin exec "$@"' -)", mount);
    passing_job(launcher);
    CHECK_HAS(
        finding("env.temporary-folder", shell(launcher + " bin/gpucheck --level env --format json").report()).detail,
        cause);
  }
}

TEST_CASE_FIXTURE(WithRelease, "with a closed or full stdout it says so, and still saves the report") {
  for (const char* redirection : {">&-", "<&- >&-", ">/dev/full"}) {
    const Run run =
        shell(fmt::format("rm -f r.json; gpucheck --profile runtime --level env --output r.json {}", redirection));
    CHECK(run.status == 2);
    CHECK_HAS(run.err, "gpucheck: stdout: ");
    CHECK(shell("cat r.json").report().verdict == Verdict::pass);
  }
  passing_job("exec <&- 2>&-;");
  CHECK(platform::list_folder(path(".tmp")).empty());
}

TEST_CASE_FIXTURE(WithRelease, "twenty copies at once do not disturb each other") {
  const Run run =
      shell("for n in {1..20}; do { gpucheck --profile runtime --output same.json >/dev/null; echo $?; } & done; wait");
  CHECK(words(run.out) == Strings(20, "0"));
  CHECK(shell("cat same.json").report().verdict == Verdict::pass);
  CHECK(platform::list_folder(path(".tmp")).empty());
  CHECK(platform::glob_in(path(), ".gpucheck*").empty());
}

}  // namespace gpucheck::tests
