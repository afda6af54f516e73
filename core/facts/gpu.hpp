#pragma once

#include <map>

#include "core/facts/measurements.hpp"
#include "core/facts/toolkit.hpp"

namespace gpucheck::inline core {

/// A GPU as CUDA describes it.
struct CudaDevice {
  int index = 0;
  std::string bus_id;
  std::string name;
  std::optional<std::string> uuid;
  Version compute_capability;
  uint64_t memory_bytes = 0;
  int multiprocessors = 0;
  /// Those of the attributes in platform/devices.cpp that this driver knows.
  std::map<std::string, int> attributes;

  [[nodiscard]] std::optional<int> attribute(const std::string& key) const {
    const auto found = attributes.find(key);
    return found == attributes.end() ? std::nullopt : std::optional(found->second);
  }
};

/// A GPU as NVML describes it. Any field can be unsupported.
struct NvmlDevice {
  std::string bus_id;
  Observed<std::string> name;
  Observed<std::string> uuid;
  Observed<std::string> serial;
  Observed<std::string> vbios;
  /// N in /dev/nvidiaN.
  Observed<int> minor_number;
  Observed<int> active_nvlinks;
};

/// One GPU, joined from its sources by PCI bus id.
struct Gpu {
  std::string bus_id;
  /// Whether CUDA offers it and --device, if given, names it.
  bool selected = false;
  Observed<CudaDevice> cuda;
  Observed<NvmlDevice> nvml;
  GpuTests tests;
  /// The run of the program that the user's nvcc built.
  Observed<ToolRun> program;
};

}  // namespace gpucheck::inline core
