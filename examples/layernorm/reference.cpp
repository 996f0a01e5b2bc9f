#include "op.h"

void reference(const op::Args& a) {
  for (int64_t row = 0; row < a.rows; ++row) {
    const op::real* x = a.x + row * a.cols;
    op::real sum = 0;
    for (int64_t i = 0; i < a.cols; ++i) sum += x[i];
    const op::real mean = sum / a.cols;
    op::real squares = 0;
    for (int64_t i = 0; i < a.cols; ++i) squares += (x[i] - mean) * (x[i] - mean);
    const op::real scale = 1 / sqrt(squares / a.cols + a.eps);
    for (int64_t i = 0; i < a.cols; ++i) a.y[row * a.cols + i] = (x[i] - mean) * scale * a.weight[i] + a.bias[i];
  }
}
