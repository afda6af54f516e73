// Built by the user's own nvcc, so it keeps to C++98 and to the runtime calls of CUDA 2.
// These two headers break pairs of toolkit and gcc or glibc that the version tables allow.
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <functional>

const unsigned threads = 128;
const unsigned count = 64 * threads;

__host__ __device__ unsigned scramble(unsigned value, unsigned index) { return (value ^ index) * 2654435761U + index; }

__global__ void scramble_all(unsigned* values) {
  const unsigned index = blockIdx.x * blockDim.x + threadIdx.x;
  values[index] = scramble(values[index], index);
}

static void require(cudaError_t result, const char* call) {
  if (result == cudaSuccess) return;
  std::printf("%s returned error %d (%s)\n", call, static_cast<int>(result), cudaGetErrorString(result));
  std::exit(1);
}

int main(int argument_count, char** arguments) {
  static unsigned input[count];
  static unsigned output[count];
  for (unsigned index = 0; index < count; ++index) input[index] = static_cast<unsigned>(std::rand());

  void* memory = 0;
  require(cudaSetDevice(argument_count > 1 ? std::atoi(arguments[1]) : 0), "cudaSetDevice");
  require(cudaMalloc(&memory, sizeof input), "cudaMalloc");
  require(cudaMemcpy(memory, input, sizeof input, cudaMemcpyHostToDevice), "cudaMemcpy");
  scramble_all<<<count / threads, threads>>>(static_cast<unsigned*>(memory));
  require(cudaGetLastError(), "the kernel launch");
  require(cudaMemcpy(output, memory, sizeof output, cudaMemcpyDeviceToHost), "cudaMemcpy");

  unsigned wrong = 0;
  for (unsigned index = 0; index < count; ++index) wrong += output[index] != scramble(input[index], index) ? 1 : 0;
  if (wrong > 0) {
    std::printf("%u of %u results are wrong\n", wrong, count);
    return 1;
  }
  std::printf("all %u results are right\n", count);
  return 0;
}
