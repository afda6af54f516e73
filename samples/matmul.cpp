#include "samples/matmul.hpp"

#include <bit>
#include <cmath>

#include "samples/kernels/matmul.cuh"
#include "samples/kernels/pattern.cuh"

namespace gpucheck::samples {
namespace {

using Matrix = std::vector<float>;
using Weights = std::vector<uint64_t>;

/// Whole numbers, as large as they can be with every sum of products still exact. No rounding can then hide an error.
Matrix random_matrix(size_t size, uint64_t seed) {
  const int bits = (std::numeric_limits<float>::digits - static_cast<int>(std::bit_width(size - 1))) / 2;
  Matrix matrix(size * size);
  for (size_t at = 0; at < matrix.size(); ++at) {
    matrix[at] = static_cast<float>(static_cast<int>(random_word(seed, at)) >> (31 - bits));
  }
  return matrix;
}

/// The product of a matrix and a vector, modulo 2^64. An element that is no whole number spoils its row.
Weights times(const Matrix& matrix, const Weights& weights) {
  Weights product(weights.size());
  for (size_t row = 0; row < weights.size(); ++row) {
    for (size_t column = 0; column < weights.size(); ++column) {
      const float value = matrix[row * weights.size() + column];
      const int64_t whole = std::abs(value) < 0x1p60F ? static_cast<int64_t>(value) : 0;
      product[row] += weights[column] * (static_cast<float>(whole) == value ? whole : int64_t{1} << 62);
    }
  }
  return product;
}

/// Freivalds' check: C r must equal A (B r) for a random r. It covers every element in quadratic time.
uint64_t count_wrong_rows(const Matrix& a, const Matrix& b, const Matrix& c, size_t size) {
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

Matmul measure_matmul(const platform::GpuModule& module, int size) {
  const Matrix a = random_matrix(size, fresh_seed());
  const Matrix b = random_matrix(size, fresh_seed());
  Matrix c(a.size());
  const platform::DeviceMemory device_a(a.size() * sizeof(float));
  const platform::DeviceMemory device_b(device_a.bytes());
  const platform::DeviceMemory device_c(device_a.bytes());
  device_a.upload(a);
  device_b.upload(b);
  device_c.fill(0xff);  // not a number, wherever the kernel does not write

  const auto kernel = module.function<MatmulArguments<float>>("matmul_single");
  const unsigned tiles = size / matmul_tile;
  const Rate gigaflops = time_rate(2e-9 * size * size * size, {}, [&] {
    kernel({.blocks = tiles, .threads = matmul_threads, .rows = tiles},
           {device_a.pointer<float>(), device_b.pointer<float>(), device_c.pointer<float>(), size, size});
  });
  device_c.download(c);
  return {.size = size, .gigaflops = gigaflops, .wrong_rows = count_wrong_rows(a, b, c, size)};
}

}  // namespace gpucheck::samples
