#pragma once

#include "checks/rules/advice.hpp"

namespace gpucheck::checks {

/// The flags that the environment adds to every run of nvcc.
std::string nvcc_flags(const Facts& facts);
/// How to have nvcc use a host compiler of this family, no newer than `newest`.
std::string get_host_compiler(const Facts& facts, const std::string& family, const std::optional<Version>& newest);
/// How to build when the toolkit's headers and the system's glibc do not agree.
std::string avoid_system_glibc(const Facts& facts, const Profile& profile);

}  // namespace gpucheck::checks
