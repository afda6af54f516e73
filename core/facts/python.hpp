#pragma once

#include <map>

#include "core/facts/libraries.hpp"
#include "core/gpu_code.hpp"

namespace gpucheck::inline core {

enum class Installer { pip, uv, conda };
constexpr auto names(Installer /*unused*/) {
  using enum Installer;
  return name_table<Installer>({{pip, "pip"}, {uv, "uv"}, {conda, "conda"}});
}

enum class LinkFaultKind { missing, damaged, lacks_symbol, too_old };
constexpr auto names(LinkFaultKind /*unused*/) {
  using enum LinkFaultKind;
  return name_table<LinkFaultKind>(
      {{missing, "missing"}, {damaged, "damaged"}, {lacks_symbol, "lacks_symbol"}, {too_old, "too_old"}});
}

/// A library that a package needs, and that the dynamic loader cannot give it in working order.
struct LinkFault {
  LinkFaultKind kind = LinkFaultKind::missing;
  std::string soname;
  /// The file that asks for the library.
  std::string needed_by;
  /// The file that the loader takes.
  std::optional<LibraryFile> file;
  /// A symbol, or a symbol version, that `file` lacks.
  std::optional<std::string> symbol;
  std::optional<Version> least_version;
  /// The environment's own copy of the library, which `file` hides or which the package does not look for.
  std::optional<std::string> hidden_copy;
  /// A toolkit's copy of a missing library, which is not on the loader's path.
  std::optional<std::string> toolkit_copy;
  /// The sonames under which the loader finds other versions of a missing library.
  Strings other_versions;
  /// The wheel that supplies the library: as it is installed ("name==version"), and as the package asks for it.
  std::optional<std::string> installed_wheel;
  std::optional<std::string> required_wheel;
  /// The conda package that should have a missing library, if it is installed.
  std::optional<std::string> conda_package;
};

/// What happened when a framework was imported and given work.
struct FrameworkRun {
  /// What it was last doing, as in "the convolution on GPU 0".
  std::string step;
  /// Whether every test gave the CPU's result on every selected GPU.
  bool passed = false;
  /// The tests that it has, as in "a product".
  Strings tests;
  /// Its exception, or how it crashed or hung.
  std::optional<std::string> error;
  bool timed_out = false;
  /// Another package in which it missed a name, which shows that their releases do not fit.
  std::optional<std::string> incompatible_package;
  /// The CUDA libraries that the process had mapped.
  Strings libraries;
  double seconds = 0;
};

/// A framework, or any other package that links to a CUDA library.
struct PythonPackage {
  std::string name;
  std::string version;
  Installer installer = Installer::pip;
  /// The installed distributions that make it up, the main one first.
  Strings distributions;
  /// Whether it was installed only because another package asked for it.
  bool is_dependency = false;
  /// Whether it was built for CUDA, or why its files do not say.
  Observed<bool> is_cuda_build;
  /// Often only the major release is known.
  std::optional<Version> cuda;
  /// The GPU code that it holds. This is empty if it compiles its kernels when it runs, or has none.
  std::vector<GpuCode> gpu_code;
  /// The framework whose libraries it links to, as torchvision does to torch's.
  std::optional<std::string> extends;
  /// Other distributions that install the same files, unless this one's files are known to be intact.
  Strings overwritten_by;
  /// Its distributions that are of another version than the main one, as "name version".
  Strings mismatched_parts;
  std::vector<LinkFault> link_faults;
  Observed<FrameworkRun> run;
};

/// What Triton needs to build its helper module, the first time that it runs a kernel.
struct TritonTools {
  Observed<std::string> c_compiler;
  /// These two are not collected if they are not needed, or if it is not known where to look.
  Observed<std::string> python_header;
  Observed<std::string> libcuda_link;
};

/// A copy of CUDA's runtime library inside the environment.
struct PythonRuntime {
  Version cuda;
  std::string folder;
};

struct JupyterKernel {
  std::string name;
  std::string interpreter;
  bool uses_this_environment = false;
};

struct PythonEnvironment {
  std::string interpreter;
  /// Where the interpreter's link leads, if nothing can be reached there.
  std::optional<std::string> dead_link;
  bool is_link_denied = false;
  /// The folder of a virtual or conda environment, or the prefix of any other Python.
  std::string root;
  std::optional<Version> version;
  /// What a new package would be installed with.
  Installer installer = Installer::pip;
  /// conda, mamba or micromamba, for a conda environment.
  std::optional<std::string> conda_program;
  /// Whether pip refuses to change it without --break-system-packages.
  bool is_externally_managed = false;
  /// The file from which uv, pixi or Poetry would put the packages back as they were.
  std::optional<std::string> lock_file;
  /// Where it finds packages, in order.
  Strings package_folders;

  std::vector<PythonPackage> packages;
  /// The versions of the frameworks, and of the packages that the profile names. No others are recorded.
  std::map<std::string, Observed<std::string>> versions;
  /// How many distributions there was no time to look at.
  int unread_distributions = 0;
  std::vector<PythonRuntime> runtimes;
  std::optional<TritonTools> triton;

  /// Whether every framework was to be run, as by `gpucheck python`. Only then are Jupyter's kernels listed.
  bool tests_all = false;
  std::vector<JupyterKernel> jupyter_kernels;
};

}  // namespace gpucheck::inline core
