#include "op.h"
extern "C" void kernel(const op::Args& a) {
  for (int64_t i = 0; i < a.n; ++i) a.grad_x[i] = a.grad_y[i] * a.w[i];
}
