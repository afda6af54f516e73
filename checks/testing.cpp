#include "checks/testing.hpp"

#include "checks/probes/compilers.hpp"
#include "checks/probes/driver.hpp"
#include "checks/probes/probes.hpp"
#include "checks/probes/program.hpp"
#include "platform/worker.hpp"

namespace gpucheck::checks {
namespace {

GpuTests run_tests(const System& system, const TestRequest& request, const Progress& progress) {
  const auto show = [&](std::string_view activity) { progress(fmt::format("GPU {}: {}", request.device, activity)); };
  GpuTests tests;
  const auto fate = platform::ask_worker(system, {"tests", write_json(request), {}, show}, tests);
  // A hang or crash belongs to the first test that was asked for and is not there, or else to the context.
  const auto blame = [&](bool asked, auto& result) { return asked && platform::blame(fate, result); };
  const bool blamed = blame(true, tests.free_bytes) || blame(!request.transfers.empty(), tests.bandwidth) ||
                      blame(true, tests.kernels) || blame(request.matmul, tests.matmul) ||
                      blame(request.matmul_double, tests.matmul_double) || blame(request.encoder, tests.encoder) ||
                      blame(request.memtest, tests.memtest) || blame(request.burn_seconds > 0, tests.burn);
  if (fate && !blamed) tests.free_bytes = *fate;
  return tests;
}

void on_all_at_once(Facts& facts, const std::function<void(Gpu&)>& work) {
  std::vector<std::future<void>> runs;
  for (Gpu& gpu : facts.gpus) {
    if (gpu.selected) runs.push_back(alongside([&] { work(gpu); }));
  }
  for (std::future<void>& run : runs) run.get();
}

/// Runs one long test in a worker of its own, on a GPU whose kernels have loaded.
template <class Result>
void run_long_test(const System& system, TestRequest request, const Progress& progress, Gpu& gpu,
                   Observed<Result> GpuTests::*result) {
  if (!gpu.tests.kernels) return;
  request.device = gpu.cuda->index;
  request.kernels = *gpu.tests.kernels;
  const GpuTests tests = run_tests(system, request, progress);
  gpu.tests.*result = !tests.free_bytes ? tests.free_bytes.missing()
                      : !tests.kernels  ? tests.kernels.missing()
                                        : tests.*result;
}

void read_counters_again(const System& system, Facts& facts) {
  const NvmlAnswers nvml = ask_nvml(system);
  const Observed<KernelLog> log = probe_kernel_log(system);
  const Strings earlier = mapped(facts.kernel.log.value_or({}).xids, &Xid::line);
  for (Gpu& gpu : facts.gpus) {
    const NvmlDevice* device =
        first_where(nvml.devices, [&](const NvmlDevice& one) { return one.bus_id == gpu.bus_id; });
    if (device != nullptr) gpu.nvml_afterwards = seen(*device, "NVML");
    gpu.new_xids = log.map([&](const KernelLog& now) {
      return where(now.xids, [&](const Xid& xid) { return xid.bus_id == gpu.bus_id && !has(earlier, xid.line); });
    });
  }
}

}  // namespace

void test_gpus(const System& system, const Plan& plan, const Observed<std::string>& scratch, const Progress& progress,
               Facts& facts) {
  std::vector<Version> capabilities;
  for (const Gpu& gpu : facts.gpus) {
    if (gpu.selected && plan.run_program) add_once(capabilities, gpu.cuda->compute_capability);
  }
  auto building = alongside([&]() -> Observed<Build> {
    if (!plan.build || !facts.toolkit.version) return {};
    return scratch ? build_program(system, facts.toolkit, capabilities, *scratch) : scratch.missing();
  });
  // GPUs take turns here, since they share links and would lower each other's figures.
  for (Gpu& gpu : facts.gpus) {
    if (!gpu.selected || !plan.context) continue;
    progress(fmt::format("testing GPU {}", gpu.cuda->index));
    gpu.tests = run_tests(system,
                          {.device = gpu.cuda->index,
                           .kernels = plan.kernels,
                           .transfers = plan.transfers,
                           .matmul = plan.matmul,
                           .encoder = plan.encoder,
                           .matmul_double = plan.matmul_double,
                           .matmul_size = plan.matmul_size},
                          progress);
  }
  if (plan.memtest)
    on_all_at_once(facts,
                   [&](Gpu& gpu) { run_long_test(system, {.memtest = true}, progress, gpu, &GpuTests::memtest); });

  progress("compiling with nvcc");
  facts.build = building.get();
  const bool built = facts.build && facts.build->run.exit_code == 0;
  // The fix for a failed build is often another compiler.
  if (facts.build && !built && facts.toolkit.other_compilers.empty())
    facts.toolkit.other_compilers = installed_compilers(system);
  if (plan.run_program && built) {
    progress("running what nvcc built");
    on_all_at_once(facts, [&](Gpu& gpu) { gpu.program = run_program(system, gpu.cuda->index, *scratch); });
  }

  if (!plan.burn) return;
  on_all_at_once(facts, [&](Gpu& gpu) {
    run_long_test(system, {.burn_seconds = plan.burn_seconds}, progress, gpu, &GpuTests::burn);
  });
  if (std::ranges::any_of(facts.gpus, [](const Gpu& gpu) { return !gpu.tests.burn.lacks(Gap::not_collected); }))
    read_counters_again(system, facts);
}

}  // namespace gpucheck::checks
