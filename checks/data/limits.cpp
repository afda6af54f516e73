#include "checks/data/limits.hpp"

#include "checks/data/compatibility.hpp"

namespace gpucheck::checks {
namespace {

std::optional<double> link_limit(const Gpu& gpu) {
  // GB/s for each lane, after the line code.
  constexpr std::array lane_rates{0.25, 0.5, 0.985, 1.969, 3.938, 7.563};
  if (!gpu.nvml || !gpu.nvml->link || !gpu.nvml->widest_link || gpu.cuda->attribute("integrated") == 1)
    return std::nullopt;
  // An idle link reports a low generation, and rises to the highest that card and slot share once it has work.
  const auto generation = static_cast<size_t>(gpu.nvml->widest_link->generation);
  if (generation < 1 || generation > lane_rates.size() || gpu.nvml->link->width < 1) return std::nullopt;
  return lane_rates[generation - 1] * gpu.nvml->link->width;
}

}  // namespace

std::optional<double> transfer_limit(const Gpu& gpu, Direction direction) {
  if (direction != Direction::device_to_device) {
    const auto one_way = link_limit(gpu);
    return one_way && direction == Direction::both_ways ? std::optional(2 * *one_way) : one_way;
  }
  const double limit = 2e-6 * gpu.cuda->attribute("memory_clock_khz").value_or(0) *
                       gpu.cuda->attribute("memory_bus_bits").value_or(0) / 8;
  return limit > 0 ? std::optional(limit) : std::nullopt;
}

std::optional<double> peak_gigaflops(const CudaDevice& device) {
  const double peak = 2e-6 * cuda_cores(device).value_or(0) * device.attribute("clock_khz").value_or(0);
  return peak > 0 ? std::optional(peak) : std::nullopt;
}

std::optional<double> peak_double_gigaflops(const CudaDevice& device) {
  const auto single = peak_gigaflops(device);
  const int ratio = device.attribute("single_to_double_ratio").value_or(0);
  return single && ratio > 0 ? std::optional(*single / ratio) : std::nullopt;
}

}  // namespace gpucheck::checks
