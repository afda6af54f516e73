#include "encoder/generated_clip.hpp"

#include <random>

#include "encoder/encoder.hpp"

namespace gpucheck::encoder {
namespace {

int generated_sample(int x, int y, std::minstd_rand& random) {
  switch ((x / 21 + y / 13) % 4) {
    case 0: return x * 3 + y * 2;
    case 1: return (x / 3 + y / 5) % 2 * 255;
    case 2: return static_cast<int>(random() >> 8);
    default: return y / 13 * 37;
  }
}

}  // namespace

std::vector<uint8_t> generate_clip(int width, int height, int frames) {
  std::vector<uint8_t> clip;
  clip.reserve(frame_bytes(width, height) * frames);
  std::minstd_rand random(width * height);
  for (int plane = 0; plane < frames * 3; ++plane) {
    const int scale = plane % 3 == 0 ? 1 : 2;
    for (int y = 0; y * scale < height; ++y) {
      for (int x = 0; x * scale < width; ++x) {
        clip.push_back(static_cast<uint8_t>(generated_sample(x + plane * 5, y + plane, random)));
      }
    }
  }
  return clip;
}

}  // namespace gpucheck::encoder
