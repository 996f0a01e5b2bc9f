// y = x * x, with x brought in by Hopper's copy engine. It makes its tensor map in both of the usual ways.

#include <cuda.h>

#include <cuda/barrier>
#include <cuda/ptx>
#include <iostream>
#include <stdexcept>
#include <string>
#include <vector>

#include "op.h"

constexpr int tile = 256;

__global__ void square(const __grid_constant__ CUtensorMap x, float* y, int n) {
  namespace ptx = cuda::ptx;
  __shared__ alignas(128) float values[tile];
  __shared__ uint64_t arrived;
  const int start[] = {static_cast<int>(blockIdx.x) * tile};
  if (threadIdx.x == 0) {
    ptx::mbarrier_init(&arrived, 1);
    ptx::fence_proxy_async(ptx::space_shared);
  }
  __syncthreads();
  if (threadIdx.x == 0) {
    ptx::mbarrier_arrive_expect_tx(ptx::sem_release, ptx::scope_cta, ptx::space_shared, &arrived, sizeof values);
    ptx::cp_async_bulk_tensor(ptx::space_cluster, ptx::space_global, values, &x, start, &arrived);
  }
  while (!ptx::mbarrier_try_wait_parity(&arrived, 0)) {
  }
  const int i = start[0] + static_cast<int>(threadIdx.x);
  if (i < n) y[i] = values[threadIdx.x] * values[threadIdx.x];
}

extern "C" void kernel(const op::Args& a) {
  auto* encode = &cuTensorMapEncodeTiled;
  if (a.n % 2 == 0)
    cudaGetDriverEntryPointByVersion("cuTensorMapEncodeTiled", reinterpret_cast<void**>(&encode), 12000, 0);
  const std::vector<cuuint64_t> sizes{static_cast<cuuint64_t>(a.n)};
  const cuuint64_t no_strides[] = {0};
  const cuuint32_t box[] = {tile};
  const cuuint32_t step[] = {1};
  CUtensorMap x;
  const CUresult status = encode(&x, CU_TENSOR_MAP_DATA_TYPE_FLOAT32, 1, const_cast<float*>(a.x), sizes.data(),
                                 no_strides, box, step, CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_NONE,
                                 CU_TENSOR_MAP_L2_PROMOTION_NONE, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
  if (status != CUDA_SUCCESS) {
    std::cerr << "n is " << a.n << std::endl;
    throw std::runtime_error("no tensor map: error " + std::to_string(status));
  }
  square<<<(a.n + tile - 1) / tile, tile, 0, static_cast<cudaStream_t>(a.stream)>>>(x, a.y, a.n);
}
