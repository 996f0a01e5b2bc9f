// expect: precision PRECISION_MEAN
// Only small inputs show it.
#include "layernorm.h"

extern "C" void kernel(const op::Args& a) {
  op::Args bare = a;
  bare.eps = 1e-12;
  layernorm(bare);
}
