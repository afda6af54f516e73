// The Python environment: whether its packages can use the GPU.
#include "checks/explain/log_scanner.hpp"
#include "checks/rules/python_causes.hpp"
#include "checks/rules/rules.hpp"

namespace gpucheck::checks {
namespace {

bool python_is_required(const Facts& facts, const Profile& profile) {
  return facts.python->tests_all || !profile.python_packages.empty();
}

/// The packages that the user can be taken to want on the GPU.
std::vector<PythonPackage> packages_in_question(const Facts& facts, const Profile& profile) {
  if (!facts.python || facts.python->dead_link) return {};
  return where(facts.python->packages, [&](const PythonPackage& package) {
    return package.run || is_meant_for_gpu(facts, package, profile.python_packages.contains(package.name));
  });
}

/// An outcome that is worth a line although it is no problem. Reports show those that say what was found.
Outcome note(Outcome outcome, const std::string& found) {
  outcome.found = found;
  return outcome;
}

/// The first outcome carries the others, so that each becomes a finding.
Outcome all_of(std::vector<Outcome> outcomes) {
  Outcome first = outcomes.at(0);
  first.further = {outcomes.begin() + 1, outcomes.end()};
  return first;
}

Outcome warn_of_dead_link(const PythonEnvironment& environment) {
  const std::string link = fmt::format("{} is a link to {}", environment.interpreter, *environment.dead_link);
  const char* effect =
      "The shell passes it over and starts another Python, which has none of this environment's packages.";
  if (environment.is_link_denied)
    return warn(link + ", in a folder that you may not open", effect,
                "make the environment anew as yourself, and not with sudo.");
  return warn(link + ", which does not exist", effect,
              fmt::format("install Python{} again, or make the environment anew with one that is installed.",
                          environment.version ? " " + environment.version->text() : ""));
}

Outcome describe_packages(const Facts& facts, const Profile& profile) {
  if (!facts.python)
    return skip(facts.python.lacks(Gap::absent) ? "There is no python on PATH" : "Python was not looked at");
  const PythonEnvironment& environment = *facts.python;
  if (environment.dead_link) {
    Outcome outcome = warn_of_dead_link(environment);
    if (python_is_required(facts, profile)) outcome.status = Status::fail;
    return outcome;
  }
  Strings names;
  size_t others = 0;
  std::optional<int> stated_cuda;
  for (const PythonPackage& package : packages_in_question(facts, profile)) {
    if (find_framework(package.name) == nullptr && names.size() >= 3) {
      ++others;
      continue;
    }
    names.push_back(name_and_release(package));
    if (package.is_cuda_build.is(false)) names.back() += " for the CPU";
    if (package.cuda && std::exchange(stated_cuda, package.cuda->part(0)) != package.cuda->part(0))
      names.back() += fmt::format(" for CUDA {}", package.cuda->first(2));
  }
  if (others > 0) names.push_back(counted(others, "other GPU package"));
  if (environment.unread_distributions > 0) {
    const std::string unread = counted(environment.unread_distributions, "package");
    return note(skip(fmt::format("{} in {} could not be read in time", unread, environment_name(facts))),
                unread + " unread");
  }
  if (names.empty()) return skip(environment_name(facts) + " has no GPU package");
  return pass(fmt::format("{}, in {}", join(names, ", "), environment_name(facts)));
}

/// A rule that reports each package whose cause belongs to the check `id`.
Rule causes_of(const std::string& id, const std::string& when_none) {
  return [=](const Facts& facts, const Profile& profile) {
    const std::vector<PythonPackage> packages = packages_in_question(facts, profile);
    if (packages.empty() || (id == "python.triton" && !has(mapped(packages, &PythonPackage::name), "triton")))
      return skip("There is no such package");
    std::vector<Outcome> problems;
    Strings other_causes;
    for (const PythonPackage& package : packages) {
      const auto cause = find_cause(facts, profile, package);
      if (cause && cause->check == id) problems.push_back(cause->outcome);
      if (cause) other_causes.push_back(package.name);
    }
    if (!problems.empty()) return all_of(problems);
    // A package gets only its first cause, so this check may not have been reached for it.
    if (!other_causes.empty())
      return skip(fmt::format("Another check has found a problem with {}", listed(other_causes)));
    return facts.python->unread_distributions > 0 ? skip("Some packages could not be read in time") : pass(when_none);
  };
}

Outcome outcome_of_run(const Facts& facts, const Profile& profile, const PythonPackage& package) {
  const std::string name = name_and_release(package);
  if (package.run.lacks(Gap::not_collected))
    return unknown(name + " was not run", "The saved report is of a run that did not test it.");
  if (!package.run)
    return unknown(name + " was not run", sentence(package.run.missing().detail) +
                                              command("gpucheck python " + shell_word(facts.python->interpreter)));
  const FrameworkRun& run = *package.run;
  if (run.passed) {
    const auto gpus = static_cast<uint64_t>(std::ranges::count_if(facts.gpus, &Gpu::selected));
    return pass(
        fmt::format("{} gets {} right on {}", name, listed(run.tests), gpus == 1 ? "the GPU" : counted(gpus, "GPU")));
  }
  if (find_cause(facts, profile, package) || rests_on_broken_framework(facts, profile, package))
    return skip(name + " fails for a cause that another check names");
  if (run.incompatible_package) {
    return fail(fmt::format("{} does not work with this release of {}", name, *run.incompatible_package),
                fmt::format("It failed at {}: {}", run.step, run.error.value_or("")),
                fmt::format("upgrade it, and if that does not help, install an older {}:", *run.incompatible_package) +
                    upgrade_package(facts, package));
  }
  const std::vector<LogMessage> known = messages_in(run.error.value_or(""));
  if (!known.empty() && !known.front().harmless && !known.front().fix.empty())
    return fail(fmt::format("{} fails at {}", name, run.step), run.error.value_or("") + "\n" + known.front().meaning,
                known.front().fix);
  return fail(
      fmt::format("{} fails at {}", name, run.step), run.error.value_or(""),
      run.timed_out
          ? "raise --timeout if the machine or its disk is only slow. Otherwise run gpucheck to test the GPU itself."
          : "mend what the error names. Failing that, " + get_suitable_build(facts, package));
}

Outcome frameworks_run(const Facts& facts, const Profile& profile) {
  if (!facts.python) return skip("There is no Python to run");
  std::vector<Outcome> outcomes;
  for (const PythonPackage& package : facts.python->packages) {
    if (is_to_be_run(facts, package, profile.python_packages.contains(package.name)))
      outcomes.push_back(outcome_of_run(facts, profile, package));
  }
  if (!outcomes.empty()) return all_of(outcomes);
  if (!facts.python->tests_all)
    return skip("Frameworks are run by gpucheck python, or for a profile that requires them");
  return unknown(environment_name(facts) + " has no framework to test",
                 fmt::format("It has none of {}.", listed(mapped(frameworks(), &Framework::name), "or")));
}

/// Whether nvcc matters depends on what the user means to do, so this only states how things stand.
Outcome extensions_can_be_built(const Facts& facts) {
  const PythonPackage* torch = find_package(facts, "torch");
  if (torch == nullptr || !torch->cuda || facts.toolkit.nvcc.lacks(Gap::not_collected))
    return skip("There is no torch for CUDA");
  // torch takes the toolkit that CUDA_HOME or CUDA_PATH names, and only then the one on PATH.
  std::optional<Version> nvcc = facts.toolkit.version ? std::optional(*facts.toolkit.version) : std::nullopt;
  for (const char* name : {"CUDA_PATH", "CUDA_HOME"}) {
    const ToolkitVariable* variable =
        first_where(facts.toolkit.variables, [&](const ToolkitVariable& one) { return one.name == name; });
    if (variable != nullptr) nvcc = variable->toolkit.value_or(Installation()).version;
  }
  const std::string found = nvcc ? "nvcc " + nvcc->first(2).text() : "no nvcc";
  if (nvcc && nvcc->part(0) == torch->cuda->part(0))
    return note(pass(fmt::format("For building extensions, torch finds {}, which suits it", found)), found);
  return note(
      skip(fmt::format("For building extensions, torch needs nvcc {} and finds {}", torch->cuda->part(0), found)),
      found);
}

Outcome jupyter_uses_it(const Facts& facts) {
  if (!facts.python || facts.python->jupyter_kernels.empty()) return skip("No Jupyter kernel names an interpreter");
  return all_of(mapped(facts.python->jupyter_kernels, [](const JupyterKernel& kernel) {
    if (kernel.uses_this_environment)
      return pass(fmt::format("The Jupyter kernel '{}' uses this environment", kernel.name));
    return note(skip(fmt::format("The Jupyter kernel '{}' uses another Python, {}, which was not tested", kernel.name,
                                 kernel.interpreter)),
                kernel.interpreter);
  }));
}

}  // namespace

Checks python_checks() {
  const Strings found{"python.environment"};
  return {{"python.environment",
           describe_packages,
           About::gpu,
           "The python on PATH exists, and its GPU packages can be listed.",
           {"gpu.query"}},
          {"python.gpu-build", causes_of("python.gpu-build", "No GPU framework is replaced by a CPU build"), About::gpu,
           "Some framework is built for CUDA, and no package for the CPU has overwritten one.", found},
          {"python.releases", causes_of("python.releases", "The packages are of releases that work together"),
           About::gpu, "Packages that must work together are built for the same CUDA and in the same version.", found},
          {"python.gpu-support", causes_of("python.gpu-support", "No package lacks code for the GPU"), About::gpu,
           "Each GPU package has code for each GPU.", found},
          {"python.driver-support", causes_of("python.driver-support", "No package is too new for the driver"),
           About::gpu, "The driver is new enough for each GPU package.", found},
          {"python.libraries", causes_of("python.libraries", "Each package finds its CUDA libraries"), About::gpu,
           "The loader gives each GPU package its CUDA libraries, whole, new enough and with every symbol.", found},
          {"python.triton", causes_of("python.triton", "Triton has what it needs to build its helper"), About::gpu,
           "Triton has a C compiler, Python's headers and a libcuda to link against.", found},
          {"python.run", frameworks_run, About::gpu,
           "Each framework that is tested gives the CPU's results on each GPU.", found, Level::quick},
          {"python.extensions", extensions_can_be_built, About::gpu,
           "The nvcc that torch would use is of torch's CUDA release. Another is only noted.", found},
          {"python.jupyter", jupyter_uses_it, About::gpu,
           "A Jupyter kernel uses this environment. One that uses another is only noted.", found}};
}

}  // namespace gpucheck::checks
