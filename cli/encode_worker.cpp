#include "cli/encode_worker.hpp"

#include "core/messages.hpp"
#include "encoder/backend.hpp"
#include "platform/descriptor.hpp"
#include "platform/worker.hpp"

namespace gpucheck::cli {
namespace {

constexpr int input_descriptor = platform::first_shared_descriptor;
constexpr int output_descriptor = platform::first_shared_descriptor + 1;

/// Runs a read or a write, for which a pipe may make us wait as long as it likes, and notes its error.
template <class Transfer>
auto without_deadline(std::optional<std::string>& failure, Transfer transfer) {
  platform::announce_waiting();
  try {
    return transfer();
  } catch (const std::system_error& refusal) {
    failure = refusal.code().message();
    throw;
  }
}

/// Raw video has no header, so a file that starts with one would encode as noise.
std::optional<std::string> foreign_format(std::span<const uint8_t> first_frame) {
  struct Signature {
    size_t offset;
    std::string_view bytes;
    const char* format;
  };
  constexpr Signature signatures[] = {{0, "YUV4MPEG2 ", "Y4M"},   {8, "AVI LIST", "AVI"},
                                      {4, "ftypisom", "MP4"},     {4, "ftypmp4", "MP4"},
                                      {4, "ftypqt", "QuickTime"}, {0, "\x1a\x45\xdf\xa3", "Matroska"},
                                      {5, "\x10JFIF", "JPEG"},    {0, "\x89PNG\r\n", "PNG"}};
  const std::string_view start(reinterpret_cast<const char*>(first_frame.data()), first_frame.size());
  for (const Signature& signature : signatures) {
    if (!start.substr(std::min(signature.offset, start.size())).starts_with(signature.bytes)) continue;
    return fmt::format("this is {}, not raw YUV 4:2:0; convert it with: ffmpeg -i FILE -pix_fmt yuv420p clip.yuv",
                       signature.format);
  }
  return std::nullopt;
}

void encode_clip(const EncodeRequest& request, EncodeProgress& progress) {
  encoder::Encoder encoder({.width = request.width,
                            .height = request.height,
                            .quality = request.quality,
                            .mode = named<encoder::Mode>(request.mode).value(),
                            .kernels = encoder::as_image(request.kernels)});
  progress.mode = name_of(encoder.mode());
  if (!encoder.fallback_reason().empty()) progress.fallback_reason = encoder.fallback_reason();
  platform::send_answers(progress);

  uint64_t frames_read = 0;
  const auto read_frame = [&](std::span<uint8_t> frame) {
    if (frames_read++ == request.most_frames) return false;
    const size_t bytes = without_deadline(
        progress.read_error, [&] { return platform::read_fully(input_descriptor, std::as_writable_bytes(frame)); });
    if (frames_read == 1) progress.read_error = foreign_format(frame.first(bytes));
    progress.leftover_bytes = bytes % frame.size();
    return bytes == frame.size() && !progress.read_error;
  };
  auto last_report = std::chrono::steady_clock::now();
  const auto write_frame = [&](std::span<const uint8_t> jpeg) {
    without_deadline(progress.write_error, [&] { platform::write_fully(output_descriptor, std::as_bytes(jpeg)); });
    ++progress.frames;
    progress.bytes += jpeg.size();
    if (std::chrono::steady_clock::now() - last_report < std::chrono::milliseconds(100)) return;
    last_report = std::chrono::steady_clock::now();
    platform::send_answers(progress);
  };
  encoder.encode(read_frame, write_frame);
  progress.finished = true;
  platform::send_answers(progress);  // before the driver is torn down, which can still hang or crash
}

}  // namespace

void encode_worker(std::string_view request) {
  EncodeProgress progress;
  try {
    encode_clip(read_json<EncodeRequest>(request).value(), progress);
  } catch (const std::runtime_error& failure) {
    if (!progress.read_error && !progress.write_error) progress.gpu_error = failure.what();
  }
  platform::send_answers(progress);
}

}  // namespace gpucheck::cli
