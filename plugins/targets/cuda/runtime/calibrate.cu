// Prints the profile of the lane's card: the best of several runs of multiply-adds on the CUDA cores and on the tensor
// cores, of exp, and of passes over its memory.

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_runtime.h>
#include <mma.h>
#include <stdio.h>
#include <stdlib.h>

namespace {

constexpr int block_threads = 256;
constexpr int steps = 16384;
/// Independent results of one thread or warp, enough to hide an instruction's latency.
constexpr int chains = 8;

void require(cudaError_t status, const char* action) {
  if (status == cudaSuccess) return;
  fprintf(stderr, "cannot %s: %s\n", action, cudaGetErrorString(status));
  exit(1);
}

__device__ size_t thread_number() { return size_t{blockIdx.x} * blockDim.x + threadIdx.x; }

__device__ float multiply_add(float a, float b, float c) { return fmaf(a, b, c); }
template <class Pair>
__device__ Pair multiply_add(Pair a, Pair b, Pair c) {
  return __hfma2(a, b, c);
}

// Each loop starts from what is in memory and ends there, so that the compiler can neither fold nor drop it.

template <class T>
__global__ void multiply_adds(T* memory) {
  const T factor = memory[chains];
  T sums[chains];
  for (int i = 0; i < chains; ++i) sums[i] = memory[i];
#pragma unroll 16
  for (int step = 0; step < steps; ++step) {
    for (T& sum : sums) sum = multiply_add(sum, factor, factor);
  }
  for (int i = 0; i < chains; ++i) memory[thread_number() * chains + i] = sums[i];
}

__global__ void exponentials(float* memory) {
  float values[chains];
  for (int i = 0; i < chains; ++i) values[i] = memory[i];
#pragma unroll 16
  for (int step = 0; step < steps; ++step) {
    for (float& value : values) value = __expf(-value);
  }
  for (int i = 0; i < chains; ++i) memory[thread_number() * chains + i] = values[i];
}

/// Products of 16 x `depth` by `depth` x 16 tiles, which stay in registers.
template <class Operand, class Stored, int depth>
__global__ void tile_products(float* memory) {
  using namespace nvcuda::wmma;
  fragment<matrix_a, 16, 16, depth, Operand, row_major> left;
  fragment<matrix_b, 16, 16, depth, Operand, col_major> right;
  fragment<accumulator, 16, 16, depth, float> sums[chains];
  load_matrix_sync(left, reinterpret_cast<const Stored*>(memory), 16);
  load_matrix_sync(right, reinterpret_cast<const Stored*>(memory), 16);
  for (int i = 0; i < chains; ++i) fill_fragment(sums[i], memory[i]);
  for (int step = 0; step < steps; ++step) {
    for (auto& sum : sums) mma_sync(sum, left, right, sum);
  }
  for (int i = 0; i < chains; ++i)
    store_matrix_sync(memory + (thread_number() / warpSize * chains + i) * 256, sums[i], 16, mem_row_major);
}

__global__ void copy_half(float4* memory) {
  memory[thread_number()] = memory[size_t{gridDim.x} * blockDim.x + thread_number()];
}

__global__ void nothing() {}

/// The least time of several runs.
template <class Launch>
double best_seconds(const Launch& launch) {
  cudaEvent_t start, stop;
  require(cudaEventCreate(&start), "create an event");
  require(cudaEventCreate(&stop), "create an event");
  float least_ms = 1e9F;
  for (int run = 0; run < 10; ++run) {
    cudaEventRecord(start);
    launch();
    require(cudaGetLastError(), "launch");
    cudaEventRecord(stop);
    require(cudaEventSynchronize(stop), "finish the device's work");
    float ms = 0;
    require(cudaEventElapsedTime(&ms, start, stop), "read the clock");
    if (ms < least_ms) least_ms = ms;
  }
  return least_ms / 1e3;
}

}  // namespace

int main() {
  const char* chosen = getenv("OPSMITH_DEVICE");
  const int number = chosen != nullptr ? atoi(chosen) : 0;
  cudaDeviceProp card;
  require(cudaGetDeviceProperties(&card, number), "find a CUDA device");
  require(cudaSetDevice(number), "take the device");
  const size_t bytes = size_t{1} << 30U;
  void* memory = nullptr;
  require(cudaMalloc(&memory, bytes), "allocate");
  require(cudaMemset(memory, 0, bytes), "fill memory");

  const int blocks = 8 * card.multiProcessorCount;
  // In billions a second, where one step of one thread's chain is worth `work`.
  const auto rate = [&]<class T>(void (*loop)(T*), double work) {
    const double seconds = best_seconds([&] { loop<<<blocks, block_threads>>>(static_cast<T*>(memory)); });
    return 1e-9 * work * blocks * block_threads * chains * steps / seconds;
  };
  const double per_tile_depth = 2.0 * 16 * 16 / card.warpSize;
  const double fp32 = rate(multiply_adds<float>, 2) / 1e3;
  printf(R"({"format": 1, "name": "%s", "soc": "%s", "description": "this card, as calibrated", "cores": %d,)",
         card.name, card.name, card.multiProcessorCount);
  printf(R"("vector_tflops": {"fp32": %.4g, "fp16": %.4g, "bf16": %.4g},)", fp32, rate(multiply_adds<__half2>, 4) / 1e3,
         rate(multiply_adds<__nv_bfloat162>, 4) / 1e3);
  printf(R"("matrix_tflops": {"fp32": %.4g, "tf32": %.4g, "fp16": %.4g, "bf16": %.4g},)", fp32,
         rate(tile_products<nvcuda::wmma::precision::tf32, float, 8>, 8 * per_tile_depth) / 1e3,
         rate(tile_products<__half, __half, 16>, 16 * per_tile_depth) / 1e3,
         rate(tile_products<__nv_bfloat16, __nv_bfloat16, 16>, 16 * per_tile_depth) / 1e3);
  printf(R"("exp_g_s": %.4g,)", rate(exponentials, 1));

  const unsigned copying_blocks = bytes / 2 / sizeof(float4) / block_threads;
  const double copy = best_seconds([&] { copy_half<<<copying_blocks, block_threads>>>(static_cast<float4*>(memory)); });
  printf(R"("memory": {"L1": {"kib": %zu, "per_core": true}, "L2": {"kib": %d}, "HBM": {"kib": %zu, "gb_s": %.4g}},)",
         card.sharedMemPerMultiprocessor >> 10U, card.l2CacheSize >> 10, card.totalGlobalMem >> 10U,
         1e-9 * bytes / copy);
  printf(R"("overhead_us": %.3g,)", 1e6 * best_seconds([] { nothing<<<1, 1>>>(); }));
  puts(R"("headroom": {"bandwidth": 1.5, "exp": 2},)");
  puts(R"("sources": {"matrix_tflops": "wmma tiles in registers; from Hopper on, newer instructions reach more"}})");
}
