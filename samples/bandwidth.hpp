#pragma once

#include "samples/workload.hpp"

namespace gpucheck::samples {

/// Times each kind of copy, and verifies every word that it delivered. The bytes of a kind are a multiple of 4.
std::vector<Transfer> measure_bandwidth(const std::vector<TransferKind>& kinds, Kernels kernels);

}  // namespace gpucheck::samples
