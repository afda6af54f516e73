#include <fcntl.h>
#include <unistd.h>

#include "cli/command.hpp"
#include "encoder/backend.hpp"
#include "encoder/io/clip_format.hpp"
#include "encoder/io/clip_reader.hpp"
#include "encoder/io/worker.hpp"
#include "platform/os/files.hpp"
#include "platform/os/output_file.hpp"
#include "platform/os/worker.hpp"

namespace gpucheck::cli {
namespace {

struct EncodeOptions {
  platform::System system = this_machine();
  encoder::EncodeRequest request{.quality = encoder::Settings().quality};
  encoder::Mode mode = encoder::Mode::automatic;
  encoder::ClipFormat stated{.rate = 0};
  std::optional<encoder::Range> range;
  TextOrJson format = TextOrJson::text;
  std::string input;
  std::string output;
};

platform::Descriptor open_input(const EncodeOptions& options) {
  if (platform::is_folder(options.input)) throw UsageError(options.input + ": this is a folder, not a video");
  if (platform::same_file(options.input, options.output))
    throw UsageError(options.output + ": the output is the input, which it would destroy");
  // Opening stdin anew would start a file over, and fails for a socket.
  platform::Descriptor input(options.input == "/dev/stdin" ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                                           : open(options.input.c_str(), O_RDONLY | O_CLOEXEC));
  if (!input) throw UsageError(fmt::format("{}: {}", options.input, platform::error_text(errno)));
  return input;
}

encoder::ClipFormat format_of_input(const EncodeOptions& options, int input) {
  const encoder::ClipFormat& stated = options.stated;
  const auto found = with_file(options.input, [&] { return encoder::read_clip_format(input); });
  if (!found) throw UsageError(options.input + ": " + found.error());
  encoder::ClipFormat format = *found;
  if (!format.is_y4m && format.read_ahead.empty()) throw UsageError(options.input + ": it has 0 bytes");
  if (!format.is_y4m) std::tie(format.width, format.height) = std::pair(stated.width, stated.height);
  if (format.width == 0 || format.height == 0)
    throw UsageError(options.input + ": it has no Y4M header, so give its size with -w and -h");
  if ((stated.width != 0 && stated.width != format.width) || (stated.height != 0 && stated.height != format.height))
    throw UsageError(fmt::format("{}: its header says {}x{}, which is not what -w and -h say", options.input,
                                 format.width, format.height));
  if (stated.rate > 0) std::tie(format.rate, format.rate_scale) = std::pair(stated.rate, stated.rate_scale);
  format.range = options.range.value_or(format.range);
  return format;
}

/// Runs the encoder in a worker. If the driver hangs or crashes before any input is used up, the CPU can still do it.
encoder::EncodeProgress encode_in_worker(const EncodeOptions& options, encoder::EncodeRequest request,
                                         const std::vector<int>& files) {
  platform::ProgressLine line(options.system);
  platform::System system = options.system;
  // The driver is slow to set up each of its eight work queues, and a file cannot be read fast enough to need more than
  // two.
  if (!request.benchmark) system.variables.emplace("CUDA_DEVICE_MAX_CONNECTIONS", "2");
  encoder::EncodeProgress progress;
  const auto attempt = [&](encoder::Mode mode) {
    request.mode = name_of(mode);
    const auto worker_failure = platform::ask_worker(
        system,
        {"encode", write_json(request), files, [&](std::string_view activity) { line.show(std::string(activity)); }},
        progress);
    if (worker_failure && !progress.finished) progress.gpu_error = worker_failure->detail;
  };
  attempt(options.mode);
  if (options.mode == encoder::Mode::automatic && progress.gpu_error && !progress.mode) {
    const std::string reason = *progress.gpu_error;
    attempt(encoder::Mode::cpu);
    progress.fallback_reason = reason;
  }
  return progress;
}

void print_throughput(const encoder::Throughput& rates, TextOrJson format) {
  if (format == TextOrJson::json) return print(write_json(rates, Layout::indented) + "\n");
  print(fmt::format("{} in mode {}, verified: {:.0f} bytes a frame\n", counted(rates.frames, "frame"), rates.mode,
                    rates.bytes_per_frame));
  if (rates.resident_fps) print(fmt::format("resident    {:.1f} frames/s\n", *rates.resident_fps));
  print(fmt::format("end to end  {:.1f} frames/s\n", rates.end_to_end_fps));
}

Exit run_encode(const EncodeOptions& options) {
  const platform::Descriptor input = open_input(options);
  encoder::EncodeRequest request = options.request;
  request.clip = format_of_input(options, input.number());
  request.as_avi = matches_glob("*.avi", options.output);
  std::vector<int> files{input.number()};
  std::optional<platform::OutputFile> output;
  if (!request.benchmark)
    files.push_back(with_file(options.output, [&] { return output.emplace(options.output).descriptor(); }));

  const auto started = std::chrono::steady_clock::now();
  const encoder::EncodeProgress result = encode_in_worker(options, request, files);
  const platform::Seconds took = std::chrono::steady_clock::now() - started;
  if (result.read_error) throw UsageError(options.input + ": " + *result.read_error);
  if (result.write_error) throw UsageError(options.output + ": " + *result.write_error);
  if (!result.finished) {
    const std::string mode = result.mode.value_or(std::string(name_of(options.mode)));
    print_note(fmt::format("cannot encode in mode {}: {}.{}", mode, result.gpu_error.value_or("the encoder stopped"),
                           mode == "cpu" ? "" : " Run gpucheck for the cause, or use --mode cpu."));
    return Exit::fail;
  }
  const encoder::ClipFormat& clip = request.clip;
  const std::string whole_frame = fmt::format("a {}x{} frame has {}; check {}", clip.width, clip.height,
                                              encoder::frame_bytes(clip.width, clip.height),
                                              clip.is_y4m ? "the file's size" : "the size in -w and -h");
  if (result.frames == 0)
    throw UsageError(fmt::format("{}: it has {} of video, and {}", options.input,
                                 counted(result.leftover_bytes, "byte"), whole_frame));
  if (output) with_file(options.output, [&] { output->commit(); });

  if (result.leftover_bytes > 0)
    print_note(fmt::format("warning: {}: the last {} were dropped, since {}", options.input,
                           counted(result.leftover_bytes, "byte"), whole_frame));
  if (result.fallback_reason)
    print_note((result.mode == "cpu" ? "the GPU was not used: " : "mode gpu was not used: ") + *result.fallback_reason);
  if (result.is_cut_short)
    print_note(fmt::format("only the first {} fit in the benchmark", counted(result.frames, "frame")));
  if (result.throughput) {
    print_throughput(*result.throughput, options.format);
  } else {
    print_note(fmt::format("encoded {} in mode {}: {:.1f} frames/s, {}", counted(result.frames, "frame"),
                           result.mode.value_or(""), static_cast<double>(result.frames) / took.count(),
                           counted(result.bytes, "byte")));
  }
  return Exit::pass;
}

void set_frame_rate(encoder::ClipFormat& format, const std::string& text) {
  const bool is_decimal = contains(text, ".");
  Strings parts = split(text, is_decimal ? '.' : '/');
  if (is_decimal) parts[1] = parts[1].substr(0, 5);
  format.rate = parse_integer<int>(is_decimal ? join(parts, "") : parts.front()).value_or(0);
  if (parts.size() > 1)
    format.rate_scale = parse_integer<int>(is_decimal ? "1" + std::string(parts[1].size(), '0') : parts[1]).value_or(0);
  if (parts.size() > 2 || format.rate < 1 || format.rate_scale < 1)
    throw UsageError(fmt::format("--fps {}: give a rate such as 25, 29.97 or 30000/1001", shell_word(text)));
}

void validate_file_options(const EncodeOptions& options) {
  if (options.output.empty() && !options.request.benchmark)
    throw UsageError("name the output with -o FILE, or -o - for stdout");

  if (options.stated.rate > 0 && !matches_glob("*.avi", options.output))
    throw UsageError("--fps: only an .avi has a frame rate");
  // Any other name gets JPEGs back to back, which under one of these would mislead whatever opens the file.
  const std::string other_formats =
      "3g2 3gp 7z apng asf av1 avif bmp bz2 dv f4v flv gif gz h264 h265 heic hevc ivf jp2 jxl m2ts m2v m4v mj2 mkv mov "
      "mp3 mp4 mpeg mpg mts mxf nut ogg ogv pdf pgm png ppm qt svg tar tif tiff ts vob wav webm webp wmv xz y4m yuv "
      "zip zst";
  for (const std::string& ending : words(other_formats)) {
    if (matches_glob("*." + ending, options.output))
      throw UsageError(options.output + ": gpucheck cannot write this format; use .avi or .mjpeg");
  }
  if (matches_glob("*%d*.jp*g", options.output) || matches_glob("*%0[0-9]d*.jp*g", options.output))
    throw UsageError(options.output + ": gpucheck writes one file, and not one for each frame; use .avi or .mjpeg");
}

}  // namespace

void add_encode_command(CLI::App& program, Exit& exit) {
  const auto options = std::make_shared<EncodeOptions>();
  encoder::EncodeRequest& request = options->request;
  CLI::App& command = *program.add_subcommand("encode", "Encode YUV 4:2:0 video as Motion JPEG");
  command.set_help_flag("--help", "Print this help message and exit");
  add_number(command, "-w,--width", options->stated.width, 1, encoder::largest_side,
             "The width of raw video, in pixels");
  add_number(command, "-h,--height", options->stated.height, 1, encoder::largest_side,
             "The height of raw video, in pixels");
  CLI::Option* output = command.add_option("-o,--output", options->output, "An .avi, or else JPEG frames back to back")
                            ->type_name("FILE");
  add_number(command, "-f,--frames", request.most_frames, 1, std::numeric_limits<int>::max(),
             "Stop after this many frames");
  add_number(command, "--quality", request.quality, 1, 100, "From 1 to 100 (default 75)");
  command
      .add_option_function<std::string>(
          "--fps", [options](const std::string& text) { set_frame_rate(options->stated, text); },
          "An AVI's frame rate (default: the input's, or 25)")
      ->type_name("RATE");
  add_choice<encoder::Range>(command, "--range", options->range, "The input's range (default: Y4M's own, or full)");
  add_number(command, "--threads", request.threads, 1, encoder::most_threads,
             "For reading, and for mode cpu (default: all cores)");
  add_choice<encoder::Mode>(command, "--mode", options->mode, "Where to encode (default: the best that works)");
  add_choice<Kernels>(command, "--kernels", request.kernels, "Which kernel image to load (default auto)");
  CLI::Option* benchmark =
      command.add_flag("--benchmark", request.benchmark, "Measure the speed, and write no video")->excludes(output);
  add_choice<TextOrJson>(command, "--format", options->format, "The format of the benchmark's figures")
      ->needs(benchmark);
  add_timeout(command, options->system);
  command.add_option("INPUT", options->input, "Y4M, or raw planar 8-bit YUV 4:2:0")->type_name("FILE")->required();
  command.callback([options, &exit] {
    validate_file_options(*options);
    if (options->input == "-") options->input = "/dev/stdin";
    if (options->output == "-") options->output = "/dev/stdout";
    exit = run_encode(*options);
  });
}

}  // namespace gpucheck::cli
