// `fleet run`, with a script in the place of ssh.
#include "core/json/json.hpp"
#include "platform/os/files.hpp"
#include "tests/support/doctest.hpp"
#include "tests/support/sandbox.hpp"

namespace gpucheck::tests {
namespace {

struct WithLocalNodes : Sandbox {
  WithLocalNodes() {
    use_stand_in_driver();
    use_system_tools();
    variables["PATH"] = path("bin") + ":" + variables["PATH"];
    reach_nodes_with(R"(exec sh -c "$command")");
  }

  void reach_nodes_with(const std::string& body) const { script("bin/ssh", "for command; do :; done\n" + body); }

  static std::string fleet_run(const std::string& options) {
    return fmt::format("gpucheck fleet run --via ssh --output out --program {} {}", shell_word(program_under_test()),
                       options);
  }
};

}  // namespace

TEST_CASE_FIXTURE(WithLocalNodes, "each node is run with its own profile from the fleet file") {
  write("one.yaml", "gpu: {count: 1}");
  write("two.yaml", "gpu: {count: 2}");
  write("f.yaml",
        "nodes: {a: one.yaml, 'b[1-2]': two.yaml}\nwaivers:\n- {check: profile.gpu.count, node: b2, reason: on order}");
  const std::string command = fleet_run("--fleet f.yaml --only gpu.query,profile.gpu.count");
  const Run run = shell(command);
  CHECK_HAS(run.out, "2 of 3 nodes passed (1 with waivers); 1 failed.");
  CHECK(read_json<Report>(read("out/a.json"))->profile->name == "one");
  CHECK(read_json<Report>(read("out/b1.json"))->profile->name == "two");
  CHECK_HAS(shell(command + " --only-failed").err, "not running 2 nodes");
  CHECK_HAS(shell(fleet_run("")).err, "--nodes is required");
  CHECK_HAS(shell(fleet_run("--nodes a --image debian")).err, "are for --via kubernetes");
}

TEST_CASE_FIXTURE(WithLocalNodes, "a node of another CPU is sent the program for it, or says which is missing") {
  const std::string other = program_cpu() == "x86_64" ? "aarch64" : "x86_64";
  script("bin/uname", "echo " + other);
  REQUIRE(shell(fmt::format("mkdir -p usr/bin && cp {} usr/bin", shell_word(program_under_test()))).status == 0);
  const std::string command = "usr/bin/gpucheck fleet run --via ssh --output out --nodes a --only gpu.query";
  CHECK_HAS(join(words(shell(command).out), " "), "its CPU is " + other + "; save the release");
  for (const std::string folder : {"usr/lib/gpucheck", "usr/bin"}) {
    script(folder + "/gpucheck-" + other,
           fmt::format("echo {} >{}\nexec {} \"$@\"", folder, path("sent"), program_under_test()));
    CHECK(shell(command).status == 0);
    CHECK(read("sent") == folder + "\n");
  }
  // Under qemu the tests are root only in name, and there is no other user to give a file to.
  if (shell("chmod 1777 usr/bin && chmod 644 usr/bin/gpucheck-* && chown 54321 usr/bin/gpucheck-*").status == 0)
    CHECK_HAS(join(words(shell(command).out), " "), "every user could replace it");
}

TEST_CASE_FIXTURE(WithLocalNodes, "what the tool says on stderr never ends up in a report") {
  reach_nodes_with(
      R"(sh -c "$command" | while IFS= read -r line; do printf '%s\n' "$line"; echo 'debug1: window' >&2; done)");
  const Run run = shell(fleet_run("--nodes a --only gpu.query"));
  CHECK_MESSAGE(run.status == 0, run.out);
  CHECK_FALSE(contains(read("out/a.json"), "debug1"));
}

TEST_CASE_FIXTURE(WithLocalNodes, "TERM leaves nothing on a node, whenever and however often it comes") {
  // The job has a process group of its own, as under a scheduler.
  reach_nodes_with(R"(exec 3<&0; setsid sh -c "$command" <&3 & echo $! >job; wait)");
  SUBCASE("while the script arrives") { script("bin/cat", ": >reached; exec sleep 100"); }
  SUBCASE("while the login shell starts") { write("home/.bash_profile", ": >reached; sleep 100"); }
  SUBCASE("while the check runs, and then KILL") {
    write("home/.bash_profile", "PATH=" + shell_word(toolkit("cuda", "12.2"_version) + "/bin:" + variables["PATH"]));
    script("cuda/bin/nvcc", "case $* in *.cu*) trap '' TERM; : >" + path("reached") +
                                "; sleep 9;; esac; echo 'Cuda compilation tools, release 12.2, V0'");
  }
  const Run run = shell(fleet_run("--nodes a & ") +
                        "wait_until '[ -e reached ]'; for n in 1 2 3; do kill -TERM -- -$(<job); done; wait_until '[ "
                        "-z \"$(ls -A .tmp)\" ]'; kill -KILL -- -$(<job); wait $!");
  CHECK(run.status == 1);
  CHECK(platform::list_folder(path(".tmp")).empty());
}

}  // namespace gpucheck::tests
