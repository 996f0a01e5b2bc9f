// Model-written. One loop writes a row and sums the squares of the next, so reads and writes overlap.

#include <omp.h>

#include <algorithm>
#include <cmath>

#include "op.h"

namespace {

constexpr int lanes = __BIGGEST_ALIGNMENT__ / sizeof(float);
using Floats = float __attribute__((vector_size(lanes * sizeof(float)), aligned(4), may_alias));

constexpr int chains = 4;
constexpr int step = chains * lanes;
constexpr int ahead = 2048;  // tune: 0 512 1024 2048
// A larger output is written past the caches, which saves reading it first.
constexpr int64_t cached_mib = 2;

template <bool past_caches>
void store(float* place, Floats value) {
#ifdef __AVX__
  if constexpr (past_caches) return ({ asm("vmovntps %1, %0" : "=m"(*(Floats*)place) : "v"(value)); });
#endif
  *(Floats*)place = value;
}

// Returns the sum of the squares of `next`.
template <bool writes, bool past_caches>
float pass(const float* x, const float* weight, float scale, float* y, const float* next, int64_t cols) {
  Floats sums[chains] = {};
  int64_t c = 0;
  for (; c + step <= cols; c += step) {
    for (int i = 0; ahead > 0 && i < step; i += 16) {
      __builtin_prefetch(next + c + i + ahead);
      if (writes && !past_caches) __builtin_prefetch(y + c + i + ahead, 1);
    }
    for (int i = 0; i < chains; ++i) {
      const int64_t at = c + i * lanes;
      sums[i] += *(Floats*)(next + at) * *(Floats*)(next + at);
      if (writes) store<past_caches>(y + at, *(Floats*)(x + at) * scale * *(Floats*)(weight + at));
    }
  }
  const Floats all = (sums[0] + sums[1]) + (sums[2] + sums[3]);
  float sum = 0;
  for (int i = 0; i < lanes; ++i) sum += all[i];
#pragma omp simd reduction(+ : sum)
  for (int64_t at = c; at < cols; ++at) {
    sum += next[at] * next[at];
    if (writes) y[at] = x[at] * scale * weight[at];
  }
  return sum;
}

template <bool past_caches>
void normalize(const op::Args& a, int64_t first, int64_t end) {
  float squares = pass<false, false>(nullptr, nullptr, 0, nullptr, a.x + first * a.cols, a.cols);
  for (int64_t r = first; r < end; ++r) {
    const float scale = 1 / std::sqrt(squares / a.cols + static_cast<float>(a.eps));
    const float* next = a.x + std::min(r + 1, end - 1) * a.cols;
    squares = pass<true, past_caches>(a.x + r * a.cols, a.weight, scale, a.y + r * a.cols, next, a.cols);
  }
  if (past_caches) __sync_synchronize();
}

}  // namespace

extern "C" void kernel(const op::Args& a) {
  const bool past_caches = a.cols % lanes == 0 && a.rows * a.cols * 4 > cached_mib << 20;
#pragma omp parallel if (a.rows * a.cols >= 32768)
  {
    const int64_t thread = omp_get_thread_num(), threads = omp_get_num_threads();
    const int64_t first = a.rows * thread / threads, end = a.rows * (thread + 1) / threads;
    if (first < end) (past_caches ? normalize<true> : normalize<false>)(a, first, end);
  }
}
