#include "encoder/io/worker.hpp"

#include <poll.h>
#include <unistd.h>

#include "encoder/io/avi_writer.hpp"
#include "encoder/io/clip_reader.hpp"
#include "encoder/started_backend.hpp"

namespace gpucheck::encoder {
namespace {

constexpr int input_descriptor = platform::first_shared_descriptor;
constexpr int output_descriptor = platform::first_shared_descriptor + 1;

/// The clip, read in the way that suits its kind and the mode.
class Input {
 public:
  Input(const EncodeRequest& request, const Settings& settings)
      : request_(request), reader_(input_descriptor, request.clip, request.most_frames) {
    // A pipe must wait, since what was read from it would be lost if the driver crashed while starting.
    const bool may_use_gpu = settings.mode == Mode::gpu || settings.mode == Mode::automatic;
    try {
      if (reader_.is_file() && may_use_gpu && !request.benchmark) ahead_.emplace(runs(), settings);
    } catch (const std::bad_alloc&) {
      // Without the ring, one thread reads the file.
    }
  }

  void prepare_for(Backend& backend) {
    auto* pipeline = dynamic_cast<Pipeline*>(&backend);
    if (pipeline != nullptr && ahead_) return pipeline->pin(*ahead_);
    ahead_.reset();
    reader_ = ClipReader(input_descriptor, request_.clip, request_.most_frames);
  }

  void encode(Backend& backend, const Sink& sink) {
    if (ahead_) return dynamic_cast<Pipeline&>(backend).encode_ahead(*ahead_, sink);
    platform::announce_waiting();
    reader_.is_file() ? backend.encode_file(runs(), sink) : encode_stream(backend, sink);
  }

  Source source() {
    return [this](std::span<uint8_t> frame) { return reader_.read(frame); };
  }

  [[nodiscard]] const ClipReader& reader() const { return reader_; }

 private:
  /// Whenever the stream stalls, the frames so far are delivered.
  void encode_stream(Backend& backend, const Sink& sink) {
    while (!reader_.has_ended()) {
      const uint64_t first = reader_.frames();
      const auto read_frame = [&](std::span<uint8_t> frame) {
        pollfd input{input_descriptor, POLLIN, 0};
        const bool is_stalled = reader_.frames() > first && poll(&input, 1, live_source_time.count()) == 0;
        return !is_stalled && reader_.read(frame);
      };
      backend.encode(read_frame, sink);
    }
  }

  RunSource runs() {
    return [this](size_t most_frames) { return reader_.next_run(most_frames); };
  }

  const EncodeRequest& request_;
  ClipReader reader_;
  std::optional<ReadAhead> ahead_;
};

/// From here on input is used up, so a failure can no longer be made good in another mode.
void announce_mode(const Settings& settings, EncodeProgress& progress) {
  progress.mode = name_of(settings.mode);
  platform::send_answers(progress);
}

void write_clip(StartedBackend& encoder, Input& input, const EncodeRequest& request, EncodeProgress& progress) {
  std::atomic<uint64_t> frames = 0;
  const platform::QuietLoop quiet("the encoder", [&] { return "encoded " + counted(frames.load(), "frame"); });
  BackgroundWriter output(output_descriptor);
  announce_mode(encoder.settings(), progress);
  std::optional<AviWriter> avi;
  if (request.as_avi && lseek(output_descriptor, 0, SEEK_CUR) != 0)
    throw WriteError("an AVI needs a real file, not a pipe");
  if (request.as_avi) avi.emplace(output, request.clip, AviWriter::Limits());
  const auto write_frame = [&](std::span<const uint8_t> jpeg) {
    const std::string_view bytes(reinterpret_cast<const char*>(jpeg.data()), jpeg.size());
    if (avi) {
      avi->add(bytes);
    } else {
      output.append(bytes);
    }
    ++frames;
  };
  encoder.use([&](Backend& backend) { input.encode(backend, write_frame); });
  if (avi) avi->finish();
  output.flush();
  progress.frames = frames;
  progress.bytes = output.size();
}

void time_clip(const Settings& settings, const Source& source, EncodeProgress& progress) {
  const size_t size = frame_bytes(settings.width, settings.height);
  const size_t max_frames = std::min(max_benchmark_bytes / size, max_benchmark_frames);
  std::vector<uint8_t> frames;
  frames.reserve(max_frames * size);
  for (std::vector<uint8_t> frame(size); !progress.is_cut_short && source(frame);) {
    progress.is_cut_short = progress.frames == max_frames;
    if (!progress.is_cut_short) frames.insert(frames.end(), frame.begin(), frame.end());
    progress.frames = frames.size() / size;
  }
  if (frames.empty()) return;
  std::optional<platform::Context> context;
  std::optional<platform::Context::Entered> entered;
  if (settings.mode != Mode::cpu) entered.emplace(context.emplace(settings.device));
  progress.throughput = measure_throughput(settings, frames);
}

void encode_clip(const EncodeRequest& request, EncodeProgress& progress) {
  Settings settings{.width = request.clip.width,
                    .height = request.clip.height,
                    .quality = request.quality,
                    .mode = named<Mode>(request.mode).value(),
                    .kernels = as_image(request.kernels),
                    .range = request.clip.range,
                    .pixel_aspect = request.clip.pixel_aspect,
                    .threads = request.threads};
  Input input(request, settings);
  std::optional<StartedBackend> encoder(settings);
  encoder->use([&](Backend& backend) { input.prepare_for(backend); });
  settings = encoder->settings();
  if (!encoder->fallback_reason().empty()) progress.fallback_reason = encoder->fallback_reason();

  if (request.benchmark) {
    announce_mode(settings, progress);
    encoder.reset();  // a GPU in exclusive mode allows only one context
    time_clip(settings, input.source(), progress);
  } else {
    write_clip(*encoder, input, request, progress);
  }
  input.reader().finish();
  progress.leftover_bytes = input.reader().leftover_bytes();
  progress.finished = true;
  platform::send_answers(progress);  // before the driver is torn down, which can still hang or crash
}

}  // namespace

void encode_worker(std::string_view request) {
  EncodeProgress progress;
  try {
    encode_clip(read_json<EncodeRequest>(request).value(), progress);
  } catch (const ReadError& failure) {
    progress.read_error = failure.what();
  } catch (const WriteError& failure) {
    progress.write_error = failure.what();
  } catch (const std::system_error& failure) {
    const bool lacks_threads = failure.code() == std::errc::resource_unavailable_try_again;
    progress.gpu_error = lacks_threads ? "you may start no more threads here (see ulimit -u)" : failure.what();
  } catch (const std::runtime_error& failure) {
    progress.gpu_error = failure.what();
  }
  platform::send_answers(progress);
}

}  // namespace gpucheck::encoder
