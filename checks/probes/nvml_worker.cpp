#include "checks/probes/workers.hpp"
#include "core/messages.hpp"
#include "platform/devices.hpp"
#include "platform/nvml_api.hpp"

namespace gpucheck::checks {
namespace {

namespace nvml = platform::nvml;
using platform::observe;
using platform::output_of;

template <class Entry, class... Inputs>
Observed<std::string> query_text(const Entry& entry, Inputs... inputs) {
  return observe(entry.name, [&] {
    std::array<char, 256> text{};
    entry(inputs..., text.data(), text.size() - 1);
    return std::string(text.data());
  });
}

/// Reads the entry point's last argument as a `Raw`, and gives it as a `Value`.
template <class Value, class Raw = unsigned, class Entry, class... Inputs>
Observed<Value> query(const Entry& entry, Inputs... inputs) {
  return observe(entry.name, [&] { return static_cast<Value>(output_of<Raw>(entry, inputs...)); });
}

Observed<Version> as_version(const Observed<std::string>& text) {
  return text ? seen_if(Version::parse_start(*text), text.source()) : text.missing();
}

Observed<int> count_active_nvlinks(nvml::Device device) {
  constexpr unsigned most_links = 36;
  int active = 0;
  for (unsigned link = 0; link < most_links; ++link) {
    const auto state = query<bool, int>(nvml::nvmlDeviceGetNvLinkState, device, link);
    // Asking past the last link is an error, and so is asking a GPU or a driver that has none.
    if (link == 0 && !state && !state.lacks(Gap::unsupported)) return state.missing();
    active += state.is(true) ? 1 : 0;
  }
  return seen(active, nvml::nvmlDeviceGetNvLinkState.name);
}

NvmlDevice describe_nvml_device(unsigned index) {
  const auto device = output_of<nvml::Device>(nvml::nvmlDeviceGetHandleByIndex_v2, index);
  const auto pci = output_of<nvml::PciInfo>(nvml::nvmlDeviceGetPciInfo_v2, device);
  return {.bus_id = platform::bus_id(pci.domain, pci.bus, pci.device),
          .name = query_text(nvml::nvmlDeviceGetName, device),
          .uuid = query_text(nvml::nvmlDeviceGetUUID, device),
          .serial = query_text(nvml::nvmlDeviceGetSerial, device),
          .vbios = query_text(nvml::nvmlDeviceGetVbiosVersion, device),
          .minor_number = query<int>(nvml::nvmlDeviceGetMinorNumber, device),
          .active_nvlinks = count_active_nvlinks(device)};
}

}  // namespace

void nvml_worker(std::string_view /*request*/) {
  NvmlAnswers answers;
  const auto count = observe("NVML", [] {
    nvml::nvmlInit_v2();
    return output_of<unsigned>(nvml::nvmlDeviceGetCount_v2);
  });
  answers.driver_version = count ? as_version(query_text(nvml::nvmlSystemGetDriverVersion)) : count.missing();
  answers.library_version = count ? as_version(query_text(nvml::nvmlSystemGetNVMLVersion)) : count.missing();
  platform::send_answers(answers);
  for (unsigned index = 0; index < count.value_or(0); ++index) {
    // A job or a container may be denied some of the GPUs.
    if (const auto device = observe("NVML", [&] { return describe_nvml_device(index); }))
      answers.devices.push_back(*device);
    platform::send_answers(answers);
  }
}

}  // namespace gpucheck::checks
