#include "op.h"

constexpr int threads = 256;

/// Every thread of the block gets the sum of their values.
__device__ float block_sum(float value) {
  __shared__ float of_warp[threads / 32];
  for (int distance = 16; distance > 0; distance /= 2) value += __shfl_xor_sync(~0U, value, distance);
  __syncthreads();
  if (threadIdx.x % 32 == 0) of_warp[threadIdx.x / 32] = value;
  __syncthreads();
  float sum = 0;
  for (const float part : of_warp) sum += part;
  return sum;
}

__global__ void layernorm(op::Args a) {
  const op::real* x = a.x + blockIdx.x * a.cols;
  float sum = 0;
  for (int i = threadIdx.x; i < a.cols; i += threads) sum += float(x[i]);
  const float mean = block_sum(sum) / a.cols;
  float squares = 0;
  for (int i = threadIdx.x; i < a.cols; i += threads) squares += (float(x[i]) - mean) * (float(x[i]) - mean);
  const float scale = rsqrtf(block_sum(squares) / a.cols + float(a.eps));
  for (int i = threadIdx.x; i < a.cols; i += threads)
    a.y[blockIdx.x * a.cols + i] = (float(x[i]) - mean) * scale * float(a.weight[i]) + float(a.bias[i]);
}

extern "C" void kernel(const op::Args& a) { layernorm<<<a.rows, threads, 0, static_cast<cudaStream_t>(a.stream)>>>(a); }
