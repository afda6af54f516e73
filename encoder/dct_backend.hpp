#pragma once

#include "encoder/backend.hpp"

namespace gpucheck::encoder {

/// For Mode::dct1d and Mode::dct2d: one frame at a time, with the DCT on the GPU and Huffman coding on the CPU.
std::unique_ptr<Backend> make_dct_backend(const Settings& settings);

}  // namespace gpucheck::encoder
