#pragma once

#include "checks/probes/loader.hpp"

namespace gpucheck::checks {

/// Where a build with nvcc looks, in order.
struct BuildFolders {
  Strings headers;
  Strings libraries;
};

/// nvcc's own folders, then those of the environment, then the system's.
BuildFolders build_folders(const platform::System& system, const LoaderModel& loader, const Strings& nvcc_headers,
                           const Strings& nvcc_libraries);

/// `toolkit_folder` holds the toolkit's own libraries, and is empty if there is none.
DevelopmentLibrary probe_library(const std::string& name, const BuildFolders& folders, const LoaderModel& loader,
                                 const std::string& toolkit_folder);

}  // namespace gpucheck::checks
