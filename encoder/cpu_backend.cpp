#include <algorithm>

#include "encoder/backend.hpp"
#include "encoder/frame_writer.hpp"

namespace gpucheck::encoder {
namespace {

using Samples = std::array<int, block_samples>;

void load_block(const uint8_t* frame, const BlockPlace& place, Samples& samples) {
  if (place.x + 8 > place.plane_width || place.y + 8 > place.plane_height) {
    for (int at = 0; at < block_samples; ++at) samples[at] = block_sample(frame, place, at % 8, at / 8);
    return;
  }
  const uint8_t* row = frame + place.plane_offset + static_cast<ptrdiff_t>(place.y) * place.plane_width + place.x;
  for (int y = 0; y < 8; ++y, row += place.plane_width) {
    for (int x = 0; x < 8; ++x) samples[y * 8 + x] = row[x] - 128;
  }
}

class CpuBackend final : public Backend {
 public:
  explicit CpuBackend(const Settings& settings)
      : direct_(settings.mode == Mode::dct2d),
        quantiser_(make_quantiser(settings.quality)),
        writer_({settings.width, settings.height}, settings.quality),
        frame_(frame_bytes(settings.width, settings.height)) {
    for (int entry = 0; entry < block_samples; ++entry) basis_[entry] = dct_basis(entry);
  }

  void encode(const Source& source, const Sink& sink) override {
    while (source(frame_)) {
      sink(writer_.write([this](int /*block*/, const BlockPlace& place) { return transform(place); }));
    }
  }

 private:
  const short* transform(const BlockPlace& place) {
    Samples values;
    load_block(frame_.data(), place, values);
    if (direct_) {
      const Samples samples = values;
      for (int at = 0; at < block_samples; ++at) values[at] = dct_direct(samples.data(), basis_.data(), at);
    } else {
      dct_separable(values.data());
    }
    const int* reciprocals = quantiser_.reciprocals[smaller(place.component, 1)];
    for (int at = 0; at < block_samples; ++at) levels_[at] = static_cast<short>(quantise(values[at], reciprocals[at]));
    return levels_.data();
  }

  bool direct_;
  Quantiser quantiser_;
  FrameWriter writer_;
  Bytes frame_;
  Samples basis_{};
  std::array<short, block_samples> levels_{};
};

}  // namespace

std::unique_ptr<Backend> make_cpu_backend(const Settings& settings) { return std::make_unique<CpuBackend>(settings); }

}  // namespace gpucheck::encoder
