// What becomes of the user's files, and how files are read as people really save them.
#include "platform/os/files.hpp"

#include <sys/xattr.h>

#include "core/json/json.hpp"
#include "core/lists.hpp"
#include "tests/support/cluster.hpp"
#include "tests/support/doctest.hpp"
#include "tests/support/machines.hpp"
#include "tests/support/sandbox.hpp"

namespace gpucheck::tests {
namespace {

struct WithReportFile : Sandbox {
  WithReportFile() {
    use_system_tools();
    write("saved.json", write_json(report_of(cluster_node(1, 1)), Layout::indented));
  }

  [[nodiscard]] Run judge_by(const std::string& profile) const {
    write("lab.yaml", profile);
    return shell("gpucheck --from saved.json --profile lab.yaml");
  }

  const std::string save = "gpucheck --from saved.json >/dev/null --output ";
};

}  // namespace

TEST_CASE_FIXTURE(Sandbox, "after KILL, no draft, temporary folder or child is left") {
  toolkit("cuda", "12.2"_version);
  script("cuda/bin/nvcc",
         fmt::format("[ $1 = --version ] && exec echo 'release 12.2, V0'\nsleep 1; : >{}; sleep 300; exit 1",
                     path("started")));
  variables["PATH"] += ":" + path("cuda/bin");
  CHECK(shell("gpucheck --profile build-host --output r.json & wait_until '[ -e started ]'; kill -KILL $!; wait $!; "
              "echo $?; wait_until '[ -z \"$(ls .tmp)\" ]'")
            .out == "137\n");
  CHECK(platform::glob_in(path(), ".gpucheck*").empty());
  // The janitor works on after gpucheck has gone.
  for (int tries = 0; tries < 200 && has(processes_left(), "sleep"); ++tries) shell("sleep 0.05");
  CHECK_FALSE(has(processes_left(), "sleep"));
}

TEST_CASE_FIXTURE(WithReportFile, "a file that is replaced keeps its other names and its mode") {
  REQUIRE(shell("head -c 999999 /dev/zero >r.json; chmod 640 r.json; ln r.json other.json").status == 0);
  CHECK(shell(save + "r.json; stat -c %a:%h r.json").out == "640:2\n");
  CHECK(shell("cat other.json").report().verdict == Verdict::pass);
}

TEST_CASE_FIXTURE(WithReportFile, "a file that is replaced keeps its own access list, and takes none from its folder") {
  // The kernel's form of user::rw-, user:1234:rw-, group::---, mask::rw- and other::---.
  const std::vector<uint32_t> list{2, 0x60001, ~0U, 0x60002, 1234, 0x4, ~0U, 0x60010, ~0U, 0x20, ~0U};
  const auto set_list = [&](const std::string& name, const char* kind) {
    return setxattr(path(name).c_str(), kind, list.data(), 4 * list.size(), 0) == 0;
  };
  const auto has_list = [&](const std::string& name) {
    return getxattr(path(name).c_str(), "system.posix_acl_access", nullptr, 0) > 0;
  };
  write("lab/private.json");
  const auto inode = platform::file_status(write("shared.json"))->st_ino;
  SKIP_UNLESS(set_list("lab", "system.posix_acl_default") && set_list("shared.json", "system.posix_acl_access"),
              "needs a file system with access lists");
  REQUIRE(shell(save + "lab/private.json --output shared.json").status == 0);
  CHECK_FALSE(has_list("lab/private.json"));
  CHECK(has_list("shared.json"));
  CHECK(platform::file_status(path("shared.json"))->st_ino != inode);
}

TEST_CASE_FIXTURE(WithReportFile, "root leaves a user's files the user's") {
  SKIP_UNLESS(shell("mkdir home && touch home/.bashrc r.json && chown -R 54321:54322 home r.json").status == 0,
              "needs root");
  toolkit("home/cuda-12.2", "12.2"_version);
  for (const char* shell_name : {"bash", "fish"})
    CHECK(
        shell(fmt::format("PATH=$HOME/cuda-12.2/bin:$PATH gpucheck env 12.2 --write --shell {}", shell_name)).status ==
        0);
  CHECK(shell(save + "r.json; find r.json home/.bashrc* home/.config -printf '%U:%G\\n' | sort -u").out ==
        "54321:54322\n");
  CHECK_HAS(read("home/.bashrc") + read("r.json"), "cuda-12.2");
}

TEST_CASE_FIXTURE(WithReportFile, "a file that is mounted into place is written, even in a read-only folder") {
  SKIP_UNLESS(shell("unshare --mount mount -t tmpfs none .tmp").status == 0, "needs root, for a mount namespace");
  write("inside/r.json");
  for (const char* first : {":", "mount --bind -o ro inside inside"}) {
    write("outside.json", std::string(999'999, 'x'));
    const Run run = shell(fmt::format(
        "unshare --mount sh -c '{}; mount --bind outside.json inside/r.json && {}inside/r.json'", first, save));
    CHECK_MESSAGE(run.status == 0, run.err);
    CHECK(shell("cat outside.json").report().verdict == Verdict::pass);
    CHECK(platform::list_folder(path("inside")) == Strings{"r.json"});
  }
}

TEST_CASE_FIXTURE(WithReportFile, "a file that is mounted into a read-only container is written") {
  SKIP_UNLESS(shell("unshare --mount mount -t tmpfs none .tmp").status == 0, "needs root, for a mount namespace");
  write("inside/r.json");
  write("outside.json");
  const auto save_with_read_only = [&](const std::string& folders) {
    return shell(
        fmt::format("unshare --mount sh -c 'mount --bind -o ro inside inside; mount --bind outside.json inside/r.json; "
                    "for f in {}; do mount --rbind $f $f; mount -o remount,bind,ro $f; done; unset TMPDIR; "
                    "{}inside/r.json'",
                    folders, save));
  };
  CHECK_HAS(save_with_read_only("/tmp /dev/shm").err, "set TMPDIR");
  CHECK(save_with_read_only("/tmp").status == 0);
  CHECK(shell("cat outside.json").report().verdict == Verdict::pass);
}

TEST_CASE_FIXTURE(WithReportFile, "a report is read as UTF-16 or below a login banner, and one in text is named") {
  const std::string judge = " >r.json; gpucheck --from r.json --format json";
  const std::string clean = shell("cat saved.json" + judge).out;
  for (const char* saved : {"iconv -t UTF-16 saved.json", "iconv -t UTF-16BE saved.json",
                            "(printf '{sudo} password: '; tr -d '\\n' <saved.json; echo Closed)",
                            "(echo 'Welcome {all}'; cat saved.json; printf '\\nConnection closed.\\n')",
                            "(echo Welcome; cat saved.json) | sed 's/$/\\r/' | iconv -t UTF-16"})
    CHECK(shell(saved + judge).out == clean);
  CHECK_HAS(shell("gpucheck --from saved.json" + judge).err, "it is not JSON; only a report in JSON");
  CHECK_HAS(shell("sed 's/^/0: /' saved.json" + judge).err, "a label before it");
  CHECK_HAS(shell(":" + judge).err, "the file is empty");
  CHECK_HAS(shell("(echo Welcome; head -2 saved.json; echo ?)" + judge).err, "line 4");
  CHECK(shell("(cat saved.json; echo; cat saved.json)" + judge).status == 2);
}

TEST_CASE_FIXTURE(WithReportFile, "a list that can never fail is refused") {
  for (const char* profile : {R"(toolkit: {version: [">=13", "<14"]})", R"(driver.version: [">535", "<=535"])",
                              R"(gpu: {count: ["<=1", ">=2"]})", R"(gpu: {memory: [">=8 GB", "<16 GB"]})",
                              R"(libraries: {cudnn: [">=9", "<10"]})", R"(gpu: {name: [A100, "*"]})"})
    CHECK_HAS(judge_by(profile).err, "can never fail");
  for (const char* profile : {R"(toolkit: {version: ["<13", ">=14"]})", R"(toolkit: {version: ["<13", ">13"]})",
                              R"(gpu: {count: ["<1", ">1"]})"})
    CHECK(judge_by(profile).status == 1);
  // A report that was saved with such a list still opens.
  write("old.json", write_json(report_of(cluster_node(1, 1), R"(toolkit: {version: [">=13", "<14"]})")));
  CHECK(shell("gpucheck --from old.json").status == 0);
}

TEST_CASE_FIXTURE(WithReportFile, "curly quotes are read as straight ones, and a lone CR as the end of a line") {
  const Run straight = judge_by("gpu:\n  name: \"*H100*\"\ntoolkit:\n  version: '>=13, <14'\n");
  CHECK(straight.status == 0);
  CHECK(judge_by("gpu:\n  “name”: “*H100*”\ntoolkit:\n  version: ‘>=13, <14’\n").out == straight.out);
  CHECK(judge_by("gpu:\r  name: [\"*H100*\"]\rtoolkit:\r  version: ['>=13, <14']\r").out == straight.out);
  CHECK(judge_by("gpu: {name: [“*H100*”]}\ntoolkit: {version: “>=13, <14”}").out == straight.out);
  for (const char* name : {"„*H100*“", "‚*H100*‘", "“*H100*“", "«*H100*»", "＂*H100*＂"})
    CHECK(judge_by(fmt::format("gpu:\n  name: {}", name)).status == 0);
  CHECK(judge_by("name: ‘24 lab").status == 0);
  CHECK_HAS(judge_by("gpu:\n  name: “*H100*").err, "lab.yaml:2: a curly quote is not closed");
  CHECK(judge_by("gpu:\n  name: “*A100*”, “*H100*”").status == 2);
  for (const char* sentence :
       {"“Big” is the students’ lab", "“Room 3: lab #2”", "Rooms “A”, “B”", "\"Rooms: “A”, “B”\""})
    CHECK(judge_by(fmt::format("description: {}", sentence)).status == 0);
}

TEST_CASE_FIXTURE(Sandbox, "a saved report opens whatever curly quotes its profile has") {
  for (const char* name : {"“*H100*", "“*A100*”, “*H100*”"}) {
    Report report = report_of(cluster_node(1, 1));
    report.profile = ProfileMatch{"lab", false, fmt::format("schema: 1\ngpu:\n  name: {}\n", name)};
    write("saved.json", write_json(report));
    CHECK(shell("gpucheck --from saved.json").status == 1);
  }
}

TEST_CASE_FIXTURE(Sandbox, "preflight does not write its report over what it checks") {
  write("lab/main.cu", "int main() {}");
  write("lab/CMakeLists.txt", "project(lab)");
  for (const char* path : {"lab", "lab/CMakeLists.txt", "--each ."}) {
    const Run run = shell(fmt::format("gpucheck preflight --no-compile {} --output lab/CMakeLists.txt", path));
    CHECK_HAS(run.err, "build file");
    CHECK(read("lab/CMakeLists.txt") == "project(lab)");
  }
}

TEST_CASE_FIXTURE(WithReportFile, "an empty name never stands for this machine or a default") {
  for (const char* command :
       {"--from ''", "preflight . --profile ''", "env --profile ''", "env ''", "setup ''", "init p --profile ''",
        "explain 1 --from ''", "health --fleet ''", "profile capture --from ''", "python ''",
        "fleet report . --nodes ''", "fleet run --via ssh --output out --nodes ''",
        "fleet run --via kubernetes --output out --selector ''"}) {
    const Run run = shell(fmt::format("gpucheck {}", command));
    CHECK_HAS(run.err, "the value is empty");
    CHECK(run.status == 2);
  }
}

TEST_CASE_FIXTURE(WithReportFile,
                  "no character that steers a terminal or the direction of text is printed, in any format") {
  const std::string override = {'\xe2', '\x80', '\xae'};
  const std::string control = "\xc2\x9b";
  Facts facts = cluster_node(1, 1);
  facts.gpus[0].cuda->name = "H100" + override + "SSAP" + control;
  write("nodes/n1.json", write_json(report_of(facts)));
  for (const char* command :
       {"--from nodes/n1.json", "--from nodes/n1.json --format json", "--from nodes/n1.json --format markdown",
        "fleet report nodes --format csv", "profile capture --from nodes/n1.json", "diff saved.json nodes/n1.json"}) {
    const Run run = shell(fmt::format("gpucheck {}", command));
    CHECK_HAS(run.out, "u202e");
    CHECK_FALSE(contains(run.out, override));
    CHECK_FALSE(contains(run.out, control));
  }
  CHECK(shell("cat nodes/n1.json").report().facts.gpus[0].cuda->name == facts.gpus[0].cuda->name);
}

TEST_CASE_FIXTURE(WithReportFile, "a folder's name reaches a pipe as it is, and cannot steer a terminal") {
  SKIP_UNLESS(system().which("script"), "needs script, for a terminal");
  toolkit("cuda\x1b[2J", "12.2"_version);
  for (const std::string command : {"gpucheck env ./cuda* --shell bash", "gpucheck modulefile ./cuda*"}) {
    CHECK_HAS(shell(command).out, "\x1b");
    const std::string shown = shell(fmt::format("script -qc '{}' /dev/null", command)).out;
    CHECK_HAS(shown, "\\x1b");
    CHECK_FALSE(contains(shown, "\x1b[2J"));
  }
}

TEST_CASE_FIXTURE(Sandbox, "--redact also covers waivers, and the hosts in a command's output") {
  Report report = report_of(cluster_node(1, 1));
  report.waivers = {{.check = "health.ecc", .gpu = "1650099887766", .reason = "Ticket 7 of the Smith lab"},
                    {.check = "health.xid", .reason = "ECC"}};
  report.facts.command = CommandRun{
      .program = "python",
      .exit_status = 1,
      .messages = {"rack4-n2:1234:1299 [0] NCCL WARN socketStartConnect: Connect to 10.1.2.3<4567> failed",
                   "NCCL WARN Connection closed by remote peer rack4-n3.example.org<50260>, fd00:12::7",
                   "4u8g-n3:7:7 [0] NCCL WARN Cuda failure", "srun: error: secretnode: task 0: worker-10.9.8.7 failed",
                   "srun: error: secretnode[6-7,9],secretbox: tasks 0-3: CUDA error: out of memory",
                   "nvidia-cudnn-cu12 9.1.0.70 met an uncorrected ECC error"}};
  write("saved.json", write_json(report));
  const std::string redacted = shell("gpucheck --from saved.json --redact --format json").out;
  for (const char* kept : {"9.1.0.70", "uncorrected ECC"}) CHECK_HAS(redacted, kept);
  for (const char* secret :
       {"1650099887766", "Smith", "rack4", "4u8g", "secretnode", "secretbox", "10.9.8.7", "10.1.2.3", "fd00:12"})
    CHECK_MESSAGE(!contains(redacted, secret), secret);
  CHECK_HAS(redacted, "NCCL WARN socketStartConnect: Connect to");
}

}  // namespace gpucheck::tests
