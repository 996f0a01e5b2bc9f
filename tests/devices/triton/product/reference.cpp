#include "op.h"

void reference(const op::Args& a) {
  for (int64_t m = 0; m < a.M; ++m) {
    op::real* row = a.c + m * a.N;
    for (int64_t n = 0; n < a.N; ++n) row[n] = 0;
    for (int64_t k = 0; k < a.K; ++k) {
      const op::real factor = a.a[m * a.K + k];
      for (int64_t n = 0; n < a.N; ++n) row[n] += factor * a.b[k * a.N + n];
    }
  }
}
