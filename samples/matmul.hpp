#pragma once

#include "samples/workload.hpp"

namespace gpucheck::samples {

/// Multiplies two random square matrices of float or double, and checks every element of the result on the CPU.
/// The size is a multiple of 128.
template <class Real>
Matmul measure_matmul(const platform::GpuModule& module, int size);

}  // namespace gpucheck::samples
