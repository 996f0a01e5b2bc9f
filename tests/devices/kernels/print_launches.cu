// Calls the replay of triton/kernels/descriptors.py with no GPU. It stands in for the CUDA runtime, and prints what it
// is asked to do.

#include <cuda.h>
#include <cuda_runtime.h>
#include <stdio.h>

#include "op.h"

namespace {

CUresult encode_map(CUtensorMap* map, CUtensorMapDataType type, cuuint32_t rank, void* address, const cuuint64_t* sizes,
                    const cuuint64_t* strides, const cuuint32_t* block, const cuuint32_t*, CUtensorMapInterleave,
                    CUtensorMapSwizzle, CUtensorMapL2promotion, CUtensorMapFloatOOBfill) {
  printf("map of rank %u%s: %lu by %lu, rows of %lu bytes, blocks of %u by %u\n", rank,
         type == CU_TENSOR_MAP_DATA_TYPE_BFLOAT16 ? " in bf16" : "", sizes[1], sizes[0], strides[0], block[1],
         block[0]);
  map->opaque[0] = reinterpret_cast<uint64_t>(address);
  return CUDA_SUCCESS;
}

template <class T>
T* at(uint64_t address) {
  return reinterpret_cast<T*>(address);
}

}  // namespace

// The label gives it the runtime's name, without redefining what the header declares.
#define STAND_IN(name, parameters)                   \
  cudaError_t stand_in_##name parameters asm(#name); \
  cudaError_t stand_in_##name parameters

STAND_IN(cudaGetDevice, ()) { return cudaSuccess; }
STAND_IN(cudaDriverGetVersion, ()) { return cudaSuccess; }
STAND_IN(cudaFuncGetAttributes, ()) { return cudaSuccess; }
STAND_IN(cudaFuncSetAttribute, ()) { return cudaSuccess; }

STAND_IN(cudaLibraryLoadData, (void*, const char* cubin)) {
  printf("load %.3s\n", cubin + 1);
  return cudaSuccess;
}

STAND_IN(cudaLibraryGetKernel, (const char** handle, void*, const char* name)) {
  *handle = name;
  return cudaSuccess;
}

STAND_IN(cudaGetDriverEntryPointByVersion, (const char*, decltype(&encode_map)* found)) {
  *found = encode_map;
  return cudaSuccess;
}

STAND_IN(cudaLaunchKernelExC, (const cudaLaunchConfig_t* config, const char* name, const int** arguments)) {
  constexpr int parameters = 16;
  printf("%s on stream %lu, %u by %u blocks of %u:", name, reinterpret_cast<uint64_t>(config->stream),
         config->gridDim.x, config->gridDim.y, config->blockDim.x);
  for (int i = 0; i < parameters; ++i) printf(" %d", *arguments[i]);
  puts("");
  return cudaSuccess;
}

int main() {
  op::Args args{};
  args.a = at<op::real>(1000);
  args.b = at<op::real>(2000);
  args.c = at<op::real>(3000);
  args.M = 136;
  args.K = 72;
  args.N = 200;
  args.stream = at<void>(7);
  args.workspace = at<void>(4000);
  printf("%zu bytes of workspace\n", workspace_bytes(args));
  kernel(args);
  args.a = at<op::real>(5000);
  kernel(args);
}
