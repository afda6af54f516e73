// What kind of machine this is, and whether it has a GPU at all.

#include "checks/rules/advice.hpp"
#include "checks/rules/rules.hpp"

namespace gpucheck::checks {
namespace {

Outcome os_release(const Facts& facts) {
  const Host& host = facts.host;
  if (!host.os) return skip("The distribution is not known");
  Strings parts{host.os->name};
  if (host.arch) parts.push_back(*host.arch);
  if (host.glibc) parts.push_back("glibc " + host.glibc->text());
  if (!has_desktop_driver(facts)) parts.push_back(fmt::format("on {}", name_of(*host.platform)));
  if (host.container) parts.push_back(fmt::format("in {}", name_of(*host.container)));
  return pass(join(parts, ", "));
}

Outcome gpu_present(const Facts& facts) {
  const size_t count = std::max(pci_gpus(facts).size(), facts.gpus.size());
  if (count > 0) return pass(counted(count, "NVIDIA GPU"));
  if (facts.pci.lacks(Gap::not_collected)) return skip("The PCI bus was not looked at");
  // Without a bus to look at, only the driver can tell. A loaded module always has a card.
  const bool driver_may_know =
      facts.kernel.loaded || (!facts.pci && facts.driver.libcuda && !is_stub(*facts.driver.libcuda));
  if (!has_desktop_driver(facts) || driver_may_know) return skip("The PCI bus does not show this machine's GPUs");
  return fail("This machine has no NVIDIA GPU",
              facts.pci ? "There is none on the PCI bus, so CUDA programs cannot run here."
                        : "There is no PCI bus to look at, and no driver, so CUDA programs cannot run here.",
              "use a machine that has one. If this one only has to build CUDA code:" +
                  command("gpucheck --profile build-host"));
}

}  // namespace

Checks presence_checks() {
  return {{"os.release", os_release, About::machine, "The distribution, the CPU and glibc are identified."},
          {"gpu.present", gpu_present, About::gpu, "The machine has an NVIDIA GPU."}};
}

}  // namespace gpucheck::checks
