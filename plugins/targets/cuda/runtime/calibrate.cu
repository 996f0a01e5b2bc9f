// Prints the profile of the lane's card: the best of several runs of multiply-adds on the CUDA cores and on the tensor
// cores, of exp, and of passes over its memory.

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_runtime.h>
#include <mma.h>
#include <stdio.h>
#include <stdlib.h>

#include <algorithm>

#include "clock.h"

void opsmith::cuda::require(cudaError_t status, const char* action) {
  if (status == cudaSuccess) return;
  fprintf(stderr, "cannot %s: %s\n", action, cudaGetErrorString(status));
  exit(1);
}

namespace {

using opsmith::cuda::require;

constexpr int block_threads = 256;
constexpr int steps = 16384;
/// Independent results of one thread or warp, enough to hide an instruction's latency.
constexpr int chains = 8;

__device__ size_t thread_number() { return size_t{blockIdx.x} * blockDim.x + threadIdx.x; }

__device__ float multiply_add(float a, float b, float c) { return fmaf(a, b, c); }
template <class Pair>
__device__ Pair multiply_add(Pair a, Pair b, Pair c) {
#if __CUDA_ARCH__ >= 800
  return __hfma2(a, b, c);
#else
  return a * b + c;  // there is no such instruction for bf16 yet
#endif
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

enum class Operands { fp16, bf16, tf32 };

template <class Operand, class Stored, int depth>
__device__ void multiply_by_warp(float* memory) {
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

#ifdef __CUDA_ARCH_FEAT_SM90_ALL
#define FOUR_SUMS(i) "+f"(sums[i]), "+f"(sums[i + 1]), "+f"(sums[i + 2]), "+f"(sums[i + 3])
#define MULTIPLY_BY_GROUP(form, options)                                                                               \
  asm volatile("wgmma.mma_async.sync.aligned." form                                                                    \
               " {%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, %16, %17, %18, %19, %20, "     \
               "%21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31}, {%32, %33, %34, %35}, %36, " options ";"       \
               : FOUR_SUMS(0), FOUR_SUMS(4), FOUR_SUMS(8), FOUR_SUMS(12), FOUR_SUMS(16), FOUR_SUMS(20), FOUR_SUMS(24), \
                 FOUR_SUMS(28)                                                                                         \
               : "r"(left.x), "r"(left.y), "r"(left.z), "r"(left.w), "l"(right))

/// Hopper reaches its peak only when four warps multiply together. Their 64 x 64 tile is four of a warp's for each.
template <Operands operands>
__device__ void multiply_by_group(float* memory) {
  constexpr int tiles_a_warp = 4;
  __shared__ __align__(128) float2 right_tile[block_threads];  // 64 rows of 32 bytes
  right_tile[threadIdx.x] = {memory[0], memory[1]};
  asm volatile("fence.proxy.async;" ::: "memory");
  __syncthreads();
  // Its address, and the steps between its blocks of 8 rows by 16 bytes along each axis, all in units of 16 bytes.
  const uint64_t right = __cvta_generic_to_shared(right_tile) / 16 | uint64_t{8} << 16U | uint64_t{16} << 32U;
  const uint4 left = *reinterpret_cast<const uint4*>(memory);
  float sums[32] = {};
  for (int step = 0; step < steps; step += 4) {
    asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
#pragma unroll
    for (int i = 0; i < 4 * chains / tiles_a_warp; ++i) {
      if constexpr (operands == Operands::fp16) MULTIPLY_BY_GROUP("m64n64k16.f32.f16.f16", "1, 1, 1, 0");
      if constexpr (operands == Operands::bf16) MULTIPLY_BY_GROUP("m64n64k16.f32.bf16.bf16", "1, 1, 1, 0");
      if constexpr (operands == Operands::tf32) MULTIPLY_BY_GROUP("m64n64k8.f32.tf32.tf32", "1, 1, 1");
    }
    asm volatile("wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;" ::: "memory");
  }
  for (int i = 0; i < 32; ++i) memory[thread_number() * 32 + i] = sums[i];
}
#endif

/// In each step, each warp does the work of `chains` products of 16 x 16 by 16 x 16 tiles, or of half that depth in
/// tf32.
template <Operands operands>
__global__ void tile_products(float* memory) {
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
  multiply_by_group<operands>(memory);
#else
  if constexpr (operands == Operands::fp16) multiply_by_warp<__half, __half, 16>(memory);
#if __CUDA_ARCH__ >= 800
  if constexpr (operands == Operands::bf16) multiply_by_warp<__nv_bfloat16, __nv_bfloat16, 16>(memory);
  if constexpr (operands == Operands::tf32) multiply_by_warp<nvcuda::wmma::precision::tf32, float, 8>(memory);
#endif
#endif
}

__global__ void copy_half(float4* memory) {
  memory[thread_number()] = memory[size_t{gridDim.x} * blockDim.x + thread_number()];
}

__global__ void nothing() {}

/// The least time of several runs.
template <class Launch>
double best_seconds(const Launch& launch) {
  static const opsmith::cuda::EventClock card_clock(nullptr);
  double least = 1e9;
  for (int run = 0; run < 10; ++run) {
    card_clock.start();
    launch();
    require(cudaGetLastError(), "launch");
    card_clock.stop();
    require(cudaDeviceSynchronize(), "finish the device's work");
    least = std::min(least, card_clock.seconds());
  }
  return least;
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
  printf(R"("matrix_tflops": {"fp32": %.4g, "fp16": %.4g)", fp32,
         rate(tile_products<Operands::fp16>, 16 * per_tile_depth) / 1e3);
  if (card.major >= 8) {
    printf(R"(, "bf16": %.4g, "tf32": %.4g)", rate(tile_products<Operands::bf16>, 16 * per_tile_depth) / 1e3,
           rate(tile_products<Operands::tf32>, 8 * per_tile_depth) / 1e3);
  }
  printf("},");
  printf(R"("exp_g_s": %.4g,)", rate(exponentials, 1));

  const unsigned copying_blocks = bytes / 2 / sizeof(float4) / block_threads;
  const double copy = best_seconds([&] { copy_half<<<copying_blocks, block_threads>>>(static_cast<float4*>(memory)); });
  printf(R"("memory": {"L1": {"kib": %zu, "per_core": true}, "L2": {"kib": %d}, "HBM": {"kib": %zu, "gb_s": %.4g}},)",
         card.sharedMemPerMultiprocessor >> 10U, card.l2CacheSize >> 10, card.totalGlobalMem >> 10U,
         1e-9 * bytes / copy);
  printf(R"("overhead_us": %.3g,)",
         1e6 * std::max(best_seconds([] { nothing<<<1, 1>>>(); }) - best_seconds([] {}), 0.0));
  puts(R"("headroom": {"bandwidth": 1.5, "exp": 2},)");
  puts(
      R"("sources": {"matrix_tflops": "wgmma on Hopper, and else wmma; after Hopper, newer instructions reach more"}})");
}
