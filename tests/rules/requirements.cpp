#include "tests/support/doctest.hpp"
#include "tests/support/machines.hpp"

namespace gpucheck::tests {
namespace {

struct KeyCase {
  const char* key;
  const char* met;
  const char* unmet;
};

constexpr KeyCase key_cases[] = {{"os.id", "[debian, Ubuntu]", "centos"},
                                 {"os.version", "22.04", "22.10"},
                                 {"os.arch", "amd64", "arm64"},
                                 {"os.glibc", "'>=2.17'", "'<2.20'"},
                                 {"cpu.cores", "'>=8'", "24"},
                                 {"driver.version", "535", "'>=550'"},
                                 {"toolkit.version", "12", "12.20"},
                                 {"toolkit.root", "/usr/local/cuda*", "/opt/*"},
                                 {"toolkit.architectures", "[sm_50, 9.0]", "[sm_35, 9.0]"},
                                 {"host_compiler.name", "GCC", "clang"},
                                 {"host_compiler.version", "11", "'<=4.8'"},
                                 {"gpu.count", "1", "'>1'"},
                                 {"gpu.name", "'*rtx 30*'", "'*GTX 750*'"},
                                 {"gpu.compute_capability", "8", "8.0"},
                                 {"gpu.multiprocessors", "68", "4"},
                                 {"gpu.cuda_cores", "8704", "512"},
                                 {"gpu.memory", "10 GB", "'>=11 GB'"},
                                 {"gpu.ecc", "false", "true"},
                                 {"gpu.nvlinks", "0", "'>=4'"},
                                 {"environment.path", "/usr/bin/", "[/usr/bin, /opt/bin]"},
                                 {"environment.ld_library_path", "/opt/lib", "/lib"},
                                 {"modules", "gcc", "gcc/9"},
                                 {"tools", "cuda-gdb", "[cuda-gdb, nsight]"},
                                 {"opencl.platform", "NVIDIA*", "Intel*"},
                                 {"opencl.devices", "1", "2"},
                                 {"scheduler.type", "slurm", "sge"},
                                 {"scheduler.queue", "gpu*", "short"},
                                 {"performance.host_to_device", "24 GB/s", "25 GB/s"},
                                 {"performance.device_to_host", "'>=25000 MB/s'", "26 GB/s"},
                                 {"performance.device_to_device", "0.6 TB/s", "0.7 TB/s"},
                                 {"performance.matmul", "17 TFLOP/s", "19000 GFLOPS"}};

Facts machine_in_a_job() {
  Facts facts = healthy_machine();
  facts.host.job = seen(Job{Scheduler::slurm, "1", seen<std::string>("gpu-long"), seen(6), seen(1)});
  facts.environment.ld_library_path = {{"/opt/lib", "/opt/lib"}};
  facts.environment.loaded_modules = {{"gcc/11.4"}};
  facts.opencl = seen(std::vector<OpenClPlatform>{{"NVIDIA CUDA", {"RTX 3080"}}});
  facts.environment.tools = {{"cuda-gdb", seen<std::string>("/usr/bin/cuda-gdb")}, {"nsight", Missing{Gap::absent}}};
  return facts;
}

}  // namespace

TEST_CASE("each key can be met, can be missed, and is unknown with no facts") {
  for (const KeyCase& test : key_cases) {
    const std::string id = fmt::format("profile.{}", test.key);
    INFO(id);
    const Report met = judged(machine_in_a_job(), fmt::format("{}: {}", test.key, test.met), {});
    CHECK(finding(id, met).status == Status::pass);
    CHECK(met.profile->matches == true);
    const Report unmet = judged(machine_in_a_job(), fmt::format("{}: {}", test.key, test.unmet), {});
    CHECK(problems(unmet) == "fail " + id);
    CHECK(unmet.profile->matches == false);
    CHECK((finding(id, unmet).expected && finding(id, unmet).found));
    const Report blind = judged(Facts(), fmt::format("{}: {}", test.key, test.met), {});
    CHECK(finding(id, blind).status != Status::pass);
    CHECK(blind.profile->matches != true);
  }
}

TEST_CASE("memory allows for what the driver and ECC keep, and for no more") {
  const auto takes = [](const std::string& stated, uint64_t mebibytes, const Version& capability, int ecc = 0) {
    Facts facts = healthy_machine();
    CudaDevice& device = *facts.gpus[0].cuda;
    device.memory_bytes = mebibytes << 20;
    device.compute_capability = capability;
    device.attributes["ecc"] = ecc;
    return finding("profile.gpu.memory", facts, "gpu.memory: '" + stated + "'").status == Status::pass;
  };
  CHECK(takes("1 GB", 1023, "5.0"_version));
  CHECK(takes("6 GB", 5375, "2.0"_version, 1));
  CHECK(takes(">=16 GB", 14930, "7.5"_version, 1));
  CHECK(takes("80 GB", 81079, "9.0"_version, 1));
  CHECK(takes("<=80 GB", 81079, "9.0"_version, 1));
  CHECK_FALSE(takes(">=12 GB", 11178, "6.1"_version));
  CHECK_FALSE(takes(">=48 GB", 40338, "8.0"_version, 1));
  CHECK_FALSE(takes(">8 GB", 8110, "6.1"_version));
  CHECK_FALSE(takes("1 GB", 2048, "5.0"_version));
}

TEST_CASE("cores per GPU are advice, and the scheduler's keys apply only in a job") {
  CHECK(problems(judged(machine_in_a_job(), "scheduler.cores_per_gpu: 6")) == "");
  const Report report = judged(machine_in_a_job(), "scheduler.cores_per_gpu: 4");
  CHECK(problems(report) == "warn profile.scheduler.cores_per_gpu");
  CHECK(report.profile->matches == true);
  CHECK(problems(judged(healthy_machine(), "scheduler: {type: sge, queue: gpu, cores_per_gpu: 6}")) == "");
}

TEST_CASE("a library must be installed, loadable, linkable and of the version") {
  Facts facts = healthy_machine();
  CHECK(problems(judged(facts, "libraries: [glut]")) == "unknown profile.libraries.glut");
  DevelopmentLibrary& glut = facts.libraries["glut"];
  CHECK(finding("profile.libraries.glut", facts, "libraries: [glut]").found == "none");
  glut.runtime = {"libglut.so.3", {library_file("/usr/lib/libglut.so.3", Route::system_folder, "3.8.0")}};
  CHECK_HAS(told(judged(facts, "libraries: [libglut]")), "sudo ln -sf libglut.so.3 /usr/lib/libglut.so");
  glut.link = seen<std::string>("/usr/lib/libglut.so");
  CHECK(problems(judged(facts, "libraries: {glut: '>=3.8'}")) == "");
  CHECK(problems(judged(facts, "libraries: {glut: 4}")) == "fail profile.libraries.glut");
  glut.runtime.files[0].route = Route::none;
  CHECK_HAS(told(judged(facts, "libraries: [glut]")), "LD_LIBRARY_PATH=/usr/lib");
}

TEST_CASE("build-host needs a toolkit that works, and runtime a GPU that does") {
  Facts facts = healthy_machine();
  SUBCASE("with no GPU") {
    break_cuda(facts, 100);
    CHECK(problems(judged(facts, "extends: build-host", {})) == "");
    CHECK(judged(facts, "extends: runtime").profile->matches == false);
  }
  SUBCASE("with no nvcc") {
    facts.toolkit = {.nvcc = Missing{Gap::absent}};
    CHECK(problems(judged(facts, "extends: runtime", {})) == "");
    CHECK(problems(judged(facts, "extends: build-host")) == "warn toolkit.nvcc; fail profile.toolkit.required");
  }
  SUBCASE("with an nvcc that cannot build") {
    facts.build->run.exit_code = 1;
    CHECK(judged(facts, "extends: build-host", {}).profile->matches == false);
  }
}

}  // namespace gpucheck::tests
