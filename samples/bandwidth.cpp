#include "samples/bandwidth.hpp"

#include "core/lists.hpp"
#include "samples/kernels/memtest.cuh"

namespace gpucheck::samples {
namespace {

namespace cuda = platform::cuda;
using platform::DeviceMemory;
using Words = std::span<unsigned>;

/// This already reaches the speed of any link, and pinning more costs time.
constexpr size_t usual_link_bytes = 32 << 20;
/// Many times the largest cache, and within one launch of the kernel that verifies it.
constexpr size_t usual_device_bytes = 960 << 20;

size_t bytes_that_fit(size_t wanted) {
  return std::min(wanted, platform::free_device_bytes() / 4 / sweep_block_bytes * sweep_block_bytes);
}

double gigabytes_moved(const TransferKind& kind) {
  const bool counts_twice = kind.direction == Direction::device_to_device || kind.direction == Direction::both_ways;
  return static_cast<double>(kind.bytes) * (counts_twice ? 2e-9 : 1e-9);
}

/// Pinning is slow, so one buffer serves every size and direction.
class HostBuffers {
 public:
  Words take(bool pinned, size_t bytes) {
    if (!pinned) {
      pageable_.resize(bytes / 4);
      return pageable_;
    }
    if (!pinned_ || pinned_->as<std::byte>().size() < bytes) pinned_.emplace(bytes);
    return pinned_->as<unsigned>().first(bytes / 4);
  }

 private:
  std::optional<platform::PinnedMemory> pinned_;
  std::vector<unsigned> pageable_;
};

void fill_words(Words words, uint64_t seed) {
  for (size_t at = 0; at < words.size(); ++at) words[at] = random_word(seed, at);
}

uint64_t count_wrong_words(Words words, uint64_t seed) {
  uint64_t wrong = 0;
  for (size_t at = 0; at < words.size(); ++at) wrong += words[at] != random_word(seed, at) ? 1 : 0;
  return wrong;
}

Transfer measure_through_host(const TransferKind& kind, const Timing& timing, HostBuffers& buffers) {
  const bool goes_up = kind.direction == Direction::host_to_device || kind.direction == Direction::both_ways;
  const bool goes_down = kind.direction == Direction::device_to_host || kind.direction == Direction::both_ways;
  const size_t bytes = kind.bytes;
  const Words host = buffers.take(kind.pinned, goes_up && goes_down ? 2 * bytes : bytes);
  const Words sent = host.first(bytes / 4);
  const Words received = host.last(bytes / 4);
  const DeviceMemory source(bytes);
  const DeviceMemory target(bytes);
  const uint64_t seed = fresh_seed();
  fill_words(sent, seed);
  source.upload(sent);
  if (goes_down) std::ranges::fill(received, 0);

  // Events on the default stream wait for both of these.
  const platform::Stream up;
  const platform::Stream down;
  Transfer transfer{kind.direction, bytes, kind.pinned};
  transfer.gigabytes_per_second = time_rate(gigabytes_moved(kind), timing, [&] {
    if (goes_up) cuda::cuMemcpyHtoDAsync_v2(target.address(), sent.data(), bytes, up.handle());
    if (goes_down) cuda::cuMemcpyDtoHAsync_v2(received.data(), source.address(), bytes, down.handle());
    if (!goes_up && !goes_down) cuda::cuMemcpyDtoDAsync_v2(target.address(), source.address(), bytes, nullptr);
  });
  if (goes_down) transfer.wrong_words += count_wrong_words(received, seed);
  if (kind.direction != Direction::device_to_host) {
    std::ranges::fill(received, 0);
    target.download(received);
    transfer.wrong_words += count_wrong_words(received, seed);
  }
  return transfer;
}

/// A copy on the device that is too large to check on the host in good time. It is empty where no kernel runs.
std::optional<Transfer> measure_large_copy(Kernels kernels, const Timing& timing) {
  std::optional<platform::GpuModule> module;
  if (!platform::observe("", [&] { return module.emplace(kernel_images(), "memtest", kernels).image(); }))
    return std::nullopt;
  const TransferKind kind{Direction::device_to_device, bytes_that_fit(usual_device_bytes)};
  const DeviceMemory source(kind.bytes);
  const DeviceMemory target(kind.bytes);
  const DeviceMemory tally(sizeof(SweepTally));
  const unsigned blocks = platform::groups_of(sweep_block_bytes, kind.bytes);
  const auto sweep = [&](const DeviceMemory& memory, Pattern expected, Pattern written) {
    tally.fill(0);
    module->function<SweepArguments>("sweep")(
        {.blocks = blocks, .threads = sweep_threads},
        {memory.pointer<WordQuad>(), tally.pointer<SweepTally>(), 0, expected, written, false});
    std::array<SweepTally, 1> result{};
    tally.download(result);
    return result[0];
  };
  const Pattern pattern{Pattern::random, static_cast<unsigned>(fresh_seed()), 0};
  if (sweep(source, {}, pattern).blocks_done != blocks) return std::nullopt;
  const Rate rate = time_rate(gigabytes_moved(kind), timing, [&] {
    cuda::cuMemcpyDtoDAsync_v2(target.address(), source.address(), kind.bytes, nullptr);
  });
  const SweepTally checked = sweep(target, pattern, {});
  if (checked.blocks_done != blocks) return std::nullopt;
  return Transfer{kind.direction, kind.bytes, true, rate, checked.wrong_words};
}

}  // namespace

std::vector<Transfer> measure_bandwidth(const std::vector<TransferKind>& kinds, Kernels kernels) {
  const Timing timing{.seconds = 0.02};
  HostBuffers buffers;
  return mapped(kinds, [&](TransferKind kind) {
    if (kind.bytes == 0 && kind.direction == Direction::device_to_device) {
      if (const auto large = measure_large_copy(kernels, timing)) return *large;
    }
    if (kind.bytes == 0) kind.bytes = bytes_that_fit(usual_link_bytes);
    return measure_through_host(kind, timing, buffers);
  });
}

}  // namespace gpucheck::samples
