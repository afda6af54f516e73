#pragma once

#include "core/facts/measurements.hpp"

namespace gpucheck::platform {

/// What NVML says of a GPU at this moment. Whatever it cannot say is left empty.
Reading read_sensors(const std::string& bus_id);

}  // namespace gpucheck::platform
