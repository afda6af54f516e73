// The test program that the user's own nvcc builds, and its run on each GPU.

#include "checks/rules/rules.hpp"
#include "checks/rules/toolkit_advice.hpp"

namespace gpucheck::checks {
namespace {

/// The lines of a compiler's output that say what went wrong, or else its start.
std::string first_errors(const std::string& output) {
  const Strings lines = where(split(output, '\n'), [](const std::string& line) { return !trim(line).empty(); });
  Strings errors = where(lines, [](const std::string& line) {
    return matches_glob("*error*", line) || matches_glob("*fatal*", line) || contains(line, "cannot ") ||
           contains(line, "undefined ");
  });
  if (errors.empty()) errors = lines;
  errors.resize(std::min<size_t>(errors.size(), 2));
  return join(mapped(errors, [](const std::string& line) { return line.substr(0, 300); }), "\n");
}

Outcome failed_build(const Facts& facts, const ToolRun& run) {
  return fail(
      "nvcc cannot build a small CUDA program", first_errors(run.output),
      fmt::format("mend what nvcc reports, or install the toolkit in {} again.", facts.toolkit.root.value_or("use")));
}

Outcome program_builds(const Facts& facts) {
  if (!facts.toolkit.version) return skip("There is no nvcc");
  if (facts.build.lacks(Gap::not_collected)) return unknown("The test program was not built");
  if (facts.build.lacks(Gap::denied))
    return unknown("The test program could not be built",
                   sentence(facts.build.missing().detail) + " Set TMPDIR to a folder with room.");
  if (!facts.build) {
    return fail("nvcc does not get through a small CUDA program", sentence(facts.build.missing().detail),
                "raise --timeout if the machine is only slow. Otherwise install the toolkit again.");
  }
  if (facts.build->run.exit_code != 0) return failed_build(facts, facts.build->run);
  const Strings targets = mapped(
      facts.build->targets, [](const Version& target) { return fmt::format("sm_{}", architecture_number(target)); });
  const auto has_run = [](const Gpu& gpu) { return gpu.program && gpu.program->exit_code == 0; };
  return pass(fmt::format("nvcc builds a program{}{}", targets.empty() ? "" : " for " + listed(targets),
                          std::ranges::any_of(facts.gpus, has_run) ? ", and it runs" : " and links it"));
}

Outcome program_runs(const Facts& facts, const Profile& profile, const Gpu& gpu) {
  if (!facts.toolkit.version) return skip("There is no nvcc");
  if (gpu.program.lacks(Gap::not_collected)) return unknown("The test program was not run");
  if (gpu.program.lacks(Gap::denied)) {
    return unknown("The test program could not be started",
                   sentence(gpu.program.missing().detail) + " Set TMPDIR to a folder that allows programs.");
  }
  if (gpu.program && gpu.program->exit_code == 0 && contains(gpu.program->output, "results are right")) {
    return pass("The program that nvcc built gives the right results");
  }
  const std::string reason = gpu.program ? first_errors(gpu.program->output) : gpu.program.missing().detail;
  const bool blames_versions = contains(reason, "insufficient") || contains(reason, "kernel image") ||
                               contains(reason, "PTX") || contains(reason, "invalid device function");
  return fail("The program that nvcc built does not work", reason.empty() ? "It printed no result." : sentence(reason),
              blames_versions ? get_suitable_toolkit(facts, profile)
                              : "if the other GPU tests pass, install the toolkit again. Otherwise mend those first.");
}

}  // namespace

Checks compile_checks() {
  return {{"compile.build",
           program_builds,
           About::toolkit,
           "The user's nvcc compiles and links a program that includes <functional> and <cmath>.",
           {"toolkit.host-compiler"},
           Level::quick},
          {"compile.run",
           program_runs,
           About::gpu_and_toolkit,
           "That program runs on each GPU, and its results are right.",
           {"compile.build", "toolkit.driver-support", "toolkit.gpu-support", "env.runtime", "gpu.context"},
           Level::quick}};
}

}  // namespace gpucheck::checks
