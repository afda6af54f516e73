#pragma once

#include "core/text.hpp"
#include "core/version.hpp"

/// Reads what nvcc and host compilers print about themselves.
namespace gpucheck::checks {

/// From `nvcc --version`: 12.2.140, or just 5.0 where the V number is something else.
std::optional<Version> parse_nvcc_version(const std::string& banner);
/// From `nvcc --list-gpu-code`, oldest first.
std::vector<Version> parse_gpu_codes(const std::string& listing);

/// What `nvcc -dryrun` says it would use.
struct DryRun {
  std::optional<std::string> top;
  std::optional<std::string> host_compiler;
  /// The PATH on which nvcc looks for the host compiler.
  Strings path;
  Strings include_folders;
  Strings library_folders;
};
DryRun parse_dry_run(const std::string& output);

}  // namespace gpucheck::checks
