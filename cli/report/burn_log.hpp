#pragma once

#include "core/facts/gpu.hpp"

namespace gpucheck::cli {

/// A table of the GPU's sensors over its burn. It is empty if there are no readings.
std::string render_burn_log(const Gpu& gpu);

}  // namespace gpucheck::cli
