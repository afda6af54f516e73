#include "tests/support/clips.hpp"
#include "tests/support/gpu.hpp"

namespace gpucheck::tests {

TEST_CASE("every GPU mode gives the CPU's bytes, from both images, for any size, quality and content") {
  SKIP_UNLESS(has_gpu(), "needs a GPU");
  const platform::Context context(0);
  const platform::Context::Entered entered(context);
  for (unsigned seed = 0; seed < 40; ++seed) {
    EncoderCase test = random_case(seed);
    for (const encoder::Mode mode : encoder::gpu_modes) {
      for (const Kernels image : built_images()) {
        INFO(test.description, ", ", name_of(mode), ", ", name_of(image));
        test.settings.mode = mode;
        test.settings.kernels = encoder::as_image(image);
        std::vector<Bytes> frames;
        encoder::make_gpu_backend(test.settings)->encode_memory(test.clip, [&](auto jpeg) {
          frames.emplace_back(jpeg.begin(), jpeg.end());
        });
        CHECK(frames == encode_on_cpu(test.settings, test.clip));
      }
    }
  }
}

TEST_CASE("the library picks a GPU mode, and takes a frame that needs several rows of blocks") {
  SKIP_UNLESS(has_gpu(), "needs a GPU");
  const encoder::Settings settings{.width = 1920, .height = 1080};
  const Bytes clip = make_clip(Content::noise, settings.width, settings.height, 1, 1);
  encoder::Encoder best(settings);
  CHECK(best.mode() == encoder::gpu_modes.front());
  Bytes jpeg;
  best.encode(clip, [&](auto bytes) { jpeg.assign(bytes.begin(), bytes.end()); });
  CHECK(jpeg == encode_on_cpu(settings, clip).at(0));
}

}  // namespace gpucheck::tests
