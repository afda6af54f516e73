#include "setup/instructions.hpp"

#include "checks/probes/compilers.hpp"
#include "checks/rules/toolkit_advice.hpp"
#include "core/layout.hpp"
#include "setup/conda.hpp"
#include "setup/packages.hpp"

namespace gpucheck::setup {
namespace {

std::string driver_step(const SetupPlan& plan) {
  const checks::ToolkitRelease* release = checks::find_release(plan.cuda);
  const int branch = release != nullptr ? release->driver_branch : 0;
  const bool works = checks::cuda_works(plan.facts);
  if (!works && checks::pci_gpus(plan.facts).empty() && checks::has_desktop_driver(plan.facts))
    return "Driver: none is needed, since no NVIDIA GPU is to be seen. Programs will build here, but not run.";
  if (!works && plan.facts.driver.libcuda)
    return "Driver: one is installed, but CUDA does not start. For the cause:" + checks::command("gpucheck");
  if (works && checks::driver_fit(plan.cuda, plan.facts.driver.max_cuda.value_or(plan.cuda)) == checks::DriverFit::fine)
    return fmt::format("Driver: nothing to do. It runs CUDA up to {}.", plan.facts.driver.max_cuda.value_or(plan.cuda));
  if (branch > checks::last_driver_branch(plan.facts).value_or(branch))
    return fmt::format("Driver: none for this card runs CUDA {}; the last is branch {}.", plan.cuda,
                       *checks::last_driver_branch(plan.facts));
  const std::string need = fmt::format(
      "Driver: CUDA {} needs branch {} or newer, so {}", plan.cuda, branch,
      checks::install_driver(plan.facts, plan.is_requested_version() ? std::optional(branch) : std::nullopt));
  return plan.is_requested_version()
             ? need
             : need + "\nIf that gives an older branch, run this again for the toolkit that goes with it.";
}

/// Sentences that say how the chosen release falls short of the request, or of this machine's GPU.
std::string toolkit_caveats(const SetupPlan& plan) {
  std::string text;
  if (plan.is_substitute()) {
    text +=
        fmt::format("{} has no CUDA {}. In its place comes {}", plan.is_on_jetson() ? "This JetPack" : "conda-forge",
                    listed(plan.profile.toolkit_version->spellings(), "or"), plan.cuda);
    if (plan.profile.compute_capability)
      text += builds_for_lab(plan.cuda, plan.profile) ? ", which builds for the lab's GPU"
                                                      : ", which cannot build for the lab's GPU";
    text += ". ";
  }
  for (const Version& gpu : checks::gpu_capabilities(plan.facts)) {
    const checks::Architecture* card = checks::find_architecture(gpu);
    if (card == nullptr || card->is_built_by(plan.cuda)) continue;
    return text + fmt::format("CUDA {} cannot build for this machine's GPU, which needs {} {}. ", plan.cuda,
                              card->first_cuda, card->last_cuda ? "to " + card->last_cuda->text() : "or newer");
  }
  return text;
}

/// The arguments with which the user can repeat this request.
std::string request_as_arguments(const SetupPlan& plan) {
  const ToolkitRequest& request = plan.options.request;
  if (!request.profile_name.empty()) return " --profile " + shell_word(request.profile_name);
  return request.version() ? " " + plan.cuda.text() : "";
}

std::string toolkit_step(const SetupPlan& plan) {
  const std::string caveats = toolkit_caveats(plan);
  const std::string step = "Toolkit: " + caveats;
  const std::string install = caveats.empty() ? "install" : "Install";
  if (!plan.needs_download())
    return step + fmt::format("CUDA {} is already in {}.{}", plan.cuda, plan.installed->root,
                              plan.options.with_libraries
                                  ? " gpucheck adds libraries only to a toolkit that it installed."
                                  : "");
  if (plan.is_on_jetson()) return step + (caveats.empty() ? "" : "So ") + checks::install_jetpack_toolkit(plan.facts);
  if (!plan.is_on_conda_forge())
    return step + install +
           fmt::format(
               " CUDA {} from NVIDIA's toolkit archive, since conda-forge has none that suits this "
               "machine. Its runfile needs no root if it is given a folder of your own.",
               plan.cuda);
  const ExtraPackages extra = extra_packages(plan);
  std::string notes = extra.packages.empty() ? "" : fmt::format("\nIt also installs {}.", listed(extra.packages));
  if (!extra.unknown.empty())
    notes += fmt::format("\nThe profile also asks for {}, which you must install yourself.", listed(extra.unknown));
  if (plan.options.apply)
    return step + fmt::format("CUDA {} goes from conda-forge into {}.", plan.cuda, plan.install_folder()) + notes;
  if (!find_conda(plan.options.request.system))
    notes += "\nThat needs micromamba, mamba or conda, and there is none here. " + how_to_get_micromamba();
  const std::string argument = request_as_arguments(plan);
  return step + install +
         fmt::format(" CUDA {}{} into your own folder, which needs no root:", plan.cuda,
                     plan.options.request.version() ? " from conda-forge" : ", or the nearest that conda-forge has,") +
         checks::command(
             fmt::format("gpucheck setup{} --apply{}", argument, plan.options.with_libraries ? " --libraries" : "")) +
         notes;
}

std::string compiler_step(const SetupPlan& plan) {
  const checks::ToolkitRelease* release = checks::find_release(plan.cuda);
  const std::optional<Version> newest = release != nullptr ? release->newest_gcc : std::nullopt;
  const std::string step =
      "Host compiler: " + (newest ? fmt::format("CUDA {} takes gcc up to {}. ", plan.cuda, *newest) : "");
  if (!plan.installed && plan.is_on_conda_forge())
    return step + "If the system's gcc does not work with it, the one that comes with it is used.";
  const Observed<Compiler> gcc =
      checks::identify_compiler(plan.options.request.system, "g++", plan.options.request.system.entries("PATH"));
  if (!gcc)
    return step + "There is no g++ here, so install it." + checks::install_package(plan.facts, "g++", "gcc-c++");
  if (!newest || gcc->family != "gcc" || std::is_lteq(gcc->version.against(*newest)))
    return step + fmt::format("This machine's {} will do.", gcc->version);
  return step +
         fmt::format("This machine's {} is too new, so install gcc {}, and give it to nvcc with -ccbin.", gcc->version,
                     *newest) +
         checks::install_package(plan.facts, "g++-" + newest->text(), "gcc" + newest->text() + "-c++");
}

std::string selection_step(const SetupPlan& plan) {
  // Until conda-forge has been asked, the release is only a guess, so the command names none.
  const bool is_certain = plan.options.apply || plan.installed || plan.options.request.version();
  const std::string env = is_certain ? "gpucheck env " + plan.cuda.text() : "gpucheck env" + request_as_arguments(plan);
  return "Select it in this shell, and keep it for new ones:" + checks::command("eval \"$(" + env + ")\"") +
         checks::command(env + " --write");
}

}  // namespace

std::string setup_instructions(const SetupPlan& plan) {
  std::string text;
  int number = 0;
  for (const std::string& step : {driver_step(plan), toolkit_step(plan), compiler_step(plan), selection_step(plan)})
    text += paragraphs(fmt::format("{}.", ++number), step, 3);
  return text;
}

}  // namespace gpucheck::setup
