#include "samples/matmul.hpp"

#include <bit>
#include <cmath>

#include "samples/kernels/matmul.cuh"
#include "samples/kernels/pattern.cuh"

namespace gpucheck::samples {
namespace {

using Weights = std::vector<uint64_t>;

/// Whole numbers, as large as they can be with every sum of products still exact. No rounding can then hide an error.
template <class Real>
std::vector<Real> random_matrix(size_t size, uint64_t seed) {
  const int bits = (std::numeric_limits<Real>::digits - static_cast<int>(std::bit_width(size - 1))) / 2;
  std::vector<Real> matrix(size * size);
  for (size_t at = 0; at < matrix.size(); ++at) {
    matrix[at] = static_cast<Real>(static_cast<int>(random_word(seed, at)) >> (31 - bits));
  }
  return matrix;
}

/// The product of a matrix and a vector, modulo 2^64. An element that is no whole number spoils its row.
template <class Real>
Weights times(const std::vector<Real>& matrix, const Weights& weights) {
  Weights product(weights.size());
  for (size_t row = 0; row < weights.size(); ++row) {
    for (size_t column = 0; column < weights.size(); ++column) {
      const Real value = matrix[row * weights.size() + column];
      const int64_t whole = std::abs(value) < Real{0x1p60} ? static_cast<int64_t>(value) : 0;
      product[row] += weights[column] * (static_cast<Real>(whole) == value ? whole : int64_t{1} << 62);
    }
  }
  return product;
}

/// Freivalds' check: C r must equal A (B r) for a random r. It covers every element in quadratic time.
template <class Real>
uint64_t count_wrong_rows(const std::vector<Real>& a, const std::vector<Real>& b, const std::vector<Real>& c,
                          size_t size) {
  const uint64_t seed = fresh_seed();
  Weights weights(size);
  // An odd weight cannot cancel an error, whatever the modulus takes away.
  for (size_t at = 0; at < size; ++at) weights[at] = uint64_t{random_word(seed, at)} << 1 | 1;
  const Weights expected = times(a, times(b, weights));
  const Weights found = times(c, weights);
  uint64_t wrong = 0;
  for (size_t row = 0; row < size; ++row) wrong += expected[row] != found[row] ? 1 : 0;
  return wrong;
}

}  // namespace

template <class Real>
Matmul measure_matmul(const platform::GpuModule& module, int size) {
  const std::vector<Real> a = random_matrix<Real>(size, fresh_seed());
  const std::vector<Real> b = random_matrix<Real>(size, fresh_seed());
  std::vector<Real> c(a.size());
  const platform::DeviceMemory device_a(a.size() * sizeof(Real));
  const platform::DeviceMemory device_b(device_a.bytes());
  const platform::DeviceMemory device_c(device_a.bytes());
  device_a.upload(a);
  device_b.upload(b);
  device_c.fill(0xff);  // not a number, wherever the kernel does not write

  const auto kernel =
      module.function<MatmulArguments<Real>>(std::is_same_v<Real, float> ? "matmul_single" : "matmul_double");
  const unsigned tiles = size / matmul_tile;
  const Rate gigaflops = time_rate(2e-9 * size * size * size, {}, [&] {
    kernel({.blocks = tiles, .threads = matmul_threads, .rows = tiles},
           {device_a.pointer<Real>(), device_b.pointer<Real>(), device_c.pointer<Real>(), size, size});
  });
  device_c.download(c);
  return {.size = size, .gigaflops = gigaflops, .wrong_rows = count_wrong_rows(a, b, c, size)};
}

template Matmul measure_matmul<float>(const platform::GpuModule&, int);
template Matmul measure_matmul<double>(const platform::GpuModule&, int);

}  // namespace gpucheck::samples
