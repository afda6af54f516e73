#include <fmt/chrono.h>

#include <list>

#include "checks/collect.hpp"
#include "checks/judge.hpp"
#include "cli/command.hpp"
#include "cli/profile_library.hpp"
#include "cli/report/formats.hpp"
#include "cli/terminal.hpp"
#include "core/json.hpp"
#include "platform/files.hpp"
#include "platform/output_file.hpp"

namespace gpucheck::cli {
namespace {

constexpr size_t largest_report = 16 << 20;

struct CheckOptions {
  platform::System system = this_machine();
  std::string profile;
  std::optional<Level> level;
  Format format = Format::text;
  Strings outputs;
  Strings only;
  Strings skip;
  Strings devices;
  Kernels kernels = Kernels::automatic;
  std::string from;
  bool strict = false;
  bool verbose = false;
};

Report read_report(const std::string& path) {
  const std::string text = or_usage_error(platform::read_input(path, largest_report));
  return or_usage_error(
      read_json<Report>(text).map_error([&](const std::string& cause) { return path + ": " + cause; }));
}

std::optional<profiles::Profile> choose_profile(const CheckOptions& options, const Report& saved) {
  const profiles::Library library = profile_library(options.system);
  if (!options.profile.empty()) return or_usage_error(profiles::load_profile(library, options.profile));
  if (saved.profile)
    return or_usage_error(profiles::parse_profile(library, saved.profile->definition, options.from + " (its profile)"));
  const std::string preset = options.from.empty() ? options.system.variable("GPUCHECK_PROFILE").value_or("") : "";
  if (preset.empty()) return std::nullopt;
  return or_usage_error(profiles::load_profile(library, preset).map_error([](const std::string& cause) {
    return "GPUCHECK_PROFILE: " + cause;
  }));
}

/// What the command line says replaces what a saved report says.
void apply_selection(const CheckOptions& options, Selection& selection) {
  selection.level = options.level.value_or(selection.level);
  selection.strict = selection.strict || options.strict;
  if (options.only.empty() && options.skip.empty()) return;
  selection.only = options.only;
  selection.skip = options.skip;
}

void inspect_machine(const CheckOptions& options, const profiles::Profile& profile, Report& report) {
  checks::Plan plan = checks::make_plan(report.selection, profile);
  plan.devices = options.devices;
  plan.kernels = options.kernels;
  report.gpucheck = GPUCHECK_VERSION;
  report.created = fmt::format("{:%Y-%m-%dT%H:%M:%S}Z", fmt::gmtime(std::time(nullptr)));
  ProgressLine progress(options.system);
  report.facts = or_usage_error(
      checks::collect(options.system, plan, [&](const std::string& activity) { progress.show(activity); }));
}

Exit run_check(const CheckOptions& options) {
  Report report = options.from.empty() ? Report() : read_report(options.from);
  const std::optional<profiles::Profile> profile = choose_profile(options, report);
  apply_selection(options, report.selection);
  // A saved report's filters were for its own profile, so only those typed now can be mistakes.
  or_usage_error(checks::validate_selection({report.selection.level, options.only, options.skip},
                                            profile.value_or(profiles::Profile())));
  for (const std::string& device : options.devices) {
    if (parse_integer<unsigned>(device) || matches_glob("GPU-?*", device) || matches_glob("MIG-?*", device)) continue;
    throw UsageError(
        fmt::format("--device {}: give a CUDA index such as 0, or a UUID that starts with GPU-", shell_word(device)));
  }
  // Opened before the work, so that a wrong path does not cost a long run.
  std::list<platform::OutputFile> files;
  for (const std::string& path : options.outputs) {
    or_usage_error(format_of_file(path));
    if (platform::same_file(path, options.profile))
      throw UsageError(path + ": the output is the profile, which it would destroy");
    with_file(path, [&] { files.emplace_back(path); });
  }

  if (options.from.empty()) {
    inspect_machine(options, profile.value_or(profiles::Profile()), report);
  } else if (!options.devices.empty()) {
    or_usage_error(checks::select_gpus(report.facts, options.devices));
  }
  checks::judge(report, profile);

  auto file = files.begin();
  for (const std::string& path : options.outputs) {
    with_file(path, [&] {
      platform::write_fully(file->descriptor(), render(report, *format_of_file(path), {.verbose = options.verbose}));
      file++->commit();
    });
  }
  print(render(report, options.format, {.colour = wants_colour(options.system), .verbose = options.verbose}));
  return std::array{Exit::pass, Exit::fail, Exit::incomplete}.at(static_cast<size_t>(report.verdict));
}

}  // namespace

void add_check_command(CLI::App& program, Exit& exit) {
  const auto options = std::make_shared<CheckOptions>();
  CLI::App& command = *program.add_subcommand("check", "Inspect the machine, test its GPUs and give a verdict");
  const auto not_empty = [](const std::string& value) { return value.empty() ? "the value is empty" : ""; };
  const auto add_list = [&](const char* flag, Strings& values, const char* value_name, const char* help) {
    return command.add_option(flag, values, help)->option_text(value_name)->allow_extra_args(false);
  };
  command.add_option("--profile", options->profile, "Compare the machine with this profile")
      ->type_name("NAME|FILE")
      ->check(not_empty);
  add_choice<Level>(command, "--level", options->level, "How much to run (default quick)");
  add_choice<Format>(command, "--format", options->format, "The format on stdout (default text)");
  add_list("--output", options->outputs, "FILE", "Also write the report, in the format of the file's ending");
  add_list("--only", options->only, "GLOB", "Run only these checks")->delimiter(',');
  add_list("--skip", options->skip, "GLOB", "Leave out these checks")->delimiter(',');
  add_list("--device", options->devices, "LIST", "Test only these GPUs, by CUDA index or UUID")->delimiter(',');
  add_timeout(command, options->system);
  command.add_flag("--strict", options->strict, "Fail on warnings too");
  add_choice<Kernels>(command, "--kernels", options->kernels, "Which kernel image to load (default auto)");
  command.add_option("--from", options->from, "Judge a saved report again, not this machine")
      ->type_name("REPORT.json")
      ->check(not_empty);
  command.add_flag("--verbose", options->verbose, "Show every check");
  command.callback([options, &exit] { exit = run_check(*options); });
}

}  // namespace gpucheck::cli
