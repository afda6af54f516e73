#include <fcntl.h>
#include <unistd.h>

#include "cli/command.hpp"
#include "cli/terminal.hpp"
#include "core/messages.hpp"
#include "encoder/backend.hpp"
#include "platform/files.hpp"
#include "platform/output_file.hpp"
#include "platform/worker.hpp"

namespace gpucheck::cli {
namespace {

struct EncodeOptions {
  platform::System system = this_machine();
  EncodeRequest request{.quality = encoder::Settings().quality};
  encoder::Mode mode = encoder::Mode::automatic;
  std::string input;
  std::string output;
};

platform::Descriptor open_input(const EncodeOptions& options) {
  if (platform::is_folder(options.input)) throw UsageError(options.input + ": this is a folder, not a video");
  if (platform::same_file(options.input, options.output))
    throw UsageError(options.output + ": the output is the input, which it would destroy");
  platform::Descriptor input(open(options.input.c_str(), O_RDONLY | O_CLOEXEC));
  if (!input) throw UsageError(fmt::format("{}: {}", options.input, platform::error_text(errno)));
  return input;
}

/// Runs the encoder in a worker. If the driver hangs or crashes before any input is read, the CPU can still do it.
EncodeProgress encode_in_worker(const EncodeOptions& options, int input, int output) {
  ProgressLine line(options.system);
  EncodeProgress progress;
  const auto attempt = [&](encoder::Mode mode) {
    EncodeRequest request = options.request;
    request.mode = name_of(mode);
    const auto fate = platform::ask_worker(options.system, {"encode", write_json(request), {input, output}}, progress,
                                           [&] { line.show("encoded " + counted(progress.frames, "frame")); });
    if (fate && !progress.finished) progress.gpu_error = fate->detail;
  };
  attempt(options.mode);
  if (options.mode == encoder::Mode::automatic && progress.gpu_error && !progress.mode) {
    const std::string reason = *progress.gpu_error;
    attempt(encoder::Mode::cpu);
    progress.fallback_reason = reason;
  }
  return progress;
}

Exit run_encode(const EncodeOptions& options) {
  const EncodeRequest& request = options.request;
  const platform::Descriptor input = open_input(options);
  std::optional<platform::OutputFile> output;
  with_file(options.output, [&] { output.emplace(options.output); });

  const auto started = std::chrono::steady_clock::now();
  const EncodeProgress result = encode_in_worker(options, input.number(), output->descriptor());
  const platform::Seconds took = std::chrono::steady_clock::now() - started;
  if (result.read_error) throw UsageError(options.input + ": " + *result.read_error);
  if (result.write_error) throw UsageError(options.output + ": " + *result.write_error);
  if (!result.finished) {
    print_note(fmt::format("cannot encode in mode {}: {}. Run gpucheck for the cause, or use --mode cpu.",
                           result.mode.value_or(std::string(name_of(options.mode))),
                           result.gpu_error.value_or("the encoder stopped")));
    return Exit::fail;
  }
  const std::string whole_frame = fmt::format("a {}x{} frame has {}", request.width, request.height,
                                              encoder::frame_bytes(request.width, request.height));
  if (result.frames == 0) {
    throw UsageError(fmt::format("{}: it has {}, and {}; check -w and -h", options.input,
                                 counted(result.leftover_bytes, "byte"), whole_frame));
  }
  with_file(options.output, [&] { output->commit(); });

  if (result.leftover_bytes > 0) {
    print_note(fmt::format("warning: {}: the last {} were dropped, since {}; check -w and -h", options.input,
                           counted(result.leftover_bytes, "byte"), whole_frame));
  }
  if (result.fallback_reason) print_note("the GPU was not used: " + *result.fallback_reason);
  print_note(fmt::format("encoded {} in mode {}: {:.0f} frames/s, {}", counted(result.frames, "frame"),
                         result.mode.value_or(""), static_cast<double>(result.frames) / took.count(),
                         counted(result.bytes, "byte")));
  return Exit::pass;
}

}  // namespace

void add_encode_command(CLI::App& program, Exit& exit) {
  const auto options = std::make_shared<EncodeOptions>();
  EncodeRequest& request = options->request;
  CLI::App& command = *program.add_subcommand("encode", "Encode raw YUV 4:2:0 video as Motion JPEG");
  command.set_help_flag("--help", "Print this help message and exit");
  add_number(command, "-w,--width", request.width, 1, encoder::largest_side, "The width in pixels")->required();
  add_number(command, "-h,--height", request.height, 1, encoder::largest_side, "The height in pixels")->required();
  command.add_option("-o,--output", options->output, "Where the JPEG frames go, back to back")
      ->type_name("FILE")
      ->required();
  add_number(command, "-f,--frames", request.most_frames, 1, std::numeric_limits<int>::max(),
             "Stop after this many frames");
  add_number(command, "--quality", request.quality, 1, 100, "From 1 to 100 (default 75)");
  add_choice<encoder::Mode>(command, "--mode", options->mode, "Where the work is done (default: the best that works)");
  add_choice<Kernels>(command, "--kernels", request.kernels, "Which kernel image to load (default auto)");
  add_timeout(command, options->system);
  command.add_option("INPUT", options->input, "Planar 8-bit YUV 4:2:0 with no header")->type_name("FILE")->required();
  command.callback([options, &exit] {
    if (options->input.empty() || options->output.empty()) throw UsageError("a file's name is empty");
    if (options->input == "-") options->input = "/dev/stdin";
    if (options->output == "-") options->output = "/dev/stdout";
    exit = run_encode(*options);
  });
}

}  // namespace gpucheck::cli
