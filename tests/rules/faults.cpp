// The faults that DCGM, gpud, NHC and the cloud vendors' node checks look for. Each has a look-alike, which is healthy.

#include "checks/capture.hpp"
#include "checks/health.hpp"
#include "tests/support/doctest.hpp"
#include "tests/support/servers.hpp"

namespace gpucheck::tests {
namespace {

/// Each change is made to GPU 3, or to the node around it.
struct Server {
  Facts& facts;
  Gpu& gpu = facts.gpus[3];
  NvmlDevice& nvml = *gpu.nvml;
  PciDevice& card = (*facts.pci)[3];
  std::vector<RdmaPort>& ports = *facts.node.rdma_ports;

  void log(const std::string& lines) const { log_in_kernel(facts, lines); }
  void xid(const std::string& text) const { log("NVRM: Xid (PCI:0000:48:00): " + text); }
  void sxid(const std::string& text) const { log("nvidia-nvswitch1: SXid (PCI:0000:06:00.0): " + text); }
  /// Reads the GPU again, as after the tests.
  [[nodiscard]] NvmlDevice& afterwards() const {
    gpu.new_xids = seen(std::vector<Xid>());
    return *(gpu.nvml_afterwards = gpu.nvml);
  }
  [[nodiscard]] Transfer& copies(size_t direction) const { return gpu.tests.bandwidth->at(direction); }
};

using Change = void (*)(Server);

struct KnownFault {
  const char* name;
  /// As problems() gives it.
  const char* caught_by;
  Change fault;
  Change look_alike;
};

Missing nvml_says(int code) { return {Gap::failed, fmt::format("NVML returned error {}", code), code}; }

// clang-format off
const KnownFault gpu_faults[] = {
    {"a GPU is gone from the bus", "fail profile.node.gpus",
     [](Server s) { s.facts.pci->erase(s.facts.pci->begin() + 3); unlist_gpu(s.facts, 3); },
     [](Server s) { s.facts.pci->push_back({.bus_id = "0000:48:00.1", .device_class = 0x040300}); }},
    {"a GPU has fallen off the bus", "fail gpu.all-offered",
     [](Server s) { s.xid("79, GPU has fallen off the bus."); unlist_gpu(s.facts, 3); },
     [](Server s) { s.xid("79, GPU has fallen off the bus.\nNVRM: loading NVIDIA UNIX x86_64 Kernel Module"); }},
    {"a GPU reads as rev ff", "fail gpu.all-offered",
     [](Server s) { *s.card.responds = false; unlist_gpu(s.facts, 3); },
     [](Server s) { s.card.responds = Missing{Gap::absent}; }},
    {"a GPU reads as rev ff, and the driver has not noticed yet", "fail health.reachable",
     [](Server s) { *s.card.responds = false; },
     [](Server s) { s.card.responds = Missing{Gap::denied}; }},
    {"the driver failed to start a GPU", "fail gpu.all-offered",
     [](Server s) { s.log("NVRM: GPU 0000:48:00.0: RmInitAdapter failed! (0x62:0x40:2015)"); unlist_gpu(s.facts, 3); },
     [](Server s) { s.log("NVRM: GPU 0000:48:00.0: RmInitAdapter failed! (0x62:0x40:2015)"); }},
    {"NVML has lost a GPU", "fail health.reachable",
     [](Server s) { s.gpu.nvml = nvml_says(15); },
     [](Server s) { s.nvml.serial = Missing{Gap::unsupported}; }},
    {"NVML hangs", "driver.nvml",
     [](Server s) { s.facts.driver.nvml_driver_version = Missing{Gap::timed_out, "NVML gave no answer"}; },
     [](Server s) { s.nvml.recovery_action = Missing{Gap::unsupported}; }},
    {"the GPU's firmware times out", "fail health.xid",
     [](Server s) { s.xid("119, Timeout after 6s of waiting for RPC response from GPU3 GSP!"); },
     [](Server s) { s.xid("119, Timeout after 6s of waiting for RPC response\ngpucheck: reset GPU 0000:48:00.0"); }},
    {"the GPU has stopped processing", "fail health.xid",
     [](Server s) { s.xid("46, pid=1"); },
     [](Server s) { s.xid("43, pid=4021, name=python, Ch 00000008"); }},
    {"a memory error is not contained", "fail health.xid",
     [](Server s) { s.xid("95, Uncontained: FBHUB. RST: Yes, D-RST: No"); },
     [](Server s) { s.xid("31, pid=4021, name=python, Ch 00000008, MMU Fault"); }},
    {"an Xid is not in the catalogue", "warn health.xid",
     [](Server s) { s.xid("999, something new"); },
     [](Server s) { s.xid("13, Graphics SM Warp Exception: Out Of Range Address"); }},
    {"the log asks for a reboot", "fail health.xid",
     [](Server s) { s.nvml.recovery_action = Missing{Gap::unsupported}; s.xid("154, GPU recovery action changed from 0x0 (None) to 0x2 (Node Reboot Required)"); },
     [](Server s) { s.xid("154, GPU recovery action changed from 0x1 (GPU Reset Required) to 0x0 (None)"); }},
    {"the driver asks for a reset", "fail health.recovery",
     [](Server s) { *s.nvml.recovery_action = 1; },
     [](Server s) { s.xid("154, GPU recovery action changed from 0x0 (None) to 0x1 (GPU Reset Required)"); }},
    {"an uncorrectable ECC error", "fail health.ecc",
     [](Server s) { *s.nvml.uncorrected_ecc_errors = 1; },
     [](Server s) { s.nvml.remapped_rows->uncorrectable = 1; }},
    {"a storm of correctable ECC errors", "warn health.xid",
     [](Server s) { s.xid("92, High single-bit ECC error rate"); },
     [](Server s) { s.nvml.remapped_rows->correctable = 2; }},
    {"a row remapping is pending", "fail health.memory-repair",
     [](Server s) { *s.nvml.remapped_rows = {0, 1, true, false}; },
     [](Server s) { *s.nvml.remapped_rows = {0, 1, false, false}; }},
    {"row remapping has failed", "fail health.memory-repair",
     [](Server s) { *s.nvml.remapped_rows = {0, 8, false, true}; },
     [](Server s) { *s.nvml.remapped_rows = {0, 8, false, false}; }},
    {"a bank has no spare row", "warn health.memory-repair",
     [](Server s) { s.nvml.remapped_rows->uncorrectable = 8; *s.nvml.exhausted_banks = 1; },
     [](Server s) { s.nvml.remapped_rows->uncorrectable = 7; s.nvml.exhausted_banks = Missing{Gap::unsupported}; }},
    {"many rows are remapped", "fail profile.gpu.remapped_rows",
     [](Server s) { s.nvml.remapped_rows->correctable = 300; },
     [](Server s) { s.nvml.remapped_rows->correctable = 3; }},
    {"too many pages are retired", "fail health.memory-repair",
     [](Server s) { s.nvml.retired_pages = seen(62); },
     [](Server s) { s.nvml.retired_pages = seen(4); }},
    {"a page retirement is pending", "fail health.memory-repair",
     [](Server s) { s.nvml.retirement_pending = seen(true); },
     [](Server s) { s.nvml.retirement_pending = seen(false); }},
    {"the SRAM is worn out", "fail health.ecc",
     [](Server s) { *s.nvml.sram_is_worn_out = true; },
     [](Server s) { s.nvml.sram_is_worn_out = Missing{Gap::denied}; }},
    {"ECC is off", "fail profile.gpu.ecc",
     [](Server s) { s.gpu.cuda->attributes["ecc"] = 0; },
     [](Server s) { s.gpu.cuda->memory_bytes -= 16 << 20; }},
    {"the VBIOS differs", "fail profile.gpu.vbios",
     [](Server s) { *s.nvml.vbios = "96.00.30.00.01"; },
     [](Server s) { *s.nvml.serial = "1654999999"; }},
    {"the GPU is too hot", "warn health.slowdown",
     [](Server s) { *s.nvml.slowdown_reasons = 0x48; },
     [](Server s) { *s.nvml.slowdown_reasons = 0x21; *s.nvml.temperature = 60; }},
    {"the power supply brakes", "warn health.slowdown",
     [](Server s) { *s.nvml.slowdown_reasons = 0x88; },
     [](Server s) { *s.nvml.slowdown_reasons = 0x4; }},
    {"the power limit is lowered", "fail profile.gpu.power_limit",
     [](Server s) { *s.nvml.power_limit_watts = 400; },
     [](Server s) { *s.nvml.watts = 699; }},
    {"persistence mode is off", "fail profile.gpu.persistence_mode",
     [](Server s) { *s.nvml.persistence_mode = false; },
     [](Server s) { s.gpu.cuda->attributes["compute_mode"] = 3; }},
    {"MIG was left on", "fail profile.gpu.mig",
     [](Server s) { s.nvml.mig_instances = seen(1); s.nvml.mig_profiles = seen(Strings{"7g.80gb"}); },
     [](Server s) { s.nvml.mig_instances = Missing{Gap::unsupported}; }},
    {"the multiply is wrong", "fail matmul.result",
     [](Server s) { s.gpu.tests.matmul->wrong_rows = 1; },
     [](Server s) { s.gpu.tests.matmul->gigaflops = {46000, 46000, 46000}; }},
    {"the multiply is slow", "fail profile.performance.matmul",
     [](Server s) { s.gpu.tests.matmul->gigaflops = {30000, 30000, 30000}; },
     [](Server s) { s.gpu.tests.matmul->gigaflops = {43500, 30000, 44000}; }},
    {"the memory is slow", "fail profile.performance.device_to_device",
     [](Server s) { s.copies(2).gigabytes_per_second = {1500, 1500, 1500}; },
     [](Server s) { s.copies(2).gigabytes_per_second = {2600, 1500, 2650}; }},
    {"the tests leave a remapping behind", "fail gpu.after-tests",
     [](Server s) { s.afterwards().remapped_rows->pending = true; },
     [](Server s) { *s.afterwards().temperature = 75; }}};

const KnownFault link_faults[] = {
    {"the PCIe link is narrow", "fail profile.gpu.pcie_width",
     [](Server s) { s.nvml.link->width = s.copies(0).link->width = s.copies(1).link->width = 8; },
     [](Server s) { *s.nvml.link = {1, 16}; }},
    {"the slot is of an older generation", "fail profile.gpu.pcie_generation",
     [](Server s) { s.nvml.widest_link->generation = 3; },
     [](Server s) { s.nvml.link->generation = 3; }},
    {"the PCIe link narrows under load", "fail gpu.after-tests",
     [](Server s) { s.afterwards().link->width = 8; },
     [](Server s) { s.afterwards().link->generation = 1; }},
    {"the PCIe link replays packets", "warn gpu.after-tests",
     [](Server s) { *s.afterwards().pcie_replays = 5000; },
     [](Server s) { *s.nvml.pcie_replays = 5000; *s.afterwards().pcie_replays = 5002; }},
    {"a fatal PCIe error", "fail health.pcie-errors",
     [](Server s) { s.log("pcieport 0000:47:00.0: PCIe Bus Error: severity=Uncorrectable (Fatal), type=Transaction Layer"); },
     [](Server s) { s.log("pcieport 0000:47:00.0: PCIe Bus Error: severity=Uncorrectable (Non-Fatal), type=Transaction Layer\n"
                          "nvme 0000:e1:00.0: PCIe Bus Error: severity=Uncorrectable (Fatal), type=Transaction Layer"); }},
    {"copies to the GPU are slow", "fail profile.performance.host_to_device",
     [](Server s) { s.copies(0).gigabytes_per_second = {20, 20, 20}; },
     [](Server s) { s.copies(0).gigabytes_per_second = {52, 20, 54}; }},
    {"copies from the GPU are wrong", "fail bandwidth.data",
     [](Server s) { s.copies(1).wrong_words = 1; },
     [](Server s) { s.copies(1).gigabytes_per_second = {50, 20, 52}; }},
    {"an NVLink is down", "warn health.nvlinks",
     [](Server s) { *s.nvml.active_nvlinks = 17; *s.nvml.inactive_nvlinks = {4}; },
     [](Server s) { s.nvml.inactive_nvlinks = Missing{Gap::unsupported}; }},
    {"an NVLink goes down under load", "fail gpu.after-tests",
     [](Server s) { *s.afterwards().active_nvlinks = 16; },
     [](Server s) { *s.afterwards().watts = 650; }},
    {"the NVLinks damage packets", "warn health.nvlink-errors",
     [](Server s) { s.nvml.nvlink_errors->crc = 40000; },
     [](Server s) { s.nvml.nvlink_errors->crc = 3; }},
    {"a fatal NVLink event", "fail health.xid",
     [](Server s) { s.xid("149, NETIR_LINK_EVT Fatal XC0 i0 Link 00 (0x000fe406 0x00000000 0x00000000 0x00000000)"); },
     [](Server s) { s.xid("149, NETIR_BER_EVENT Nonfatal XC0 i0 Link 00 (0x00000226 0x00000000 0x00000000 0x00000000)"); }},
    {"an NVSwitch logs a fatal error", "fail node.switch-errors",
     [](Server s) { s.sxid("20034, Fatal, Link 30 LTSSM Fault Up"); },
     [](Server s) { s.sxid("12028, Non-fatal, Link 32 egress non-posted PRIV error (First)"); }},
    {"an NVSwitch is gone", "fail profile.node.nvswitches",
     [](Server s) { s.facts.pci->pop_back(); },
     [](Server s) { s.facts.pci->push_back({.bus_id = "0000:00:0a.0", .device_id = 0x0057, .device_class = 0x068000}); }},
    {"an NVSwitch has no driver", "fail node.nvswitches",
     [](Server s) { s.facts.pci->back().driver = Missing{Gap::absent}; },
     [](Server s) { *s.facts.pci->back().driver = "vfio-pci"; }},
    {"Fabric Manager is not running", "fail access.fabric",
     [](Server s) { break_cuda(s.facts, 802); },
     [](Server s) { s.facts.node.fabric_manager = Missing{Gap::absent}; }},
    {"Fabric Manager has another version", "warn node.fabric-manager",
     [](Server s) { *s.facts.node.fabric_manager = "535.129.03"_version; },
     [](Server s) { s.facts.node.fabric_manager = Missing{Gap::unsupported}; }},
    {"a GPU failed to join the fabric", "fail health.fabric",
     [](Server s) { s.nvml.fabric->error = 999; },
     [](Server s) { s.nvml.fabric = Missing{Gap::unsupported}; }}};

const KnownFault host_faults[] = {
    {"an InfiniBand port is down", "fail profile.network.infiniband",
     [](Server s) { s.ports[4] = {"mlx5_3:1", "InfiniBand", "DOWN", "Polling", 10, 4}; },
     [](Server s) { s.ports.push_back({"mlx5_9:1", "InfiniBand", "DOWN", "Disabled", 10, 4}); }},
    {"an InfiniBand port is slow", "fail profile.network.infiniband",
     [](Server s) { s.ports[4].gigabits_per_second = 200; },
     [](Server s) { s.ports[4].gigabits_per_second = 800; }},
    {"no subnet manager knows a port", "warn node.rdma-ports",
     [](Server s) { s.ports[4].state = "INIT"; },
     [](Server s) { s.ports[4].name = "ibp75s0:1"; }},
    {"a RoCE port is down", "fail profile.network.roce",
     [](Server s) { s.ports[0].state = "DOWN"; },
     [](Server s) { s.ports.push_back({"mlx5_9:1", "Ethernet", "ACTIVE", "LinkUp", 25, 1}); }},
    {"the adapters cannot reach the GPUs", "fail profile.network.gpudirect",
     [](Server s) { *s.facts.node.peer_memory = false; },
     [](Server s) { *s.facts.node.peer_memory = false; for (Gpu& gpu : s.facts.gpus) gpu.cuda->attributes["dma_buf"] = 1; }},
    {"the IOMMU translates", "warn node.iommu",
     [](Server s) { *s.card.iommu = "DMA-FQ"; },
     [](Server s) { *s.card.iommu = "DMA-FQ"; *s.facts.node.is_virtual = true; }},
    {"ACS is on", "warn node.acs",
     [](Server s) { *s.card.redirecting_ports = {"0000:47:00.0"}; },
     [](Server s) { *s.card.redirecting_ports = {"0000:47:00.0"}; *s.facts.node.is_virtual = true; }},
    {"a memory module has failed", "fail profile.node.memory",
     [](Server s) { *s.facts.node.memory_bytes -= uint64_t{64} << 30; },
     [](Server s) { *s.facts.node.memory_bytes -= uint64_t{2} << 30; }},
    {"another kernel has booted", "fail profile.os.kernel",
     [](Server s) { *s.facts.host.kernel = "6.8.0-45-generic"; },
     [](Server s) { s.facts.kernel.other_kernels = {"6.8.0-45-generic"}; }},
    {"the kernel log gives no answer", "unknown health.xid",
     [](Server s) { s.facts.kernel.log = Missing{Gap::timed_out, "dmesg gave no answer"}; },
     [](Server s) { s.facts.kernel.log = Missing{Gap::denied, "dmesg is not allowed for this user"}; }}};
// clang-format on

Facts server_after(Change change) {
  Facts facts = healthy_server();
  change({facts});
  return facts;
}

}  // namespace

TEST_CASE("with a captured profile, every fault is caught and no look-alike is") {
  const std::string profile = checks::captured_profile(judged(healthy_server(), "", {}), "hgx", std::nullopt);
  REQUIRE(problems(judged(healthy_server(), profile, {})) == "");
  for (const std::span<const KnownFault> table :
       {std::span<const KnownFault>(gpu_faults), {link_faults}, {host_faults}}) {
    for (const KnownFault& row : table) {
      INFO(std::string(row.name));
      CHECK_HAS(problems(judged(server_after(row.fault), profile, {})), row.caught_by);
      CHECK(problems(judged(server_after(row.look_alike), profile, {})) == "");

      Report health{.selection = checks::health_selection(false), .facts = server_after(row.look_alike)};
      checks::judge(health, checks::without_callers_keys(parse(profile).value()));
      CHECK(health.verdict == Verdict::pass);
    }
  }
}

}  // namespace gpucheck::tests
