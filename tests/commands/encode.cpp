#include <fcntl.h>

#include "core/json/json.hpp"
#include "encoder/io/avi_writer.hpp"
#include "encoder/io/clip_reader.hpp"
#include "encoder/throughput.hpp"
#include "platform/os/files.hpp"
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
  CHECK_HAS(run.err, "3 frames in mode gpu");
  CHECK(read("out.mjpeg") == expected());
}

TEST_CASE_FIXTURE(Sandbox, "ffmpeg decodes every frame with no warning") {
  const Bytes clip = make_clip(Content::scenery, 352, 288, 3, 1);
  write("clip.yuv", std::string(clip.begin(), clip.end()));
  for (const char* output : {"out.mjpeg", "out.avi"}) {
    const Run decoded = shell(fmt::format(
        "gpucheck encode -w 352 -h 288 -o {0} clip.yuv 2>log && ffmpeg -v warning -i {0} -f rawvideo -", output));
    CHECK(decoded.err == "");
    REQUIRE(decoded.out.size() == clip.size());
    CHECK(psnr(clip, {decoded.out.begin(), decoded.out.end()}) > 30);
  }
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

TEST_CASE_FIXTURE(WithClip,
                  "a card that is short of memory takes a lighter mode, and one that computes wrongly is left alone") {
  CHECK_HAS(
      shell("head -c 3110400 /dev/zero | STAND_IN_MEBIBYTES=12 gpucheck encode -w 1920 -h 1080 -o out.mjpeg -").err,
      "1 frame in mode dct1d");
  const Run wrong = encode("clip.yuv", "STAND_IN_FLIP=write_segments");
  CHECK_HAS(wrong.err, "the GPU gives wrong results in mode gpu");
  CHECK_HAS(wrong.err, "in mode cpu");
  CHECK_HAS(encode("clip.yuv", "STAND_IN_CRASH=cuMemHostRegister_v2").err, "3 frames in mode cpu");
}

TEST_CASE_FIXTURE(WithClip, "a stream gets its frames as they come, and those before a fault") {
  const std::string frame =
      "FRAME\n" + std::string(clip.begin(), clip.begin() + static_cast<ptrdiff_t>(clip.size() / 3));
  write("frame", frame);
  // The source sends ten frames a second, like a camera, until output has arrived.
  for (const char* mode : {"gpu", "cpu"}) {
    CHECK(
        shell(fmt::format(": >live; (echo YUV4MPEG2 W70 H34; for n in {{1..100}}; do [ -s live ] && exit; cat frame; "
                          "sleep 0.1; done; echo late >&2) | gpucheck encode --mode {} --threads 64 -o - - >live 2>log",
                          mode))
            .err == "");
  }
  write("torn.y4m", "YUV4MPEG2 W70 H34 XCOLORRANGE=FULL\n" + frame + "rubbish");
  for (const char* command : {"gpucheck encode -o - torn.y4m", "gpucheck encode --mode cpu -o - torn.y4m",
                              "cat torn.y4m | gpucheck encode --mode cpu -o - -"}) {
    const Run torn = shell(command);
    CHECK(torn.out == expected(1));
    CHECK_HAS(torn.err, "frame 2 does not start");
  }
}

TEST_CASE_FIXTURE(WithClip, "a short last frame is dropped with a warning") {
  const Run run = shell("head -c 9000 clip.yuv >short.yuv; gpucheck encode -w 70 -h 34 -o out.mjpeg short.yuv");
  CHECK(run.status == 0);
  CHECK_HAS(run.err, "check the size in -w and -h");
  CHECK(read("out.mjpeg") == expected(2));
}

TEST_CASE_FIXTURE(WithClip, "stdin and stdout work, and appending to a file keeps what it had") {
  write("all.mjpeg", "earlier");
  CHECK(shell("for out in - /dev/stdout; do cat clip.yuv | gpucheck encode -w 70 -h 34 -o $out -; done >>all.mjpeg")
            .status == 0);
  CHECK(read("all.mjpeg") == "earlier" + expected() + expected());
}

TEST_CASE_FIXTURE(WithClip, "Y4M needs no size, from a file or a pipe") {
  REQUIRE(shell("ffmpeg -v error -f rawvideo -pix_fmt yuvj420p -s 70x34 -i clip.yuv clip.y4m").status == 0);
  CHECK(shell("gpucheck encode -o - clip.y4m").out == expected());
  CHECK(shell("cat clip.y4m | gpucheck encode -o - -").out == expected());
  const Run cut = shell("head -c -1 clip.y4m | gpucheck encode -o - -");
  CHECK(cut.out == expected(2));
  CHECK_HAS(cut.err, "warning");
  write("dot.y4m", "YUV4MPEG2 W1 H1\nFRAME Ip\nabcFRAME\nabc");
  CHECK(shell("gpucheck encode -o - dot.y4m").out ==
        shell("printf abcabc | gpucheck encode --range limited -w 1 -h 1 -o - -").out);
  const std::pair<const char*, const char*> faults[] = {{"W8 H8 C444\n", "not 8-bit 4:2:0"},
                                                        {"W8 H8 C420p10\n", "not 8-bit"},
                                                        {"W8193 H8\n", "from 1 to 8192"},
                                                        {"W8 F25:1\n", "lacks the width or the height"},
                                                        {"W8 H8", "cut short"},
                                                        {"W8 H8\n", "0 bytes"},
                                                        {"W1 H1\nFRAME\nabcdFRAME\nabc", "frame 2 does not start"}};
  for (const auto& [rest, message] : faults) {
    write("bad.y4m", std::string("YUV4MPEG2 ") + rest);
    CHECK_HAS(shell("gpucheck encode -o bad.mjpeg bad.y4m").err, message);
  }
  CHECK_FALSE(platform::exists(path("bad.mjpeg")));
  CHECK_HAS(shell("gpucheck encode -w 72 -o - clip.y4m").err, "its header says 70x34");
  CHECK_HAS(shell("gpucheck encode -o - clip.yuv").err, "give its size with -w and -h");
}

TEST_CASE_FIXTURE(WithClip, "ffmpeg reads an AVI at the clip's rate, and finds the same JPEGs in it") {
  REQUIRE(shell("ffmpeg -v error -f rawvideo -pix_fmt yuvj420p -r 30000/1001 -s 70x34 -i clip.yuv clip.y4m").status ==
          0);
  const auto stream_of = [&](const std::string& options) {
    REQUIRE(shell("gpucheck encode -o out.AVI " + options).status == 0);
    return shell(
               "ffprobe -v error -show_entries stream=codec_name,width,height,r_frame_rate,nb_frames -of csv=p=0 "
               "out.AVI")
        .out;
  };
  CHECK(stream_of("clip.y4m") == "mjpeg,70,34,30000/1001,3\n");
  CHECK(stream_of("--fps 12.5 clip.y4m") == "mjpeg,70,34,25/2,3\n");
  CHECK(shell("ffmpeg -v error -i out.AVI -c copy -f mjpeg -").out == expected());
  for (const std::string name : {"out.mp4", "out.mpg", "out.GIF", "out.png", "out.avi.gz", "frame%03d.jpg"})
    CHECK_HAS(shell("gpucheck encode clip.y4m -o " + name).err, "use .avi or .mjpeg");
}

TEST_CASE_FIXTURE(WithClip, "ffmpeg finds every frame in an AVI of many parts, and one part too many is refused") {
  const std::vector<Bytes> jpegs = encode_on_cpu({.width = 70, .height = 34}, clip);
  platform::OutputFile file(path("out.avi"));
  encoder::BackgroundWriter writer(file.descriptor());
  encoder::AviWriter avi(writer, {.width = 70, .height = 34}, {.part_bytes = 8000, .parts = 5});
  Strings added;
  const auto add_frames = [&] {
    for (size_t at = 0; at < 100; ++at) {
      const std::string jpeg(jpegs[at % 3].begin(), jpegs[at % 3].end());
      avi.add(jpeg);
      added.push_back(jpeg);
    }
  };
  CHECK_THROWS_WITH(add_frames(), doctest::Contains("an AVI holds at most"));
  avi.finish();
  file.commit();
  use_system_tools();
  CHECK(shell("grep -ao AVIX out.avi | wc -l").out == "4\n");
  CHECK(shell("ffprobe -v error -show_entries stream=nb_frames -of csv=p=0 out.avi 2>&1").out ==
        fmt::format("{}\n", added.size()));
  // With this flag, ffmpeg goes by the indexes alone.
  CHECK(shell("ffmpeg -v error -fflags +sortdts -i out.avi -c copy -f mjpeg -").out == join(added, ""));
  CHECK(shell("ffmpeg -v error -ss 0.8 -i out.avi -c copy -frames 1 -f mjpeg -").out == added.at(20));
}

TEST_CASE_FIXTURE(Sandbox, "video decodes to its own colours, whatever its range, in every mode") {
  use_system_tools();
  use_stand_in_driver();
  const auto rgb_of = [&](const std::string& file) {
    const std::string rgb =
        shell(fmt::format("ffmpeg -v error -i {} -sws_flags accurate_rnd+full_chroma_int -pix_fmt rgb24 -f rawvideo -",
                          file))
            .out;
    REQUIRE(rgb.size() == 128 * 64 * 3);
    return Bytes(rgb.begin(), rgb.end());
  };
  const auto encoded = [&](const std::string& options) {
    REQUIRE(shell("gpucheck encode --quality 95 -o out.mjpeg " + options).status == 0);
    return rgb_of("out.mjpeg");
  };
  // Black on the left, and then strong colours.
  REQUIRE(shell("ffmpeg -v error -f lavfi -i "
                "\"nullsrc=s=128x64,format=gbrp,geq=r='max(X-24,0)*2.4':g='gt(X,24)*min(X-24,40)*Y/"
                "10':b='max(X-24,0)*(63-Y)/26'\" "
                "-frames 1 source.png && ffmpeg -v error -i source.png -pix_fmt yuv420p limited.y4m && "
                "ffmpeg -v error -i source.png -pix_fmt yuvj420p full.y4m && sed '1s/ XCOLORRANGE=LIMITED//' "
                "limited.y4m >untagged.y4m && "
                "ffmpeg -v error -i limited.y4m limited.yuv && "
                "ffmpeg -v error -i source.png -vf scale=out_color_matrix=bt709 -pix_fmt yuv420p -colorspace bt709 "
                "-c:v ffv1 hd.mkv")
              .status == 0);
  const Bytes source = rgb_of("source.png");
  CHECK(psnr(source, encoded("full.y4m")) > 40);
  CHECK(psnr(source, encoded("--mode dct2d limited.y4m")) > 40);
  const Bytes expanded = encoded("--mode cpu limited.y4m");
  CHECK(psnr(source, expanded) > 40);
  CHECK(expanded[0] == 0);
  for (const char* options : {"--mode gpu limited.y4m", "--mode dct1d limited.y4m", "untagged.y4m",
                              "--range limited -w 128 -h 64 limited.yuv"})
    CHECK(encoded(options) == expanded);
  const Bytes washed_out = encoded("--range full limited.y4m");
  CHECK(washed_out[0] == 16);
  CHECK(encoded("-w 128 -h 64 limited.yuv") == washed_out);

  // The command that a message gives, and the one in the manual.
  const std::string advice =
      "ffmpeg" +
      split(shell("gpucheck encode -o out.mjpeg hd.mkv 2>&1 | sed 's/.*ffmpeg//; s/FILE/hd.mkv/'").out, '\n').front();
  REQUIRE(shell(advice).status == 0);
  CHECK(psnr(source, encoded("clip.y4m")) > 38);
  REQUIRE(
      shell("sed -n '/^ffmpeg -i/,/gpucheck/{s/film.mp4/hd.mkv/;p}' " GPUCHECK_SOURCE_DIR "/docs/encoder.md | $BASH")
          .status == 0);
  CHECK(psnr(source, rgb_of("film.mjpeg")) > 38);
}

TEST_CASE_FIXTURE(Sandbox, "a pixel keeps its shape, in the JPEG and in the AVI") {
  const auto shapes_for = [&](const std::string& tag) {
    write("clip.y4m", fmt::format("YUV4MPEG2 W72 H48 {}\nFRAME\n{}", tag, std::string(72 * 48 * 3 / 2, 'x')));
    // With no decoder, ffprobe has only the AVI's own header to go by.
    return shell(
               "gpucheck encode -o out.mjpeg clip.y4m && gpucheck encode -o out.avi clip.y4m && "
               "for input in out.mjpeg '-nofind_stream_info out.avi'; do "
               "ffprobe -v error -show_entries stream=sample_aspect_ratio -of csv=p=0 $input; done")
        .out;
  };
  CHECK(shapes_for("A32:27") == "32:27\n32:27\n");
  CHECK(shapes_for("A400000:300000") == "4:3\n4:3\n");
  CHECK(shapes_for("A0:0") == "1:1\n1:1\n");
}

TEST_CASE_FIXTURE(Sandbox,
                  "a file of many batches gives the bytes of a pipe, and its offset is left after the last frame") {
  use_system_tools();
  use_stand_in_driver();
  // Every frame differs, and some have a longer FRAME line. One reader's ring holds 9216 such frames.
  std::string clip = "YUV4MPEG2 W2 H2\n";
  for (int frame = 0; frame < 11000; ++frame)
    clip += fmt::format("FRAME{}\n{:06}", frame % 7 == 0 ? " Ip" : "", frame * 89);
  write("clip.y4m", clip);
  const std::string command = "gpucheck encode --quality 100 -o - ";
  const Run piped = shell("cat clip.y4m | " + command + "--mode cpu --threads 1 - | cksum");
  CHECK_HAS(piped.err, "11000 frames");
  for (const char* options : {"--mode gpu --threads 1", "--mode cpu --threads 3"})
    CHECK(shell(command + options + " clip.y4m | cksum").out == piped.out);
  // Not every driver can pin memory that exists already.
  const Run unpinned = shell("STAND_IN_FAIL=cuMemHostRegister_v2 " + command + "--mode gpu -f 2 clip.y4m");
  CHECK(unpinned.out == shell(command + "--mode cpu -f 2 clip.y4m").out);
  CHECK(shell("{ gpucheck encode -f 2 -o out.mjpeg -; head -c 12; } <clip.y4m").out == "FRAME\n000178");
}

TEST_CASE_FIXTURE(WithClip, "a driver that hangs in the middle of a clip is named, and its deadline holds") {
  const Run run = encode("--timeout 1 clip.yuv", "STAND_IN_HANG=cuEventSynchronize STAND_IN_SOUND_CALLS=4");
  CHECK(run.status == 1);
  CHECK_HAS(run.err, "cannot encode in mode gpu: cuEventSynchronize did not finish in 1 s");
}

TEST_CASE_FIXTURE(WithClip, "the benchmark gives its figures only for output that it has verified") {
  for (const std::string mode : {"gpu", "cpu"}) {
    const encoder::Throughput rates =
        read_json<encoder::Throughput>(
            shell("gpucheck encode -w 70 -h 34 --benchmark --format json clip.yuv --mode " + mode).out)
            .value();
    CHECK(rates.mode == mode);
    CHECK(rates.bytes_per_frame * 3 == doctest::Approx(static_cast<double>(expected().size())));
    CHECK(std::min(rates.resident_fps.value(), rates.end_to_end_fps) > 0);
  }
  const Run spoiled =
      shell("STAND_IN_FLIP=write_segments STAND_IN_SOUND_LAUNCHES=3 gpucheck encode -w 70 -h 34 --benchmark clip.yuv");
  CHECK(spoiled.status == 1);
  CHECK(spoiled.out == "");
  CHECK_HAS(spoiled.err, "the frames that were timed differ");
}

TEST_CASE_FIXTURE(WithClip, "a signal leaves the earlier output as it was, and no other file") {
  write("out.avi", "earlier");
  shell("mkfifo input");
  const Strings before = platform::list_folder(path());
  // The input stays open, so the signal comes while the draft is half written. `timeout` sends TERM twice.
  for (const auto& [kill, status] : {std::pair("kill $!; kill $!", 143), {"kill -KILL $!", 137}}) {
    CHECK(shell(fmt::format(
                    "gpucheck encode -w 70 -h 34 --mode cpu -o out.avi - <input & exec 3>input; cat clip.yuv >&3; "
                    "wait_until \"grep -qs JFIF /proc/$!/fd/[4-9] -D skip\"; {}; wait $!",
                    kill))
              .status == status);
    CHECK(read("out.avi") == "earlier");
    CHECK(platform::list_folder(path()) == before);
  }
}

TEST_CASE_FIXTURE(WithClip, "a driver that crashes after the last frame costs nothing") {
  CHECK(encode("clip.yuv", "STAND_IN_CRASH=cuCtxDestroy_v2").status == 0);
  CHECK(read("out.mjpeg") == expected());
}

TEST_CASE_FIXTURE(WithClip, "frames that are added to a file while it is read are read too") {
  const platform::Descriptor file(open(path("clip.yuv").c_str(), O_RDONLY | O_CLOEXEC));
  encoder::ClipReader reader(file.number(), {.width = 70, .height = 34});
  CHECK(reader.next_run(2).frames == 2);
  use_system_tools();
  REQUIRE(shell("cp clip.yuv more.yuv && cat more.yuv >>clip.yuv").status == 0);
  CHECK(reader.next_run(99).frames == 4);
}

TEST_CASE_FIXTURE(WithClip, "a slow pipe is no hang") {
  // The pipe stalls for longer than the timeout: before its first byte, and again once the worker is reading it.
  CHECK(shell("(sleep 2; cat clip.yuv; wait_until '[ -s out.mjpeg ]'; sleep 2) | "
              "gpucheck encode -w 70 -h 34 --timeout 1 --mode cpu -o - - >out.mjpeg")
            .status == 0);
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
