#pragma once

#include <cstdint>
#include <vector>

namespace gpucheck::encoder {

/// A moving clip of flat areas, gradients, hard edges and noise, which between them use short and long codes.
/// It is the same on every machine.
std::vector<uint8_t> generate_clip(int width, int height, int frames);

}  // namespace gpucheck::encoder
