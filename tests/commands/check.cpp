#include <filesystem>

#include "core/layout.hpp"
#include "core/paths.hpp"
#include "platform/os/files.hpp"
#include "tests/support/doctest.hpp"
#include "tests/support/machines.hpp"
#include "tests/support/sandbox.hpp"
#include "tests/support/with_driver.hpp"

namespace gpucheck::tests {

TEST_CASE_FIXTURE(WithDriver,
                  "a working GPU passes every test, in text that fits the page, and nothing is left behind") {
  const Run run = shell("gpucheck --profile runtime --output report.json --output report.txt");
  CHECK(run.status == 0);
  CHECK(run.err == "");
  CHECK(run.out == read("report.txt"));
  for (const char* line :
       {"ok    gpu        Stand-in GPU", "ok    bandwidth", "ok    matmul", "ok    encoder", "\nPASS  "})
    CHECK_HAS(run.out, line);
  CHECK_FALSE(contains(run.out, "\x1b"));
  for (const std::string& line :
       split(run.out + shell("gpucheck --from report.json --verbose --profile ncsu-arc").out, '\n')) {
    CHECK_MESSAGE(line.size() <= page_width, line);
  }
  CHECK(platform::list_folder(path(".tmp")).empty());
  CHECK_FALSE(platform::exists(path("home")));
}

TEST_CASE_FIXTURE(WithDriver, "each test fails on one wrong bit") {
  CHECK(problems(check("STAND_IN_FLIP=fma_fp32")) == "fail matmul.result");
  for (const std::string kernel : {"code_segments", "place_segments", "write_segments"})
    CHECK(problems(check("STAND_IN_FLIP=" + kernel, "--only encoder")) == "fail encoder.bytes");
  CHECK_HAS(told(check("STAND_IN_FLIP=dct2d", "--only encoder")), "2 of 2 in mode dct2d");
  CHECK_HAS(told(check("STAND_IN_FLIP=cuMemcpyHtoDAsync_v2", "--only bandwidth")), "copied to the GPU");
  CHECK_HAS(told(check("STAND_IN_FLIP=cuMemcpyDtoHAsync_v2", "--only bandwidth")), "copied from the GPU");
  CHECK_HAS(told(check("STAND_IN_FLIP=cuMemcpyDtoDAsync_v2", "--only bandwidth")), "copied within the GPU");
}

TEST_CASE_FIXTURE(WithDriver, "a GPU that computes nothing and reports success fails") {
  CHECK(problems(check("STAND_IN_IDLE=1")) ==
        "fail encoder.bytes; fail matmul.result; fail tensor.result; fail sm.result");
}

TEST_CASE_FIXTURE(WithDriver, "a hang or a crash is a finding that names the call") {
  CHECK_HAS(told(check("STAND_IN_HANG=cuInit", "--timeout 1")), "cuInit did not finish in 1 s");
  CHECK_HAS(told(check("STAND_IN_CRASH=cuInit")), "cuInit crashed with signal 11");
  const Report report = check("STAND_IN_CRASH=cuLaunchKernel", "--skip bandwidth");
  CHECK(problems(report) ==
        "unknown encoder.bytes; fail matmul.result; unknown tensor.result; unknown sm.result; unknown sm.speed; "
        "unknown tensor.speed");
  CHECK_HAS(told(report), "cuLaunchKernel crashed");
}

TEST_CASE_FIXTURE(WithDriver, "a test that cannot run is not a pass") {
  const Report old_card = check("STAND_IN_CAPABILITY=13");
  CHECK(old_card.verdict == Verdict::incomplete);
  CHECK(finding("bandwidth.data", old_card).status == Status::pass);
  CHECK_HAS(told(old_card), "need compute capability 2.0");
  CHECK(check("STAND_IN_CUDA=6050", "--kernels native").verdict == Verdict::incomplete);
  CHECK(check("STAND_IN_FAIL=cuCtxCreate_v2 STAND_IN_ERROR=2").verdict == Verdict::incomplete);
}

TEST_CASE_FIXTURE(WithDriver, "several GPUs are joined by bus id, tested apart, and can be chosen") {
  variables["STAND_IN_GPUS"] = "3";
  const Report report = check("STAND_IN_IDLE=1 STAND_IN_FAULTY_GPU=2", "--only matmul --device 0,GPU-A2A2");
  for (const Gpu& gpu : report.facts.gpus) CHECK(*gpu.nvml->minor_number == gpu.cuda->index);
  CHECK(mapped(report.facts.gpus, &Gpu::selected) == std::vector{true, false, true});
  CHECK(finding("matmul.result", report).gpus == Strings{"0000:e0:00.0"});
  CHECK(problems(report) == "fail matmul.result");
  CHECK_HAS(shell("gpucheck --device 3").err, "--device 3: there is no such GPU");
}

TEST_CASE_FIXTURE(WithDriver, "what NVML says, and an NVML that hangs, reach the report") {
  CHECK(problems(check("STAND_IN_ECC_ERRORS=2", "--level env")) == "fail health.ecc");
  CHECK(problems(check("STAND_IN_COMPUTE_MODE=2", "--level env")) == "fail access.compute-mode");
  CHECK_HAS(told(check("STAND_IN_HANG=nvmlDeviceGetMinorNumber", "--level env --timeout 1")),
            "nvmlDeviceGetMinorNumber did not finish");
}

TEST_CASE_FIXTURE(WithDriver, "an NVML that crashes is no fault of a GPU") {
  variables.insert({{"STAND_IN_MEBIBYTES", "48"}, {"STAND_IN_GPUS", "2"}});
  const Report report =
      check("STAND_IN_CRASH=nvmlInit_v2", "--level full --duration 0.01 --only driver.nvml,bandwidth.data,burn.result");
  CHECK(problems(report) == "warn driver.nvml");
  CHECK(finding("burn.result", report).status == Status::pass);
}

TEST_CASE_FIXTURE(Sandbox, "a truncated libcuda is named, though loading it crashes") {
  const std::string library = platform::read_input(build_folder() + "/stand-in/libcuda.so.1", 1 << 28).value();
  variables["LD_LIBRARY_PATH"] = folder_of(write("cut/libcuda.so.1", library.substr(0, 5000)));
  CHECK_HAS(told(shell("gpucheck --only driver --format json").report()),
            path("cut/libcuda.so.1") + " is damaged or truncated");
}

TEST_CASE_FIXTURE(WithDriver, "--level full adds the memory test and a burn of all GPUs") {
  variables.insert({{"STAND_IN_MEBIBYTES", "48"}, {"STAND_IN_GPUS", "2"}});
  const Report report = check("STAND_IN_FLIP=fma_fp32 STAND_IN_FAULTY_MULTIPROCESSOR=1 STAND_IN_FAULTY_GPU=1",
                              "--level full --duration 0.2 --skip encoder,matmul,tensor,sm");
  CHECK(finding("memtest.result", report).gpus.size() == 2);
  CHECK(finding("burn.result", report).gpus == Strings{"0000:e0:00.0"});
  CHECK(problems(report) == "fail burn.result");
  CHECK_HAS(told(report), "GPU 0 (0000:e1:00.0, CUDA device 1).");
}

TEST_CASE_FIXTURE(WithDriver, "memtest and burn run alone, and fail on a wrong bit or a GPU that does nothing") {
  variables["STAND_IN_MEBIBYTES"] = "48";
  const Run burn = shell("gpucheck burn --duration 0.01m");
  CHECK(burn.status == 0);
  CHECK_HAS(burn.out, "123 W");
  CHECK_FALSE(contains(burn.out, "matmul"));
  CHECK_HAS(told(shell("STAND_IN_FLIP=sweep gpucheck memtest --format json").report()), "in bits 0x00000001");
  for (const char* command : {"memtest", "burn --duration 0.1"})
    CHECK(shell(fmt::format("STAND_IN_IDLE=1 gpucheck {}", command)).status == 1);
  CHECK(shell("STAND_IN_GPUS=0 gpucheck memtest").status == 1);
  CHECK(shell("gpucheck burn --duration soon").status == 2);
}

TEST_CASE_FIXTURE(WithDriver, "bandwidth runs alone, with no kernels if need be, and verifies every kind of copy") {
  const Run run = shell("STAND_IN_CAPABILITY=13 STAND_IN_IDLE=1 gpucheck bandwidth --sweep");
  CHECK(run.status == 0);
  for (const char* row : {"both ways", "down, pageable", "on the device", "4 KiB"}) CHECK_HAS(run.out, row);
  CHECK_HAS(told(shell("STAND_IN_FLIP=cuMemcpyDtoHAsync_v2 gpucheck bandwidth --format json").report()),
            "both ways at once");
}

TEST_CASE_FIXTURE(WithDriver, "copies between GPUs are verified in each direction, direct or not") {
  variables.insert({{"STAND_IN_GPUS", "3"}, {"STAND_IN_MEBIBYTES", "32"}});
  const std::string table = join(words(shell("gpucheck bandwidth").out), " ");
  for (const char* row : {"GB/s to 0 to 1 to 2 at once GPU 0 - ", "* Through the host"}) CHECK_HAS(table, row);
  const auto between = [&](const std::string& fault) {
    return check(fault, "--level full --only bandwidth --device 0,2 --timeout 3");
  };
  const Report spoiled = between("STAND_IN_FLIP=cuMemcpyPeerAsync STAND_IN_FAULTY_GPU=2");
  CHECK(problems(spoiled) == "fail bandwidth.peer-to-peer");
  CHECK_HAS(told(spoiled), "1 of 2097152 to GPU 0");
  CHECK_HAS(told(between("STAND_IN_HANG=cuMemcpyPeerAsync")), "Copies between GPUs hang");
  CHECK(finding("bandwidth.peer-to-peer", check("", "--level full --only bandwidth --device 1")).status ==
        Status::skip);
}

TEST_CASE_FIXTURE(WithDriver, "all GPUs also copy at once, and a fault that shows only then is found") {
  variables.insert({{"STAND_IN_GPUS", "3"}, {"STAND_IN_MEBIBYTES", "16"}});
  const auto between = [&](const std::string& fault) {
    return check(fault, "--level full --only bandwidth --timeout 3");
  };
  for (const char* order : {"", "STAND_IN_OVERTAKE=1"}) {
    const Report healthy = between(order);
    CHECK(problems(healthy) == "");
    for (const Gpu& gpu : healthy.facts.gpus) CHECK(gpu.tests.peers_at_once->gigabytes_per_second.lowest > 0);
  }
  const Report spoiled = between("STAND_IN_FLIP=concurrent_peer_copy STAND_IN_FAULTY_GPU=1");
  CHECK(problems(spoiled) == "fail bandwidth.peer-to-peer");
  CHECK_HAS(told(spoiled), "2 words arrived changed at GPUs 0 and 2");
  CHECK_HAS(told(between("STAND_IN_HANG=concurrent_peer_copy")), "hang when all run at once");
  const Report skipped = check("", "--level full --only bandwidth --skip bandwidth.peer-to-peer");
  CHECK(skipped.facts.gpus[0].tests.peers.lacks(Gap::not_collected));
}

TEST_CASE_FIXTURE(WithDriver, "peer access that cannot be enabled is recorded, and the copy is still verified") {
  variables.insert({{"STAND_IN_GPUS", "2"}, {"STAND_IN_MEBIBYTES", "16"}});
  const Report report =
      shell("STAND_IN_FAIL=cuCtxEnablePeerAccess STAND_IN_ERROR=205 gpucheck bandwidth --format json").report();
  CHECK(problems(report) == "warn bandwidth.peer-to-peer.access");
  CHECK_HAS(told(report), "cuCtxEnablePeerAccess returned error 205");
  CHECK_FALSE(report.facts.gpus[0].tests.peers->front().direct);
  CHECK(finding("bandwidth.peer-to-peer", report).status == Status::pass);
}

TEST_CASE_FIXTURE(WithDriver, "NVML tells where the links lead") {
  variables["STAND_IN_GPUS"] = "2";
  const auto first_gpu = [&](const std::string& settings) {
    return *check(settings, "--level env").facts.gpus[0].nvml;
  };
  const NvmlDevice bridged = first_gpu("STAND_IN_NVLINKS=4");
  CHECK(bridged.active_nvlinks.is(4));
  CHECK(bridged.chip_to_chip.is(false));
  REQUIRE(bridged.nvlinks->size() == 1);
  CHECK(bridged.nvlinks->front().bus_id == "0000:e1:00.0");
  CHECK(bridged.nvlinks->front().nvml_version == 5);
  const NvmlDevice switched = first_gpu("STAND_IN_NVLINKS=18 STAND_IN_NVSWITCH=1 STAND_IN_C2C=1");
  CHECK(switched.nvlinks->at(0).leads_to == NvLinkEnd::nvswitch);
  CHECK(switched.nvlinks->at(0).count == 18);
  CHECK(switched.chip_to_chip.is(true));
  CHECK(first_gpu("").active_nvlinks.is(0));
}

TEST_CASE_FIXTURE(WithDriver, "a load that lasts is hidden work, and one left by a run that has just ended is not") {
  CHECK(problems(check("STAND_IN_LOADED_READINGS=1000000", "--level env")) == "warn health.other-users");
  CHECK(problems(check("STAND_IN_LOADED_READINGS=1", "--level env")) == "");
}

TEST_CASE_FIXTURE(WithDriver, "a floor for the peer rate runs the copies that it needs") {
  variables.insert({{"STAND_IN_GPUS", "2"}, {"STAND_IN_MEBIBYTES", "16"}});
  write("fast.yaml", "performance: {peer_to_peer: 1000 TB/s}");
  const Run run = shell("gpucheck --profile fast.yaml --level full --only profile --format json");
  CHECK(finding("profile.performance.peer_to_peer", run.report()).status == Status::fail);
}

TEST_CASE_FIXTURE(WithDriver, "device-query and status show each GPU, and launch nothing") {
  variables.insert({{"STAND_IN_GPUS", "2"}, {"STAND_IN_CRASH", "cuCtxCreate_v2"}});
  const Run query = shell("gpucheck device-query --device 1");
  CHECK(query.status == 0);
  CHECK_HAS(join(words(query.out), " "), "GPU 1 Stand-in GPU bus id 0000:e1:00.0 compute capability 8.6 (Ampere)");
  CHECK_HAS(join(words(query.out), " "), "CUDA cores 256");
  CHECK_HAS(shell("gpucheck status").out, "Free: 0 of 2 GPUs, and 2 not known");
  CHECK(shell("STAND_IN_GPUS=0 gpucheck device-query").status == 1);
}

TEST_CASE_FIXTURE(WithDriver, "--level env launches nothing") {
  CHECK(check("STAND_IN_CRASH=cuCtxCreate_v2", "--level env").verdict == Verdict::pass);
}

TEST_CASE_FIXTURE(WithDriver, "--from gives the same report without this machine, its profiles or its defaults") {
  write("lab.yaml", "extends: runtime\ngpu: {count: 2}\nseverity: {env.path: fail}");
  const Run original = shell("gpucheck --profile lab.yaml --level env --format json --output saved.json");
  CHECK(original.status == 1);
  std::filesystem::remove(path("lab.yaml"));
  variables["STAND_IN_CRASH"] = "cuInit";
  variables["GPUCHECK_PROFILE"] = "inf5063";
  CHECK(shell("gpucheck --from saved.json --format json").out == original.out);
  CHECK(shell("gpucheck --from saved.json --profile runtime").status == 0);
  CHECK(shell("gpucheck --from saved.json --profile runtime --level quick").status == 3);
  CHECK(shell("gpucheck --level env --format json").report().profile->name == "inf5063");
}

TEST_CASE_FIXTURE(WithDriver, "an interrupt ends the children and removes temporary files") {
  const Run run = shell(
      "STAND_IN_HANG=cuInit STAND_IN_HANG_FILE=$PWD/hung gpucheck --output r.json & wait_until '[ -e hung ]'; kill $!; "
      "wait $!");
  CHECK(run.status == 143);
  CHECK(platform::list_folder(path(".tmp")).empty());
  CHECK(platform::glob_in(path(), ".gpucheck*").empty());
  CHECK(processes_left().empty());
}

TEST_CASE_FIXTURE(Sandbox, "bad usage and bad files exit 2 with their cause, and print no report") {
  write("bad.yaml", "gpu:\n  cout: 1\n");
  write("cut.json", "{\"schema\": 1,\n\"facts\": {");
  write("future.json", R"({"schema": 2})");
  write("other.json", "[1]");
  write("lab.json", R"({"name": "lab"})");
  write("shape.json", R"({"schema": 1, "facts": {"gpus": [{"selected": "yes"}]}})");
  write("deep.json", std::string(100000, '['));
  const std::pair<const char*, const char*> cases[] = {
      {"--profile bad.yaml", "bad.yaml:2: unknown key 'gpu.cout'"},
      {"profile validate bad.yaml", "bad.yaml:2: "},
      {"profile show inf5036", "the nearest is 'inf5063'"},
      {"--profile gone.yaml", "gone.yaml: No such file"},
      {"--profile ''", "empty"},
      {"--level deep", "use env, quick or full"},
      {"--only 'nothing.*'", "selects no check"},
      {"--skip '*'", "leave no check"},
      {"--output report.pdf", "report.pdf: the ending names no format"},
      {"--output gone/r.json", "gone/r.json: No such file"},
      {"--timeout 0", "--timeout"},
      {"profile lst", "list, show"},
      {"--profile ./lab.json --output lab.json", "the output is the profile"},
      {"--device first", "--device first"},
      {"--frobnicate", "--frobnicate"},
      {"chekc", "the nearest is 'check'"},
      {"--from cut.json", "cut.json: the JSON is not valid at line 2"},
      {"--from future.json", "reads schema 1"},
      {"--from other.json", "not a gpucheck report"},
      {"--from shape.json", "/facts/gpus/0/selected should be true or false"},
      {"--from deep.json", "nested more than"}};
  for (const auto& [arguments, message] : cases) {
    const Run run = shell(fmt::format("gpucheck {}", arguments));
    CHECK_HAS(run.err, message);
    CHECK(run.status == 2);
    CHECK(run.out == "");
  }
}

TEST_CASE_FIXTURE(Sandbox, "profiles can be listed, shown and validated") {
  write("home/.config/gpucheck/profiles/mine.yaml", "description: My lab\nextends: inf5063");
  CHECK_HAS(shell("gpucheck profile list").out, "My lab");
  CHECK_HAS(shell("gpucheck profile list").out, "uci-hpc");
  CHECK_HAS(shell("gpucheck profile show mine").out, "compute_capability: 5.0");
  CHECK(shell("gpucheck profile show mine >shown.yaml && gpucheck profile validate shown.yaml runtime").status == 0);
}

}  // namespace gpucheck::tests
