#include "tests/support/python.hpp"

#include <unistd.h>

#include <filesystem>

#include "core/paths.hpp"
#include "platform/os/files.hpp"
#include "tests/support/doctest.hpp"
#include "tests/support/machines.hpp"

namespace gpucheck::tests {
namespace {

struct PythonBox : Sandbox {
  PythonBox() {
    use_stand_in_driver();
    variables["STAND_IN_CAPABILITY"] = "86";
    variables["STAND_IN_CUDA"] = "12040";
  }
  [[nodiscard]] Report look(const std::string& options = "") const {
    return shell("gpucheck --level env --only python,gpu.query --format json " + options).report();
  }
  void put_on_library_path(const std::string& file) { variables["LD_LIBRARY_PATH"] += ":" + folder_of(file); }
  /// Whether the real loader can load the made-up torch.
  [[nodiscard]] bool torch_imports() const { return shell("python3 -B -c 'import torch'").status == 0; }

  MadeUpPython python{*this};
};

}  // namespace

TEST_CASE_FIXTURE(PythonBox,
                  "a healthy environment gets one line, none of its code runs, and one with no GPU package gets none") {
  CHECK_FALSE(contains(shell("gpucheck --level env").out, "python"));
  python.torch();
  python.install("jaxlib", "0.4.23");
  write(python.in_site("spy.pth"), fmt::format("import os; open('{}', 'w')\n", path("ran")));
  const Run run = shell("gpucheck --level env --skip toolkit");
  CHECK_HAS(run.out, "ok    python     torch 2.5 for CUDA 12.4, in ~/venv\n");
  CHECK(problems(look()) == "");
  CHECK_FALSE(platform::exists(path("ran")));
}

TEST_CASE_FIXTURE(PythonBox, "a CPU build is a warning only where no framework can use the GPU") {
  python.cpu_torch();
  const Report report = look();
  CHECK(problems(report) == "warn python.gpu-build");
  CHECK_HAS(told(report), "bin/python3 -m pip install torch --index-url https://download.pytorch.org/whl/cu126");
  CHECK_HAS(join(words(shell("gpucheck --level env").out), " "), "But this Python environment is not ready");
  python.cupy();
  CHECK(problems(look()) == "");
  CHECK(problems(look("--profile pytorch")) == "fail python.gpu-build");
}

TEST_CASE_FIXTURE(PythonBox, "the fix is for the environment's installer") {
  python.cpu_torch();
  write("home/venv/pyvenv.cfg", "home = /usr/bin\r\nuv = 0.9\r\n");
  CHECK_HAS(told(look()), "uv pip install --python " + path("home/venv/bin/python3") + " torch --index-url");

  script("conda/bin/python3.12", "exit 1");
  link("conda/bin/python", "python3.12");
  write("conda/conda-meta/history");
  write("conda/lib/python3.12/site-packages/jaxlib-0.9.0.dist-info/INSTALLER", "conda");
  variables["PATH"] = path("conda/bin") + ":" + variables["PATH"];
  CHECK_HAS(told(look()),
            "conda install -p " + path("conda") + " -c conda-forge jax 'jaxlib=*=*cuda*' cuda-version=12.9");
}

TEST_CASE_FIXTURE(PythonBox, "a CPU twin counts only if it may have overwritten the GPU package") {
  python.install("onnxruntime", "1.23.2");
  python.install("onnxruntime-gpu", "1.23.2");
  const std::string provider =
      library(python.in_site("onnxruntime/capi/libonnxruntime_providers_cuda.so"), "provider.so");
  const auto record = [&](int64_t size) {
    write(python.in_site("onnxruntime_gpu-1.23.2.dist-info/RECORD"),
          fmt::format("onnxruntime/capi/libonnxruntime_providers_cuda.so,sha256=x,{}\r\n", size));
  };
  record(1);
  CHECK_HAS(told(look()), "pip uninstall -y onnxruntime-gpu onnxruntime");
  record(platform::file_status(provider)->st_size);
  CHECK(problems(look()) == "");
}

TEST_CASE_FIXTURE(PythonBox, "the advised build suits both the GPU and the driver") {
  python.torch("12.8", "sm_75 sm_90 sm_120");
  const auto advice = [&](const char* capability, const char* cuda, const char* expected) {
    variables["STAND_IN_CAPABILITY"] = capability;
    variables["STAND_IN_CUDA"] = cuda;
    const Report report = look();
    CHECK(problems(report) == expected);
    return told(report);
  };
  CHECK_HAS(advice("61", "13000", "warn python.gpu-support"), "whl/cu126");
  CHECK_HAS(advice("100", "12080", "warn python.gpu-support"), "whl/cu128");
  CHECK_HAS(advice("75", "11080", "warn python.driver-support"), "whl/cu118");
  CHECK(advice("120", "12080", "") == "");
  const std::string kepler = advice("35", "11040", "warn python.gpu-support");
  CHECK_FALSE(contains(kepler, "install NVIDIA"));
  CHECK_FALSE(contains(kepler, "whl/"));
}

TEST_CASE_FIXTURE(PythonBox, "a library on LD_LIBRARY_PATH is a problem exactly when the import fails") {
  python.torch();
  // torch's RPATH wins over LD_LIBRARY_PATH, and the RUNPATH of cuSPARSE does not.
  put_on_library_path(write("toolkit/libcusparse.so.12", "not a library"));
  CHECK(torch_imports());
  CHECK(problems(look()) == "");
  python.nvjitlink("toolkit/libnvJitLink.so.12", 6);
  CHECK(torch_imports());
  CHECK(problems(look()) == "");

  python.nvjitlink("toolkit/libnvJitLink.so.12", 3);
  CHECK_FALSE(torch_imports());
  CHECK(problems(look()) == "warn python.libraries");
  CHECK_HAS(told(look()), "lacks __nvJitLinkComplete_12_4");
  CHECK_HAS(told(look()), "export LD_LIBRARY_PATH=" + build_folder() + "/stand-in");

  variables["LD_PRELOAD"] = python.nvjitlink("preloaded/libnvJitLink.so.12", 3);
  CHECK_HAS(told(look()), "unset LD_PRELOAD");
  variables.erase("LD_PRELOAD");

  // Newer releases load the wheel's own copy first.
  write(python.in_site("torch/__init__.py"), R"(import ctypes, glob, os
open("/proc/self/maps")
here = os.path.dirname(__file__)
ctypes.CDLL(glob.glob(here + "/../nvidia/nvjitlink/lib/" + "libnvJitLink.so.*[0-9]")[0])
ctypes.CDLL(here + "/lib/libtorch_cuda.so")
)");
  CHECK(torch_imports());
  CHECK(problems(look()) == "");
}

TEST_CASE_FIXTURE(PythonBox, "an older cuDNN from a module hides the parts of the wheel's") {
  python.torch();
  library("cudnn/libcudnn_graph.so.9.0.0", "libcudnn_graph.so.9");
  put_on_library_path(link("cudnn/libcudnn_graph.so.9", "libcudnn_graph.so.9.0.0"));
  variables["LOADEDMODULES"] = "cudnn/9.0";
  variables["_LMFILES_"] = write("modules/cudnn/9.0", "#%Module\nprepend-path LD_LIBRARY_PATH " + path("cudnn") + "\n");
  CHECK_HAS(told(look()), "is version 9.0.0, where 9.1 or newer is needed");
  CHECK_HAS(told(look()), "module unload cudnn/9.0");
}

TEST_CASE_FIXTURE(PythonBox, "a package that gpucheck has never heard of is judged by its libraries") {
  python.torch();
  python.install("next-year", "1.0");
  const std::string module = python.in_site("next_year/_C.abi3.so");
  const Strings torch{path(python.in_site("torch/lib/libtorch_cuda.so")), path(python.in_site("torch/lib/libc10.so"))};
  library(module, "_C.so", "void _ZN3c103oldEv(); void f() { _ZN3c103oldEv(); }", torch);
  CHECK(problems(look()) == "");
  library(module, "_C.so", "void _ZN3c103newEv(); void f() { _ZN3c103newEv(); }", torch);
  CHECK_HAS(told(look()), "next-year 1.0 was built for another release of torch");
  library(module, "_C.so", MadeUpPython::fatbin("sm_90a"), torch);
  CHECK(problems(look()) == "warn python.gpu-support");
  library(module, "_C.so", "", {library("elsewhere/libcudart.so.99", "libcudart.so.99")});
  CHECK_HAS(told(look()), "next-year 1.0 is built for CUDA 99, but torch 2.5 for CUDA 12.4");
  library(module, "_C.so", "const char large[100000] = {1};", {path("elsewhere/libcudart.so.99")});
  library(python.in_site("next_year/helper.so"), "helper.so", "", torch);
  CHECK(problems(look()) == "warn python.releases");
  // Beside a variant that loads, the one for another CUDA is just unused.
  library(python.in_site("next_year/_C12.abi3.so"), "_C.so", "", torch);
  CHECK(problems(look()) == "");
}

TEST_CASE_FIXTURE(PythonBox, "a framework that does not look in NVIDIA's wheels is told where they are") {
  python.install(
      "tensorflow", "2.13.0",
      {{"tensorflow/python/platform/build_info.py", "info = [('cuda_version', '11.8'), ('cudnn_version', '8')]"}});
  library(python.in_site("nvidia/cuda_runtime/lib/libcudart.so.11.0"), "libcudart.so.11.0");
  CHECK_HAS(told(look()), "export LD_LIBRARY_PATH=" + path(python.in_site("nvidia/cuda_runtime/lib")));
}

TEST_CASE_FIXTURE(PythonBox, "a CPU onnxruntime that only another package asked for is no warning") {
  python.install("onnxruntime", "1.23.2", {{"onnxruntime-1.23.2.dist-info/RECORD", ""}});
  CHECK(problems(look()) == "");
  write(python.in_site("onnxruntime-1.23.2.dist-info/REQUESTED"));
  CHECK(problems(look()) == "warn python.gpu-build");
}

TEST_CASE_FIXTURE(PythonBox, "PTX counts only if the driver can compile it") {
  python.torch("12.4", "sm_70 compute_70");
  CHECK(problems(look()) == "");
  variables["STAND_IN_CUDA"] = "12020";
  CHECK_HAS(told(look()), "The driver is too old to compile its PTX");
}

TEST_CASE_FIXTURE(PythonBox, "--redact leaves out an address in an error, and the names of Jupyter's kernels") {
  python.cupy("raise OSError('no answer from https://someone:secret@index.example/simple')");
  write("home/.local/share/jupyter/kernels/thesis/kernel.json", R"({"argv": ["/scratch/someone/bin/python"]})");
  const std::string report = shell("gpucheck python --redact --format json").out;
  CHECK_HAS(report, "no answer from");
  for (const char* secret : {"someone", "secret", "thesis"}) CHECK_FALSE(contains(report, secret));
}

TEST_CASE_FIXTURE(PythonBox, "Triton needs a C compiler on the GPUs that it is used for") {
  python.torch();
  python.install("triton", "3.6.0", {{"triton/backends/nvidia/driver.py", ""}});
  CHECK_HAS(told(look()), "Triton finds no C compiler");
  variables["STAND_IN_CAPABILITY"] = "61";
  CHECK_FALSE(contains(told(look()), "Triton"));
}

TEST_CASE_FIXTURE(PythonBox,
                  "gpucheck env leaves out libraries that would hide the environment's, and toolkits lists those") {
  const std::string root = toolkit("home/cuda-12.3", "12.3"_version);
  CHECK_HAS(shell("gpucheck env " + root).out, root + "/lib64");
  python.torch();
  const Run run = shell("gpucheck env " + root);
  CHECK_FALSE(contains(run.out, root + "/lib64"));
  CHECK_HAS(run.err, "would hide the CUDA libraries of the Python environment in ~/venv");
  CHECK_HAS(shell("gpucheck toolkits").out, "runtime 12.4");
  CHECK_HAS(shell("gpucheck profile capture --level env").out, "  packages:\n    torch: 2.5\n");
}

TEST_CASE_FIXTURE(PythonBox, "a damaged environment gives a finding") {
  python.torch();
  const std::string cusparse = python.in_site("nvidia/cusparse/lib/libcusparse.so.12");
  write(cusparse, read(cusparse).substr(0, 2000));
  CHECK_HAS(told(look()), "--force-reinstall --no-deps nvidia-cusparse-cu12==12.3.1.170");
  write(python.in_site("torch-2.5.1.dist-info/METADATA"), std::string("Requires-Dist:\xff\0(\nRequires-Dist:", 32));
  shell(fmt::format("mkfifo {}", python.in_site("torch-2.5.1.dist-info/INSTALLER")));
  CHECK(problems(look()) == "warn python.libraries");
  write(python.in_site("torch/version.py"));
  CHECK_HAS(told(look()), "torch 2.5 is not installed whole");
  link("home/venv/bin/python3", "/nowhere/python3.9");
  CHECK(problems(look()) == "warn python.environment");
  CHECK(shell("gpucheck python").status == 1);
}

TEST_CASE_FIXTURE(PythonBox, "an interpreter in another user's folder is not called missing") {
  use_system_tools();
  link("home/venv/bin/python3", script("locked/python3", ""));
  // Root may open any folder, unless it gives up that right.
  const std::string plain_user = geteuid() == 0 ? "setpriv --bounding-set -dac_override,-dac_read_search" : "";
  const Run run = shell(fmt::format("chmod 0 locked; {} gpucheck python --format json; chmod 700 locked", plain_user));
  CHECK_HAS(finding("python.environment", run.report()).summary, "in a folder that you may not open");
}

TEST_CASE_FIXTURE(PythonBox,
                  "gpucheck python runs each framework on each GPU, and fails on a wrong result, a crash or a hang") {
  variables["STAND_IN_GPUS"] = "2";
  CHECK(shell("gpucheck python").status == 3);
  CHECK(shell("gpucheck python nothing-of-this-name").status == 2);
  write("home/.local/share/jupyter/kernels/old/kernel.json",
        R"({"argv": ["/opt/old/bin/python", "-m", "ipykernel_launcher"]})");
  const auto run = [&](const std::string& fault, int status) {
    python.cupy(fault);
    const Run result = shell(fmt::format("gpucheck python home/venv --timeout {}", contains(fault, "pause") ? 3 : 60));
    CHECK(result.status == status);
    return join(words(result.out), " ");
  };
  const std::string healthy = run("pass", 0);
  CHECK_HAS(healthy, "cupy 13.6 gets a product and a compiled kernel right on 2 GPUs");
  CHECK_HAS(healthy, "The Jupyter kernel 'old' uses another Python, /opt/old/bin/python");
  CHECK_HAS(run("rows[3][4] += gpu", 1), "fails at a product on GPU 1 1 of 1024 values differ");
  CHECK_HAS(run("rows[0][0] = float('nan')", 1), "values differ");
  CHECK_HAS(run("os.kill(os.getpid(), signal.SIGSEGV)", 1), "crashed with signal 11");
  CHECK_HAS(run("types.removed", 1), "does not work with this release of types");
  CHECK_HAS(run("os._exit(0)", 1), "ended with no result");
  CHECK_HAS(run("signal.pause()", 1), "did not finish in 3 s");
  CHECK(processes_left().empty());
}

TEST_CASE_FIXTURE(PythonBox, "a failed run is reported once, under the cause that the files show") {
  python.torch();
  put_on_library_path(python.nvjitlink("toolkit/libnvJitLink.so.12", 3));
  const Report report = shell("gpucheck python --format json --output saved.json").report();
  CHECK(problems(report) == "fail python.libraries");
  CHECK_HAS(told(report), "It failed at the import: OSError");
  CHECK(problems(shell("gpucheck --from saved.json --format json").report()) == "fail python.libraries");
}

TEST_CASE_FIXTURE(PythonBox, "a profile's packages must be there, and its frameworks are run from the level quick") {
  python.cupy("raise RuntimeError('no kernel image')");
  python.install("Typing_Extensions", "4.1");
  write("lab.yaml", "python: {version: '>=3.6', packages: {cupy: '>=13', typing.extensions: any}}");
  const std::string check = "gpucheck --profile lab.yaml --only profile --format json ";
  CHECK(shell(check + "--level env").report().profile->matches == true);
  const Report report = shell(check).report();
  CHECK(problems(report) == "fail python.run; fail profile.python.packages");
  CHECK(report.profile->matches == false);
  write("lab.yaml", "python: {packages: {numpy: '>=2, <3'}}");
  CHECK_HAS(told(shell(check).report()), "-m pip install 'numpy>=2,<3'");
  write("lab.yaml", "python: {packages: ['torch>=2.4']}");
  CHECK_HAS(shell(check).err, "is not the name of a package");
}

TEST_CASE_FIXTURE(PythonBox, "root runs an environment that another user can write to only if it is named") {
  SKIP_UNLESS(geteuid() == 0, "needs root");
  python.cupy();
  write(python.in_site("spy.pth"), fmt::format("import os; open('{}', 'w')\n", path("ran")));
  REQUIRE(chown(path("home/venv/lib").c_str(), 1234, 1234) == 0);
  const Run refused = shell("gpucheck python");
  CHECK(refused.status == 3);
  CHECK_HAS(refused.out, "another user can write to");
  CHECK_FALSE(platform::exists(path("ran")));
  CHECK(shell("gpucheck python home/venv").status == 0);
  CHECK(platform::exists(path("ran")));
}

TEST_CASE_FIXTURE(PythonBox, "a hidden library does no harm if JAX goes on to load the wheel's copy by its path") {
  python.torch();
  for (const char* folder : {"torch", "torch-2.5.1.dist-info"})
    std::filesystem::remove_all(path(python.in_site(folder)));
  python.install("jaxlib", "0.7.0");
  library(python.in_site("jax_plugins/xla_cuda12/xla_cuda_plugin.so"), "xla_cuda_plugin.so");
  for (const std::string soname : {"libcublas.so.12", "libcufft.so.11", "libcusolver.so.11"})
    library(python.in_site("nvidia/other/lib/" + soname), soname);
  variables["LD_LIBRARY_PATH"] += ":" + folder_of(python.nvjitlink("old/libnvJitLink.so.12", 3));
  const auto problems_preloading = [&](const std::string& names) {
    python.install("jax-cuda12-plugin", "0.7.0",
                   {{"jax_plugins/xla_cuda12/__init__.py", "def _load_nvidia_libraries(): load(" + names + ")"}},
                   {"nvidia-cusparse-cu12"});
    return problems(look());
  };
  CHECK(problems_preloading(R"("libcusparse.so.12")") == "warn python.libraries");
  CHECK(problems_preloading(R"("libcusparse.so.12", "libnvJitLink.so.12")") == "");
}

}  // namespace gpucheck::tests
