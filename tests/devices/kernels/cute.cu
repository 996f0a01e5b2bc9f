// y = x * x, with CuTe's tensors and its tensor map for the copy engine.

#include <cute/tensor.hpp>

#include "op.h"

constexpr int tile = 256;
using Box = cute::Shape<cute::Int<tile>>;

template <class Copy, class Tensor>
__global__ void square(const __grid_constant__ Copy load, Tensor y) {
  using namespace cute;
  __shared__ alignas(128) float values[tile];
  __shared__ uint64_t arrived;
  if (threadIdx.x == 0) {
    initialize_barrier(arrived);
    set_barrier_transaction_bytes(arrived, sizeof values);
    auto from = local_tile(load.get_tma_tensor(shape(y)), Box{}, make_coord(blockIdx.x));
    auto to = make_tensor(make_smem_ptr(values), Layout<Box>{});
    copy(load.with(arrived), load.get_slice(0).partition_S(from), load.get_slice(0).partition_D(to));
  }
  __syncthreads();
  wait_barrier(arrived, 0);
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < size(y)) y(i) = values[threadIdx.x] * values[threadIdx.x];
}

extern "C" void kernel(const op::Args& a) {
  using namespace cute;
  const auto sizes = make_shape(static_cast<int>(a.n));
  const auto load = make_tma_copy(SM90_TMA_LOAD{}, make_tensor(make_gmem_ptr(a.x), sizes), Layout<Box>{});
  square<<<(a.n + tile - 1) / tile, tile, 0, static_cast<cudaStream_t>(a.stream)>>>(
      load, make_tensor(make_gmem_ptr(a.y), sizes));
}
