#include "preflight/preflight.hpp"

#include "checks/collect.hpp"
#include "checks/probes/installations.hpp"
#include "checks/probes/probes.hpp"
#include "checks/probes/scratch.hpp"
#include "checks/rules/toolkit_advice.hpp"
#include "core/usage_error.hpp"
#include "platform/os/files.hpp"
#include "platform/os/own_program.hpp"
#include "platform/os/parallel.hpp"
#include "preflight/lab_run.hpp"
#include "preflight/real/sandbox.hpp"

namespace gpucheck::preflight {
namespace {

/// The newest version of each family that this machine's libstdc++ defines.
std::map<std::string, Version> cpp_runtime_of(const checks::LoaderModel& loader) {
  const LibrarySearch search = loader.search("libstdc++.so.6");
  std::map<std::string, Version> newest;
  if (search.winner() == nullptr) return newest;
  // The names of symbol versions, such as GLIBCXX_3.4.30, are strings near the start of the file.
  const std::string start = platform::read_start(search.winner()->real, 2 << 20).value_or("");
  for (const std::string& text : split(start, '\0')) {
    if (!text.starts_with("GLIBCXX_") && !text.starts_with("CXXABI_")) continue;
    const Strings parts = split(text, '_');
    const auto version = Version::parse(parts.back());
    if (version && parts.size() == 2) newest[parts[0]] = std::max(newest[parts[0]], *version);
  }
  return newest;
}

std::vector<Lab> this_machine_as_labs(const platform::System& system) {
  const auto loader = std::make_shared<checks::LoaderModel>(system);
  std::vector<Lab> labs =
      checks::labs_of(checks::collect(system, {.cmake = true}, [](const std::string& /*activity*/) {}).value());
  for (Lab& lab : labs) {
    lab.cpp_runtime = cpp_runtime_of(*loader);
    lab.can_load = [loader](const std::string& soname) { return loader->search(soname).winner() != nullptr; };
  }
  return labs;
}

std::string describe_no_build(const std::optional<Proof>& proof, const Problems& problems) {
  if (!proof) return problems.sources.empty() ? "It was only read" : "It was only read, and nothing was compiled";
  if (proof->is_own_build) return fmt::format("Its own build did not finish with CUDA {}", proof->cuda);
  return fmt::format("It was read, and CUDA {} did not build it", proof->cuda);
}

/// What the last line says was done. Scripts get it in `found`.
Finding describe_proof(const std::optional<Proof>& proof, const Lab& lab, const Problems& problems) {
  Finding finding{.id = "preflight.proof", .status = Status::pass, .found = "read"};
  if (!proof || proof->compiled == 0) {
    finding.summary = describe_no_build(proof, problems);
    if (proof) finding.found = "not_built";
    return finding;
  }
  const bool is_whole = proof->compiled == proof->sources;
  // gpucheck's own commands leave out the flags that the lab would refuse.
  const bool is_mended =
      !proof->is_own_build && proof->is_linked && has(mapped(problems.found, &Problem::status), Status::fail);
  const bool is_built = is_whole && proof->is_linked && !is_mended;
  const std::string done = is_built    ? "It was built and linked"
                           : is_mended ? "Its sources were compiled, with gpucheck's own flags,"
                           : is_whole
                               ? "It was compiled, but not linked,"
                               : fmt::format("{} of {} compiled", proof->compiled, counted(proof->sources, "source"));
  if (!proof->has_labs_cpu) {
    finding.summary = fmt::format("{} with CUDA {} for this machine's {} CPU, and {} has {}",
                                  is_built ? "It was compiled and linked" : done, proof->cuda, platform::own_cpu(),
                                  lab.name, lab.cpu.value_or(""));
    finding.found = "compiled_with_another";
  } else if (proof->has_labs_toolkit) {
    finding.summary = fmt::format("{} with {}'s toolkit, CUDA {}", done, lab.name, proof->cuda);
    finding.found = is_built ? "built" : "compiled";
  } else {
    finding.summary = fmt::format("{} with another toolkit, CUDA {}{}", is_built ? "It was compiled and linked" : done,
                                  proof->cuda, lab.cuda ? fmt::format(", and {} has {}", lab.name, *lab.cuda) : "");
    finding.found = "compiled_with_another";
  }
  return finding;
}

Finding describe_compile(const Proof& proof) {
  return {"preflight.compile", Status::pass,
          proof.is_own_build ? fmt::format("The project's own build compiles {} with nvcc {}",
                                           counted(proof.compiled, "source"), proof.cuda)
                             : fmt::format("nvcc {} compiles {}{}", proof.cuda, counted(proof.compiled, "source"),
                                           proof.target.empty() ? "" : " for " + proof.target)};
}

std::string describe_reading(const Problems& problems, const std::vector<Lab>& labs) {
  Strings read;
  if (!problems.sources.empty()) read.push_back(counted(problems.sources.size(), "source"));
  if (!problems.binaries.empty()) read.push_back(counted(problems.binaries.size(), "built file"));
  return fmt::format("Read {} for {}", read.empty() ? "the build" : listed(read), checks::describe_labs(labs));
}

/// What the real tools found for the last lab, which is the only one that they run for, counts for all.
void share_real_problems(std::vector<Problems>& by_lab, size_t found_by_reading) {
  const std::vector<Problem>& found = by_lab.back().found;
  for (size_t lab = 0; lab + 1 < by_lab.size(); ++lab) {
    for (size_t at = found_by_reading; at < found.size(); ++at) {
      if (found[at].kind == "compile" || found[at].kind == "link") by_lab[lab].add(found[at]);
    }
  }
}

}  // namespace

Preflight::Preflight(const platform::System& system, PreflightOptions options,
                     const std::optional<profiles::Profile>& profile)
    : system_(system),
      options_(std::move(options)),
      labs_(profile ? checks::labs_of(*profile) : this_machine_as_labs(system)) {
  if (options_.effort == Effort::read) return;
  Toolkit toolkits;
  checks::find_installations(system, checks::probe_environment(system, {}), toolkits);
  if (const Installation* nearest = nearest_toolkit(toolkits.installations, labs_.back())) toolkit_ = *nearest;
  if (options_.goes_without_sandbox) return;
  const Result<void> sandbox = check_sandbox(system);
  has_sandbox_ = sandbox.has_value();
  if (!sandbox && options_.effort == Effort::build)
    throw UsageError(
        fmt::format("--build runs the project's code, and there is no sandbox for it: {}. For code that you trust, add "
                    "--no-sandbox",
                    sandbox.error()));
}

Result<std::vector<Finding>> Preflight::check(const Strings& paths) const {
  return check_all(mapped(paths, [](const std::string& path) { return Named{path, path}; }), false);
}

Result<std::vector<Finding>> Preflight::check_apart(const std::string& path, const std::string& shown) const {
  return check_all({{path, shown}}, true);
}

bool Preflight::has_labs_toolkit() const { return toolkit_ && labs_.back().cuda == toolkit_->version->first(2); }

Result<Proof> Preflight::try_real_tools(const HandIn& hand_in, LabRun& run, bool is_apart) const {
  const Lab& lab = labs_.back();
  if (!toolkit_ && lab.gpu) return error("no toolkit here builds for compute capability {}", *lab.gpu);
  if (!toolkit_) return error("there is no toolkit here");
  std::optional<platform::TemporaryFolder> scratch;
  const auto made = checks::make_scratch(system_, scratch);
  if (!made) return error("{}", made.missing().detail);
  Workshop workshop{system_, *toolkit_, has_labs_toolkit(), platform::final_target(*made),
                    is_apart ? 1 : std::min<size_t>(platform::core_count(), 8)};
  workshop.has_labs_cpu = !lab.cpu || *lab.cpu == platform::own_cpu();
  if (has_sandbox_ && (is_apart || options_.effort == Effort::build || !hand_in.unpacked.empty()))
    workshop.sandbox = sandbox_command(system_, {toolkit_->root, hand_in.roots, workshop.scratch,
                                                 lab.cuda ? std::optional(lab.cuda->text()) : std::nullopt});
  return options_.effort == Effort::build ? run.build(workshop, options_.build_seconds) : run.compile(workshop);
}

Result<std::vector<Finding>> Preflight::check_all(const std::vector<Named>& paths, bool is_apart) const try {
  HandIn hand_in{Project(options_.excluded, is_apart)};
  for (const Named& named : paths) add_path(hand_in, system_, named.path, named.shown, is_apart);
  std::vector<Problems> by_lab(labs_.size());
  std::list<LabRun> runs;
  for (size_t at = 0; at < labs_.size(); ++at) runs.emplace_back(hand_in, labs_[at], by_lab[at]).read();
  LabRun& run = runs.back();
  const Lab& lab = labs_.back();
  Problems& problems = by_lab.back();

  std::optional<Proof> proof;
  if (options_.effort != Effort::read && run.has_sources()) {
    const size_t found_by_reading = problems.found.size();
    const Result<Proof> tried = try_real_tools(hand_in, run, is_apart);
    if (tried) {
      proof = *tried;
      share_real_problems(by_lab, found_by_reading);
    } else if (options_.effort == Effort::build) {
      problems.cannot_decide("the project's own build", tried.error());
    } else {
      problems.cannot_verify("a real compile", tried.error());
    }
    if (!has_labs_toolkit() && lab.cuda >= checks::first_cuda_on_conda_forge())
      problems.cannot_verify(fmt::format("a build with CUDA {}", *lab.cuda),
                             fmt::format("gpucheck setup {} --apply installs it, with no root", *lab.cuda));
  }
  run.note_gaps();
  if (problems.sources.empty() && problems.binaries.empty() && problems.found.empty() && problems.decisive.empty()) {
    return error("{}: there is no C, C++ or CUDA source and no built program to check{}",
                 join(mapped(paths, &Named::shown), ", "),
                 hand_in.archives.empty()
                     ? ""
                     : "; name one of its archives, or use --each: " + listed(hand_in.archives).substr(0, 300));
  }
  std::vector<Finding> findings{{"preflight.read", Status::pass, describe_reading(problems, labs_)}};
  if (proof && proof->compiled > 0) findings.push_back(describe_compile(*proof));
  append(findings, findings_of(by_lab));
  findings.push_back(describe_proof(proof, lab, problems));
  return findings;
} catch (const RefusedInput& refusal) {
  return error("{}", refusal.what());
}

}  // namespace gpucheck::preflight
