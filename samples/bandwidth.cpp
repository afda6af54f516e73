#include "samples/bandwidth.hpp"

#include "samples/kernels/pattern.cuh"

namespace gpucheck::samples {

std::vector<Transfer> measure_bandwidth() {
  namespace cuda = platform::cuda;
  const size_t bytes = std::min<size_t>(32 << 20, platform::free_device_bytes() / 4 / 4096 * 4096);
  const platform::PinnedMemory pinned(bytes);
  const platform::DeviceMemory first(bytes);
  const platform::DeviceMemory second(bytes);
  const std::span<unsigned> host = pinned.as<unsigned>();

  const uint64_t seed = fresh_seed();
  for (size_t at = 0; at < host.size(); ++at) host[at] = random_word(seed, at);
  const auto count_wrong = [&] {
    uint64_t wrong = 0;
    for (size_t at = 0; at < host.size(); ++at) wrong += host[at] != random_word(seed, at) ? 1 : 0;
    return wrong;
  };
  const auto count_wrong_in = [&](const platform::DeviceMemory& memory) {
    std::ranges::fill(host, 0);
    memory.download(host);
    return count_wrong();
  };
  const double gigabytes = static_cast<double>(bytes) / 1e9;

  Transfer up{Direction::host_to_device, bytes};
  up.gigabytes_per_second =
      time_rate(gigabytes, {}, [&] { cuda::cuMemcpyHtoDAsync_v2(first.address(), host.data(), bytes, nullptr); });
  up.wrong_words = count_wrong_in(first);

  Transfer within{Direction::device_to_device, bytes};
  within.gigabytes_per_second = time_rate(
      2 * gigabytes, {}, [&] { cuda::cuMemcpyDtoDAsync_v2(second.address(), first.address(), bytes, nullptr); });
  within.wrong_words = count_wrong_in(second);

  Transfer down{Direction::device_to_host, bytes};
  std::ranges::fill(host, 0);
  down.gigabytes_per_second =
      time_rate(gigabytes, {}, [&] { cuda::cuMemcpyDtoHAsync_v2(host.data(), first.address(), bytes, nullptr); });
  down.wrong_words = count_wrong();
  return {up, down, within};
}

}  // namespace gpucheck::samples
