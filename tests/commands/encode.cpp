#include "platform/files.hpp"
#include "tests/support/clips.hpp"
#include "tests/support/doctest.hpp"
#include "tests/support/sandbox.hpp"

namespace gpucheck::tests {
namespace {

struct WithClip : Sandbox {
  WithClip() {
    use_stand_in_driver();
    write("clip.yuv", std::string(clip.begin(), clip.end()));
  }

  Run encode(const std::string& options, const std::string& settings = "") {
    return shell(fmt::format("{} gpucheck encode -w 70 -h 34 -o out.mjpeg {}", settings, options));
  }

  [[nodiscard]] std::string expected(size_t frames = 3, int quality = 75) const {
    std::vector<Bytes> jpegs = encode_on_cpu({.width = 70, .height = 34, .quality = quality}, clip);
    jpegs.resize(frames);
    std::string joined;
    for (const Bytes& jpeg : jpegs) joined.append(jpeg.begin(), jpeg.end());
    return joined;
  }

  Bytes clip = make_clip(Content::scenery, 70, 34, 3, 1);
};

}  // namespace

TEST_CASE_FIXTURE(WithClip, "encode takes the best mode, and says which") {
  const Run run = encode("clip.yuv");
  CHECK(run.status == 0);
  CHECK_HAS(run.err, "3 frames in mode dct1d");
  CHECK(read("out.mjpeg") == expected());
}

TEST_CASE_FIXTURE(Sandbox, "ffmpeg decodes every frame with no warning") {
  const Bytes clip = make_clip(Content::scenery, 352, 288, 3, 1);
  write("clip.yuv", std::string(clip.begin(), clip.end()));
  CHECK(shell("gpucheck encode -w 352 -h 288 -o out.mjpeg clip.yuv").status == 0);
  const Run decoded = shell("ffmpeg -v warning -f mjpeg -i out.mjpeg -f rawvideo -");
  CHECK(decoded.err == "");
  REQUIRE(decoded.out.size() == clip.size());
  CHECK(psnr(clip, {decoded.out.begin(), decoded.out.end()}) > 30);
}

TEST_CASE_FIXTURE(WithClip, "-f and --quality") {
  CHECK(encode("-f 2 --quality 30 --mode cpu clip.yuv").status == 0);
  CHECK(read("out.mjpeg") == expected(2, 30));
}

TEST_CASE_FIXTURE(WithClip, "a GPU that does not work is passed over, unless it was asked for") {
  for (const char* fault :
       {"STAND_IN_GPUS=0", "STAND_IN_IDLE=1", "STAND_IN_CRASH=cuInit", "STAND_IN_HANG=cuLaunchKernel"}) {
    CAPTURE(fault);
    const Run run = encode("--timeout 1 clip.yuv", fault);
    CHECK_HAS(run.err, "in mode cpu");
    CHECK_HAS(run.err, "the GPU was not used");
    CHECK(read("out.mjpeg") == expected());
    CHECK(encode("--timeout 1 --mode dct2d --quality 5 clip.yuv", fault).status == 1);
    CHECK(read("out.mjpeg") == expected());
  }
}

TEST_CASE_FIXTURE(WithClip, "a short last frame is dropped with a warning") {
  const Run run = shell("head -c 9000 clip.yuv >short.yuv; gpucheck encode -w 70 -h 34 -o out.mjpeg short.yuv");
  CHECK(run.status == 0);
  CHECK_HAS(run.err, "check -w and -h");
  CHECK(read("out.mjpeg") == expected(2));
}

TEST_CASE_FIXTURE(WithClip, "stdin and stdout work, and appending to a file keeps what it had") {
  write("all.mjpeg", "earlier");
  CHECK(shell("for out in - /dev/stdout; do cat clip.yuv | gpucheck encode -w 70 -h 34 -o $out -; done >>all.mjpeg")
            .status == 0);
  CHECK(read("all.mjpeg") == "earlier" + expected() + expected());
  CHECK_HAS(shell("echo 'YUV4MPEG2 W70 H34' | cat - clip.yuv | gpucheck encode -w 70 -h 34 -o out.mjpeg -").err,
            "this is Y4M");
}

TEST_CASE_FIXTURE(WithClip, "a driver that crashes after the last frame costs nothing") {
  CHECK(encode("clip.yuv", "STAND_IN_CRASH=cuCtxDestroy_v2").status == 0);
  CHECK(read("out.mjpeg") == expected());
}

TEST_CASE_FIXTURE(WithClip, "a slow pipe is no hang") {
  CHECK(encode("--timeout 1 --mode cpu <(sleep 2; cat clip.yuv)").status == 0);
  CHECK(read("out.mjpeg") == expected());
}

TEST_CASE_FIXTURE(WithClip, "a bad video or option exits 2, and what was there stays") {
  write("out.mjpeg", "earlier");
  write("empty.yuv");
  write("film.mp4", std::string("\0\0\0\x20", 4) + "ftypisom" + std::string(9000, 'x'));
  const std::pair<const char*, const char*> cases[] = {{"gone.yuv", "gone.yuv: No such file"},
                                                       {".", "a folder"},
                                                       {"empty.yuv", "empty.yuv: it has 0 bytes"},
                                                       {"film.mp4", "film.mp4: this is MP4"},
                                                       {"out.mjpeg", "the output is the input"},
                                                       {"--quality 101 clip.yuv", "from 1 to 100"},
                                                       {"-f 0 clip.yuv", "-f 0"},
                                                       {"--mode fast clip.yuv", "--mode fast"}};
  for (const auto& [options, message] : cases) {
    const Run run = encode(options);
    CHECK_HAS(run.err, message);
    CHECK(run.status == 2);
  }
  CHECK_HAS(shell("ulimit -f 1; gpucheck encode -w 70 -h 34 -o out.mjpeg clip.yuv").err, "out.mjpeg: File too large");
  CHECK_HAS(shell("gpucheck encode -w 70 -h 34 -o /dev/full clip.yuv").err, "/dev/full: No space left");
  CHECK(read("out.mjpeg") == "earlier");
  CHECK(platform::glob_in(path(), ".gpucheck*").empty());
}

}  // namespace gpucheck::tests
