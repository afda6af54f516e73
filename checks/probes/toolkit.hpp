#pragma once

#include "checks/probes/loader.hpp"
#include "core/facts.hpp"

namespace gpucheck::checks {

struct ToolkitFacts {
  Toolkit toolkit;
  std::map<std::string, DevelopmentLibrary> libraries;
};

/// Asks the nvcc that PATH picks about itself, and looks for NVIDIA's main libraries and those in `libraries`.
/// It compiles nothing. `scratch` is a folder for nvcc's temporary files, if there is one.
ToolkitFacts probe_toolkit(const platform::System& system, const Environment& environment, const LoaderModel& loader,
                           Strings libraries, const Observed<std::string>& scratch);

}  // namespace gpucheck::checks
