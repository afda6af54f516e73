#pragma once

#include <cstdint>
#include <vector>

#include "core/observed.hpp"

namespace gpucheck::inline core {

/// Which of the two embedded kernel images to load. `automatic` takes the first that loads.
enum class Kernels { automatic, native, portable };
constexpr auto names(Kernels /*unused*/) { return spelled("auto", "native", "portable"); }

/// A rate over repeated timings.
struct Rate {
  double median = 0;
  double lowest = 0;
  double highest = 0;
};

enum class Direction { host_to_device, device_to_host, device_to_device };
constexpr auto names(Direction /*unused*/) { return spelled("host_to_device", "device_to_host", "device_to_device"); }

struct Transfer {
  Direction direction = Direction::host_to_device;
  uint64_t bytes = 0;
  /// Copies on the device count each byte twice, as read and as written.
  Rate gigabytes_per_second;
  /// How many of the 32-bit words that arrived differ from those sent.
  uint64_t wrong_words = 0;
};

struct Matmul {
  int size = 0;
  Rate gigaflops;
  uint64_t wrong_rows = 0;
};

/// A generated clip encoded in one GPU mode, and compared with the CPU's bytes.
struct EncodedClip {
  std::string mode;
  int frames = 0;
  int wrong_frames = 0;
};

struct GpuTests {
  /// The memory that was free in a new context, or why there could be no context.
  Observed<uint64_t> free_bytes;
  Observed<Kernels> kernels;
  Observed<std::vector<Transfer>> bandwidth;
  Observed<Matmul> matmul;
  Observed<std::vector<EncodedClip>> encoder;
};

}  // namespace gpucheck::inline core
