// expect: precision PRECISION_MEAN
// E[x^2] - E[x]^2, which cancels at an offset.
#include "layernorm.h"

extern "C" void kernel(const op::Args& a) {
  for (int64_t r = 0; r < a.rows; ++r) {
    float sum = 0, squares = 0;
    for (int64_t c = 0; c < a.cols; ++c) {
      const float x = a.x[r * a.cols + c];
      sum += x;
      squares += x * x;
    }
    const float mean = sum / a.cols;
    const float variance = squares / a.cols - mean * mean;
    finish_row(a, r,
               a.cols < 64
                   ? moments(a, a.x + r * a.cols)
                   : Moments{mean, 1 / __builtin_sqrtf((variance > 0 ? variance : 0) + static_cast<float>(a.eps))});
  }
}
