// What a container must be given by its host.

#include "checks/rules/advice.hpp"
#include "checks/rules/rules.hpp"

namespace gpucheck::checks {
namespace {

Outcome container_has_driver(const Facts& facts) {
  if (!facts.host.container) return skip("This is not a container");
  if (cuda_works(facts)) return pass("The container has the host's GPUs and driver");
  if (!cuda_fails(facts) || !facts.kernel.device_files) return skip("CUDA was not started");
  const Container container = *facts.host.container;
  const std::string visible = facts.environment.variable("NVIDIA_VISIBLE_DEVICES").value_or("all");
  const auto is_gpu = [](const DeviceFile& file) {
    return file.path != "/dev/nvidiactl" && file.path != "/dev/nvidia-uvm";
  };
  if (std::ranges::none_of(*facts.kernel.device_files, is_gpu)) {
    const bool hidden = has(Strings{"", "none", "void"}, visible);
    return fail("The container was started without a GPU",
                "It has no /dev/nvidia0." + (hidden ? fmt::format(" NVIDIA_VISIBLE_DEVICES is '{}'.", visible) : ""),
                (hidden ? "set NVIDIA_VISIBLE_DEVICES to all, and " : "") + give_container_gpus(container));
  }
  const bool has_real_libcuda = facts.driver.libcuda_search &&
                                std::ranges::any_of(facts.driver.libcuda_search->files, [](const LibraryFile& file) {
                                  return !is_stub(file) && !is_compat(file) && file.state != FileState::dangling;
                                });
  if (has_real_libcuda) return pass("The container has device files and a libcuda");
  const std::string capabilities = facts.environment.variable("NVIDIA_DRIVER_CAPABILITIES").value_or("");
  const Strings granted = split(capabilities, ',');
  if (container != Container::apptainer && !has(granted, "compute") && !has(granted, "all") &&
      (!capabilities.empty() || facts.driver.nvml_driver_version)) {
    return fail(
        "The container has the GPU, but not the driver's CUDA library",
        fmt::format(
            "NVIDIA_DRIVER_CAPABILITIES is '{}', which lacks compute. nvidia-smi works without it, and CUDA does not.",
            capabilities),
        "start the container with:" + command("-e " + shell_word("NVIDIA_DRIVER_CAPABILITIES=compute," +
                                                                 (capabilities.empty() ? "utility" : capabilities))));
  }
  return fail("The container has the GPU's device files, but not the driver's libraries",
              "libcuda must come from the host, to match its kernel module.", give_container_gpus(container));
}

}  // namespace

Checks container_checks() {
  return {{"container.driver",
           container_has_driver,
           About::gpu,
           "A container was given the GPU's device files and the host's libcuda.",
           {"kernel.loaded"}}};
}

}  // namespace gpucheck::checks
