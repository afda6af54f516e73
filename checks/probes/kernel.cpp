#include "checks/probes/probes.hpp"
#include "platform/files.hpp"

namespace gpucheck::checks {
namespace {

Observed<KernelModule> read_loaded_module(const System& system) {
  const auto banner = platform::read_start(system.at("/proc/driver/nvidia/version"));
  const std::string line(rest_of_line(banner.value_or(""), "NVRM version:").value_or(""));
  for (const std::string& word : words(line)) {
    if (const auto version = Version::parse(word); version && version->size() > 1) {
      return seen(KernelModule{*version, contains(line, "Open Kernel Module")}, banner.source());
    }
  }
  const auto text = platform::read_line(system.at("/sys/module/nvidia/version"));
  if (const auto version = Version::parse(text.value_or(""))) return seen(KernelModule{*version}, text.source());
  return banner ? Missing{Gap::failed, "/proc/driver/nvidia/version names no version"} : banner.missing();
}

}  // namespace

Kernel probe_kernel(const System& system) {
  Kernel kernel;
  kernel.loaded = read_loaded_module(system);
  return kernel;
}

}  // namespace gpucheck::checks
