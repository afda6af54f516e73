#include <unistd.h>

#include "checks/judge.hpp"
#include "checks/probes/command/command.hpp"
#include "cli/check_run.hpp"
#include "platform/os/files.hpp"
#include "platform/os/foreground.hpp"
#include "report/redaction.hpp"

namespace gpucheck::cli {
namespace {

/// Saves and shows the report. Returns the command's own ending.
CommandRun watch_and_report(const CheckOptions& options, const Strings& arguments) {
  ReportFiles files(options);
  // Redacting needs the user's and the host's names, which are among the machine's facts.
  const checks::WatchedCommand watched =
      checks::watch_command(options.system, arguments, !options.outputs.empty() || options.redact);
  if (watched.start_error != 0) {
    print_note(
        fmt::format("cannot run {}: {}", shell_word(arguments.front()), platform::error_text(watched.start_error)));
    return {.exit_status = watched.start_error == ENOENT ? 127 : 126};  // as a shell has it
  }
  Report report = checks::new_report();
  report.selection.level = Level::env;
  report.facts = watched.facts;
  checks::judge(report, std::nullopt);
  if (options.redact) report = report::redacted(report);
  const report::Style style{.colour = platform::wants_colour(options.system, STDERR_FILENO),
                            .verbose = options.verbose};
  std::fputs(report::render(report, options.format, style).c_str(), stderr);
  files.save(report);
  return *watched.facts.command;
}

}  // namespace

Strings take_command_to_run(Strings& arguments) {
  if (arguments.size() < 2 || arguments.front() != "run") return {};
  const bool has_options = arguments[1].starts_with('-');
  const auto end = has_options ? std::ranges::find(arguments, "--") : arguments.begin() + 1;
  Strings command(has_options && end != arguments.end() ? end + 1 : end, arguments.end());
  arguments.erase(end, arguments.end());
  return command;
}

void add_run_command(CLI::App& program, Exit& exit, const Strings& to_run) {
  const auto options = std::make_shared<CheckOptions>();
  CLI::App& command = *program.add_subcommand("run", "Run a command, and say what it did with CUDA");
  CLI::Option* misplaced = command.add_option_function<Strings>(
      "COMMAND", [](const Strings& /*words*/) {}, "The command and its arguments, after --");
  misplaced->type_name(any_words);
  add_choice<report::Format>(command, "--format", options->format, "The format on stderr (default text)");
  add_list(command, "--output", options->outputs, "FILE", "Also write the report; its ending is the format");
  add_timeout(command, options->system);
  command.add_flag("--redact", options->redact, "Leave out names, serial numbers and UUIDs");
  command.add_flag("--verbose", options->verbose, "Show every check and library");
  command.callback([options, misplaced, to_run, &exit] {
    if (to_run.empty() || *misplaced)
      throw UsageError("name the command after --, as in: gpucheck run -- python train.py");
    const CommandRun run = watch_and_report(*options, to_run);
    if (run.signal) platform::end_by_signal(*run.signal);
    exit = static_cast<Exit>(run.exit_status.value());
  });
}

}  // namespace gpucheck::cli
