#include "samples/kernels/matmul.cuh"

namespace gpucheck::samples {
namespace {

/// How far along the inner dimension one stage of shared memory reaches.
constexpr int stage_depth = 8;
/// Each thread owns four 4x4 squares of the tile, this far apart, so that a warp's 16-byte loads share no bank.
constexpr int square_spacing = matmul_tile / 2;

template <class Real>
struct alignas(16) Quad {
  Real values[4];
};

template <class Real>
struct Stage {
  /// A is stored transposed. The extra quad spreads the transposing stores over the banks.
  Quad<Real> a[stage_depth][matmul_tile / 4 + 1];
  Quad<Real> b[stage_depth][matmul_tile / 4];
};

template <class Real>
DEVICE void accumulate_stage(const Stage<Real>& stage, int row, int column, Quad<Real> (&sums)[8][2]) {
  UNROLL
  for (int depth = 0; depth < stage_depth; ++depth) {
    const Quad<Real> a[2] = {stage.a[depth][row], stage.a[depth][row + square_spacing / 4]};
    const Quad<Real> b[2] = {stage.b[depth][column], stage.b[depth][column + square_spacing / 4]};
    UNROLL
    for (int y = 0; y < 8; ++y) {
      UNROLL
      for (int x = 0; x < 8; ++x) sums[y][x / 4].values[x % 4] += a[y / 4].values[y % 4] * b[x / 4].values[x % 4];
    }
  }
}

template <class Real>
DEVICE void multiply_tile(const MatmulArguments<Real>& arguments, Stage<Real> (&stages)[2]) {
  const int thread = static_cast<int>(thread_index());
  const long long first_row = static_cast<long long>(block_row()) * matmul_tile;
  const long long first_column = static_cast<long long>(block_index()) * matmul_tile;
  const long long columns = arguments.columns;
  // A warp covers 4 by 8 squares, which is the fewest distinct values that it can read.
  const int row = thread / 64 * 4 + thread % 4;
  const int column = thread / 32 % 2 * 8 + thread / 4 % 8;

  const Real* from_a = arguments.a + (first_row + thread / 2) * arguments.inner + thread % 2 * 4;
  const Real* from_b = arguments.b + thread / 32 * columns + first_column + thread % 32 * 4;
  Quad<Real> next_a = *reinterpret_cast<const Quad<Real>*>(from_a);
  Quad<Real> next_b = *reinterpret_cast<const Quad<Real>*>(from_b);
  Quad<Real> sums[8][2] = {};

  for (int done = 0; done < arguments.inner; done += stage_depth) {
    Stage<Real>& stage = stages[done / stage_depth % 2];
    UNROLL
    for (int at = 0; at < 4; ++at) stage.a[thread % 2 * 4 + at][thread / 8].values[thread / 2 % 4] = next_a.values[at];
    stage.b[thread / 32][thread % 32] = next_b;
    sync_block();
    // The next stage is fetched while this one is multiplied.
    if (done + stage_depth < arguments.inner) {
      from_a += stage_depth;
      from_b += stage_depth * columns;
      next_a = *reinterpret_cast<const Quad<Real>*>(from_a);
      next_b = *reinterpret_cast<const Quad<Real>*>(from_b);
    }
    accumulate_stage(stage, row, column, sums);
  }

  UNROLL
  for (int y = 0; y < 8; ++y) {
    Real* to = arguments.c + (first_row + y / 4 * square_spacing + row * 4 + y % 4) * columns + first_column;
    reinterpret_cast<Quad<Real>*>(to)[column] = sums[y][0];
    reinterpret_cast<Quad<Real>*>(to)[column + square_spacing / 4] = sums[y][1];
  }
}

}  // namespace

KERNEL(matmul_threads, 2) matmul_single(const MatmulArguments<float> arguments) {
  SHARED Stage<float> stages[2];
  multiply_tile(arguments, stages);
}

KERNEL(matmul_threads, 1) matmul_double(const MatmulArguments<double> arguments) {
  SHARED Stage<double> stages[2];
  multiply_tile(arguments, stages);
}

}  // namespace gpucheck::samples
