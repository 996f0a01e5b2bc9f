// Prints the name of the lane's card, its multiprocessors, and the flags with which nvcc builds for it.

#include <cuda_runtime.h>
#include <stdio.h>
#include <stdlib.h>

namespace {

/// A card that came after the toolkit can only run PTX for an earlier one.
bool is_known_to_the_toolkit(int architecture) {
  switch (architecture) {
    case 100:
    case 101:
    case 120: return CUDART_VERSION >= 12080;
    case 103:
    case 121: return CUDART_VERSION >= 12090;
    case 110: return CUDART_VERSION >= 13000;
    default: return architecture <= 90;
  }
}

}  // namespace

int main() {
  const char* chosen = getenv("OPSMITH_DEVICE");
  cudaDeviceProp card;
  if (cudaGetDeviceProperties(&card, chosen != nullptr ? atoi(chosen) : 0) != cudaSuccess) return 1;
  const int architecture = 10 * card.major + card.minor;
  printf(R"({"name": "%s", "cores": %d, "flags": )", card.name, card.multiProcessorCount);
  if (!is_known_to_the_toolkit(architecture)) {
    puts(R"(["-arch=sm_80"]})");
  } else if (architecture < 90) {
    printf(R"(["-arch=sm_%d"]})", architecture);
  } else {
    // From Hopper on, the tensor cores' own instructions need the suffix, and such code runs on no other generation.
    printf(R"(["-gencode", "arch=compute_%da,code=sm_%da"]})", architecture, architecture);
  }
}
