#include "fleet/payloads.hpp"

#include "core/paths.hpp"
#include "core/usage_error.hpp"
#include "platform/os/files.hpp"
#include "platform/os/own_program.hpp"
#include "platform/os/system.hpp"

namespace gpucheck::fleet {
namespace {

constexpr size_t largest_program = 1 << 30;

Result<std::string> read_other_program(const std::string& path) {
  if (!platform::is_trusted(path)) return error("root does not send {}, since every user could replace it", path);
  return platform::read_input(path, largest_program);
}

}  // namespace

Payloads::Payloads() {
  const std::string own = platform::own_command().back();
  folder_ = folder_of(platform::final_target(own));
  by_cpu_[platform::own_cpu()] = or_usage_error(platform::read_input(own, largest_program));
  for (const std::string cpu : {"x86_64", "aarch64"}) {
    // The second is where the tarball and the .deb have it.
    for (const std::string& path :
         {folder_ + "/gpucheck-" + cpu, folder_of(folder_) + "/lib/gpucheck/gpucheck-" + cpu}) {
      if (!by_cpu_.contains(cpu) && platform::exists(path)) by_cpu_[cpu] = read_other_program(path);
    }
  }
}

Result<std::string_view> Payloads::for_cpu(const std::string& cpu) const {
  const auto found = by_cpu_.find(cpu.empty() ? platform::own_cpu() : cpu);
  if (found != by_cpu_.end())
    return found->second.map([](const std::string& bytes) { return std::string_view(bytes); });
  if (cpu != "x86_64" && cpu != "aarch64")
    return error("its CPU is {}, for which there is no release; build gpucheck there, and use --program", cpu);
  return error("its CPU is {0}; save the release for that as {1}/gpucheck-{0}, or use --program", cpu, folder_);
}

}  // namespace gpucheck::fleet
