#include "op.h"
extern "C" void kernel(const op::Args& a) {
  for (int64_t i = 0; i < a.n; ++i) a.y[i] = a.x[i] * a.w[i];
}
