#pragma once

#include "samples/workload.hpp"

namespace gpucheck::samples {

/// Times copies up, on the device and down, and verifies every word that each one delivered.
std::vector<Transfer> measure_bandwidth();

}  // namespace gpucheck::samples
