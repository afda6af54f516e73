#include "checks/probes/modulefile.hpp"
#include "checks/probes/modules.hpp"
#include "checks/probes/probes.hpp"
#include "core/lists.hpp"
#include "tests/support/doctest.hpp"
#include "tests/support/sandbox.hpp"

namespace gpucheck::tests {

TEST_CASE("the distribution comes from os-release, or from Red Hat's older file") {
  Sandbox box;
  CHECK(checks::probe_host(box.system()).os.lacks(Gap::absent));
  box.write("etc/redhat-release", "CentOS release 6.10 (Final)\n");
  CHECK(checks::probe_host(box.system()).os->version == "6.10"_version);
  box.write("etc/os-release",
            "VERSION_ID=\"14.04\"\nID_LIKE='debian other'\nID=ubuntu\nPRETTY_NAME=\"Ubuntu 14.04.6 LTS\"\n");
  const OsRelease os = *checks::probe_host(box.system()).os;
  CHECK(os.id == "ubuntu");
  CHECK(os.like == Strings{"debian", "other"});
  CHECK(os.version->text() == "14.04");
  CHECK(os.name == "Ubuntu 14.04.6 LTS");
}

TEST_CASE("both spellings of the kernel module's banner") {
  Sandbox box;
  CHECK(checks::probe_kernel(box.system(), "", false).loaded.lacks(Gap::absent));
  box.write(
      "proc/driver/nvidia/version",
      "NVRM version: NVIDIA UNIX x86_64 Kernel Module  460.80  Fri May  7 06:55:54 UTC 2021\nGCC version: 9.3.0\n");
  CHECK(checks::probe_kernel(box.system(), "", false).loaded->version == "460.80"_version);
  CHECK_FALSE(checks::probe_kernel(box.system(), "", false).loaded->open);
  box.write("proc/driver/nvidia/version",
            "NVRM version: NVIDIA UNIX Open Kernel Module for x86_64  565.57.01  Release Build\n");
  CHECK(checks::probe_kernel(box.system(), "", false).loaded->version.text() == "565.57.01");
  CHECK(checks::probe_kernel(box.system(), "", false).loaded->open);
}

TEST_CASE("only NVIDIA's PCI functions are listed, and a card's audio is no GPU") {
  Sandbox box;
  for (const auto& [address, vendor, kind] : {std::array{"0000:00:02.0", "0x8086", "0x030000"},
                                              {"0001:3b:00.0", "0x10de", "0x030200"},
                                              {"0001:3b:00.1", "0x10de", "0x040300"}}) {
    const std::string folder = fmt::format("sys/bus/pci/devices/{}/", address);
    box.write(folder + "vendor", vendor);
    box.write(folder + "class", kind);
    box.write(folder + "device", "0x1381\n");
  }
  box.link("sys/bus/pci/devices/0001:3b:00.0/driver", "../../drivers/nouveau");
  const auto devices = *checks::probe_pci(box.system());
  REQUIRE(devices.size() == 2);
  CHECK(devices[0].is_gpu());
  CHECK(devices[0].device_id == 0x1381);
  CHECK(*devices[0].driver == "nouveau");
  CHECK_FALSE(devices[1].is_gpu());
}

TEST_CASE("no variable is recorded unless it bears on CUDA") {
  Sandbox box;
  box.variables["CUDA_API_TOKEN"] = "secret";
  box.variables["CUDA_VISIBLE_DEVICES"] = "";
  const Environment environment = checks::probe_environment(box.system(), {});
  CHECK_FALSE(environment.variable("CUDA_API_TOKEN"));
  CHECK(environment.variable("CUDA_VISIBLE_DEVICES") == "");
}

TEST_CASE("a toolkit's module is told from one that was only built with CUDA") {
  const std::pair<const char*, const char*> toolkits[] = {
      {"cuda/12.6.3", "12.6.3"},           {"nvidia-cuda/5.0", "5.0"},   {"CUDA/8.0.44-GCC-5.4.0-2.26", "8.0.44"},
      {"cuda11.8/toolkit/11.8.0", "11.8"}, {"cudatoolkit/11.5", "11.5"}, {"cuda-11.8.0-gcc-8.5.0-o55wffj", "11.8.0"},
      {"devel/cuda/12.2", "12.2"},         {"nvhpc/24.5", ""},           {"cuda", ""}};
  for (const auto& entry : toolkits) {
    CHECK_MESSAGE(checks::module_named(entry.first).toolkit, entry.first);
    CHECK_MESSAGE(checks::module_named(entry.first).cuda == Version::parse(entry.second), entry.first);
  }
  for (const char* name : {"cuDNN/8.9.2.26-CUDA-12.1.1", "openmpi/4.1.7-cuda12.4", "UCX-CUDA/1.18.0",
                           "cuda11.8/blas/11.8.0", "gromacs/2024/cuda/12.2", "barracuda/1.0"}) {
    CHECK_MESSAGE(!checks::module_named(name).toolkit, name);
  }
}

TEST_CASE("a modulefile's folders are followed through its variables, and never guessed") {
  const auto paths = [](const std::vector<ModuleFolder>& folders) { return mapped(folders, &ModuleFolder::path); };
  CHECK(
      paths(checks::folders_in_tcl("#%Module\nset v 12.2\nset root /opt/cuda-${v}\nprepend-path PATH $root/bin\n"
                                   "prepend-path --delim \":\" LD_LIBRARY_PATH {/opt/lib}\nprepend-path MANPATH /man\n"
                                   "prepend-path PATH $unknown/bin\nprepend-path PATH /x/[exec y]\nif {$a} {\n "
                                   "prepend-path PATH /maybe\n}\n")) == Strings{"/opt/cuda-12.2/bin", "/opt/lib"});
  CHECK(paths(checks::folders_in_lua(
            "local v = '12.2'\nlocal root = \"/opt/cuda-\" .. v\nprepend_path(\"PATH\", pathJoin(root, \"bin\"))\n"
            "prepend_path(\"PATH\", os.getenv(\"X\"))\nif a then\n prepend_path(\"PATH\", \"/maybe\")\nend\n"
            "append_path(\"LD_LIBRARY_PATH\", root .. \"/lib64\")\n")) ==
        Strings{"/opt/cuda-12.2/bin", "/opt/cuda-12.2/lib64"});
}

}  // namespace gpucheck::tests
