// Cards that the driver has lost, or has failed to start.

#include "checks/rules/gpu_outcomes.hpp"
#include "checks/rules/hardware_advice.hpp"
#include "checks/rules/logged_errors.hpp"
#include "checks/rules/node_gpus.hpp"
#include "checks/rules/rules.hpp"
#include "checks/rules/topology.hpp"
#include "core/driver_errors.hpp"

namespace gpucheck::checks {
namespace {

const Strings& phrases_of_loss() {
  static const Strings phrases{"fallen off the bus", "RmInitAdapter failed", "rm_init_adapter failed"};
  return phrases;
}

/// One lost GPU can stop CUDA on all, so this looks at every card, whoever's it is.
Outcome driver_reaches_gpu(const Facts& facts) {
  if (cuda_works(facts)) return pass("The driver reaches a GPU");
  if (!cuda_fails(facts)) return skip("Nothing says that a GPU was lost");
  Strings addresses;
  for (const Xid& xid : facts.kernel.log.or_empty().xids) add_once(addresses, xid.bus_id);
  std::vector<Outcome> failures;
  for (const std::string& bus_id : addresses) {
    const Gpu* listed = first_where(facts.gpus, [&](const Gpu& gpu) { return gpu.bus_id == bus_id; });
    const auto problem = xid_problem(facts, current_xids(facts, listed != nullptr ? *listed : Gpu{.bus_id = bus_id}));
    if (problem && problem->status == Status::fail) failures.push_back(*problem);
  }
  if (!failures.empty()) {
    Outcome first = failures.front();
    first.further.assign(failures.begin() + 1, failures.end());
    return first;
  }
  const auto line = last_log_line_with(facts, phrases_of_loss());
  const Missing& nvml_failure = facts.driver.unreachable_gpus.empty() ? facts.driver.nvml_driver_version.missing()
                                                                      : facts.driver.unreachable_gpus.front().reason;
  const bool nvml_lost_it = nvml_failure.code == nvml_error::gpu_is_lost;
  if (!line && !nvml_lost_it) return skip("Nothing says that a GPU was lost");
  const bool fell_off = nvml_lost_it || contains(*line, "fallen off");
  Outcome lost = fail(fell_off ? "The GPU has fallen off the bus" : "The driver cannot start the GPU",
                      line ? "The kernel log says: " + *line : sentence(nvml_failure.detail), power_cycle(facts, ""));
  for (const PciDevice& card : pci_gpus(facts)) {
    if (line && mentions(*line, {card.bus_id})) lost.bus_id = card.bus_id;
  }
  return lost;
}

bool is_silent_on_bus(const Facts& facts, const Gpu& gpu) {
  const PciDevice* card = card_of(facts, gpu);
  return card != nullptr && card->responds.is(false);
}

/// What shows that the driver lost this card, or failed to start it.
Strings signs_of_loss(const Facts& facts, const Gpu& gpu) {
  Strings signs;
  if (is_silent_on_bus(facts, gpu)) signs.emplace_back("It does not answer on the PCI bus.");
  // The driver logs a bus id without the function number that follows the dot.
  const std::string address = gpu.bus_id.substr(0, gpu.bus_id.find('.'));
  const auto line = last_log_line(
      facts, [&](const std::string& one) { return mentions(one, {address}) && mentions(one, phrases_of_loss()); });
  const auto xids = xid_problem(facts, current_xids(facts, gpu));
  if (xids && xids->status == Status::fail) signs.push_back(xids->detail);
  if (line && !mentions(join(signs, ""), {*line})) signs.push_back("The kernel log says: " + *line);
  return signs;
}

Outcome card_is_offered(const Facts& facts, const Gpu& gpu) {
  if (!cuda_works(facts) || (!gpu.cuda && gpu_access_is_restricted(facts)))
    return skip("Not every GPU need be visible here");
  if (gpu.cuda || is_hidden_by_mig(facts, gpu)) return pass("CUDA offers every card");
  Strings signs = gpu.nvml ? Strings() : signs_of_loss(facts, gpu);
  if (!gpu.nvml && !facts.driver.unreachable_gpus.empty())
    signs.push_back(sentence(facts.driver.unreachable_gpus.front().reason.detail));
  const std::string count = fmt::format("CUDA offers {} of the {} on the bus", *facts.driver.visible_gpus,
                                        counted(pci_gpus(facts).size(), "GPU"));
  if (signs.empty()) {
    return unfit_for_jobs(
        warn(count, fmt::format("It does not offer {}.", gpu.bus_id),
             "see that you may use its /dev/nvidia file, and look for the driver's reason:" + read_kernel_log(facts)));
  }
  const std::string evidence = join(signs, "\n");
  return fail(mentions(evidence, {"Adapter failed", "_adapter failed"}) ? "The driver failed to start the GPU"
                                                                        : "The driver has lost the GPU",
              evidence, power_cycle(facts, gpu.bus_id));
}

/// A GPU that the driver has lost can still have a handle and an address, and fail only the queries that reach it.
const Missing* answer_of_loss(const NvmlDevice& nvml) {
  for (const Missing* answer :
       {&nvml.name.missing(), &nvml.uuid.missing(), &nvml.serial.missing(), &nvml.vbios.missing(),
        &nvml.minor_number.missing(), &nvml.link.missing(), &nvml.active_nvlinks.missing(),
        &nvml.uncorrected_ecc_errors.missing(), &nvml.remapped_rows.missing(), &nvml.retired_pages.missing(),
        &nvml.slowdown_reasons.missing(), &nvml.temperature.missing(), &nvml.processes.missing(),
        &nvml.load_percent.missing(), &nvml.watts.missing(), &nvml.power_limit_watts.missing(),
        &nvml.recovery_action.missing()}) {
    if (has(std::array{nvml_error::gpu_is_lost, nvml_error::reset_required}, answer->code)) return answer;
  }
  return nullptr;
}

Outcome out_of_reach(const Facts& facts, const Gpu& gpu, const Missing& reason) {
  Strings signs = signs_of_loss(facts, gpu);
  signs.insert(signs.begin(), sentence(reason.detail));
  if (reason.code == nvml_error::reset_required)
    return fail("The GPU needs a reset before it can be used", join(signs, "\n"), reset_gpu(facts, gpu.bus_id));
  return fail(reason.code == nvml_error::gpu_is_lost ? "The driver has lost the GPU" : "NVML cannot reach the GPU",
              join(signs, "\n"), power_cycle(facts, gpu.bus_id));
}

Outcome nvml_reaches_card(const Facts& facts, const Gpu& gpu) {
  const Observed<Version>& nvml = facts.driver.nvml_driver_version;
  const Missing& reason = gpu.nvml.missing();
  if (!gpu.nvml.has_failed() && gpu.nvml) {
    const Missing* loss = answer_of_loss(*gpu.nvml);
    if (loss != nullptr) return out_of_reach(facts, gpu, *loss);
    if (!is_silent_on_bus(facts, gpu)) return pass("NVML describes the GPU");
    return fail("The GPU has fallen off the bus", join(signs_of_loss(facts, gpu), "\n"),
                power_cycle(facts, gpu.bus_id));
  }
  if (!cuda_works(facts)) return unknown("The driver does not describe this GPU", sentence(reason.detail));
  if (!gpu.cuda) return skip("NVML does not describe this GPU");
  if (nvml.has_failed() || !gpu.nvml.has_failed()) {
    Outcome unseen = skip("NVML does not describe this GPU");
    unseen.detail = sentence(reason.detail);
    unseen.status_for_node = Status::unknown;
    return unseen;
  }
  return out_of_reach(facts, gpu, reason);
}

}  // namespace

Checks lost_gpu_checks() {
  return {{"driver.gpu-lost",
           driver_reaches_gpu,
           About::gpu,
           "The driver has not lost the GPU, or failed to start it.",
           {"access.visible-devices"}}};
}

Checks reach_checks() {
  return {{"gpu.all-offered",
           card_is_offered,
           About::gpu,
           "CUDA offers every card on the bus, unless something hides some on purpose.",
           {"driver.init"}},
          {"health.reachable",
           nvml_reaches_card,
           About::gpu,
           "NVML reaches each GPU that CUDA lists.",
           {"gpu.all-offered"}}};
}

}  // namespace gpucheck::checks
