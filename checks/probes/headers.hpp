#pragma once

#include "core/observed.hpp"
#include "core/text.hpp"
#include "core/version.hpp"

/// Versions as C headers state them.
namespace gpucheck::checks {

/// The version of a library whose header is in the first of `folders` that has it. Its source is that header.
/// It knows cudart, cudnn, cublas, cufft and nccl.
Observed<Version> header_version(const std::string& library, const Strings& folders);

/// Which of cospi and rsqrt a toolkit's math_functions.h declares with no exception specification.
Strings unmarked_math_in(const std::string& header);

/// The newest gcc or clang that the text of a toolkit's host_config.h accepts, if it sets a limit.
std::optional<Version> compiler_limit_in(const std::string& host_config, const std::string& family);

}  // namespace gpucheck::checks
