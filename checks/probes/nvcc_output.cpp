#include "checks/probes/nvcc_output.hpp"

#include "core/lists.hpp"

namespace gpucheck::checks {
namespace {

void add_flag_values(Strings& values, const Strings& command, std::string_view flag) {
  for (size_t at = 0; at < command.size(); ++at) {
    if (command[at] == flag && at + 1 < command.size()) {
      add_once(values, command[++at]);
    } else if (command[at].starts_with(flag)) {
      add_once(values, command[at].substr(flag.size()));
    }
  }
}

}  // namespace

std::optional<Version> parse_nvcc_version(const std::string& banner) {
  const std::string_view line = rest_of_line(banner, ", release ").value_or("");
  auto release = Version::parse_start(line);
  auto full = Version::parse_start(rest_of_line(line, ", V").value_or(""));
  return release && full && full->first(2) == *release ? full : release;
}

std::vector<Version> parse_gpu_codes(const std::string& listing) {
  std::vector<Version> capabilities;
  for (const std::string& word : words(listing)) {
    const auto number = word.starts_with("sm_") ? parse_integer<int>(word.substr(3)) : std::nullopt;
    if (number > 0) add_once(capabilities, capability_of_architecture(*number));
  }
  std::ranges::sort(capabilities);
  return capabilities;
}

DryRun parse_dry_run(const std::string& output) {
  DryRun run;
  if (const auto top = rest_of_line(output, "#$ TOP=")) run.top = *top;
  if (const auto path = rest_of_line(output, "#$ PATH=")) run.path = split(*path, ':');
  add_flag_values(run.library_folders, shell_words(rest_of_line(output, "#$ LIBRARIES=").value_or("")), "-L");
  for (const std::string& line : split(output, '\n')) {
    const Strings command = shell_words(line);
    if (command.size() < 3 || command[0] != "#$" || !has(command, "-E")) continue;
    run.host_compiler = command[1];
    add_flag_values(run.include_folders, command, "-I");
    break;
  }
  add_flag_values(run.include_folders, shell_words(rest_of_line(output, "#$ INCLUDES=").value_or("")), "-I");
  return run;
}

}  // namespace gpucheck::checks
