// Model-written. With s = 1 / sqrt(mean(x^2) + eps):
//   grad_x = s grad_y weight - x s^3 mean(grad_y weight x)      grad_weight = the sum over rows of s grad_y x
// One loop writes a row and takes the two sums of the next, so reads and writes overlap.

#include <omp.h>

#include <algorithm>
#include <cmath>

#include "op.h"

namespace {

constexpr int width = __BIGGEST_ALIGNMENT__ / sizeof(float);
using Vector = float __attribute__((vector_size(width * sizeof(float)), aligned(4), may_alias));

constexpr int ahead = 512;  // tune: 0 128 256 512
// Each part of the rows has its own sum for grad_weight. The parts depend on the sizes alone, so the
// result is the same on any number of cores.
constexpr int64_t least_rows_a_part = 64;

int64_t count_parts(const op::Args& a) { return std::max<int64_t>(a.rows / least_rows_a_part, 1); }

// A large output is written past the caches, which saves reading it first.
template <bool past_caches, class T>
void put(float* place, T value) {
#ifdef __AVX__
  if constexpr (past_caches && sizeof(T) > sizeof(float))
    return ({ asm("vmovntps %1, %0" : "=m"(*(T*)place) : "v"(value)); });
#endif
  __builtin_memcpy(place, &value, sizeof value);
}

struct Sums {
  float squares;
  float products;
};

template <bool writes, bool past_caches = false>
Sums pass(const op::Args& a, int64_t row, int64_t next_row, Sums sums, float* weight_sum) {
  const int64_t cols = a.cols;
  const float *x = a.x + row * cols, *dy = a.grad_y + row * cols, *weight = a.weight;
  const float *next_x = a.x + next_row * cols, *next_dy = a.grad_y + next_row * cols;
  float* dx = a.grad_x + row * cols;
  const float scale = 1 / std::sqrt(sums.squares / cols + static_cast<float>(a.eps));
  const float pull = sums.products / cols * scale * scale * scale;
  const auto visit = [=]<class T>(int64_t c, T& squares, T& products) {
    // A template's argument loses its alignment, so T itself must not be used to load.
    typedef T Loose __attribute__((aligned(4), may_alias));
    const T w = *(Loose*)(weight + c), later = *(Loose*)(next_x + c);
    squares += later * later;
    products += *(Loose*)(next_dy + c) * w * later;
    if (!writes) return;
    const T scaled = *(Loose*)(dy + c) * scale, value = *(Loose*)(x + c);
    *(Loose*)(weight_sum + c) += scaled * value;
    put<past_caches>(dx + c, scaled * w - value * pull);
  };
  Vector squares[2] = {}, products[2] = {};
  int64_t c = 0;
  for (; c + 2 * width <= cols; c += 2 * width) {
    if (ahead > 0) {
      __builtin_prefetch(next_x + c + ahead);
      __builtin_prefetch(next_dy + c + ahead);
    }
    visit(c, squares[0], products[0]);
    visit(c + width, squares[1], products[1]);
  }
  Sums next{};
  for (; c < cols; ++c) visit(c, next.squares, next.products);
  for (int i = 0; i < width; ++i) {
    next.squares += squares[0][i] + squares[1][i];
    next.products += products[0][i] + products[1][i];
  }
  return next;
}

}  // namespace

extern "C" size_t workspace_bytes(const op::Args& a) { return (count_parts(a) - 1) * a.cols * sizeof(float); }

extern "C" void kernel(const op::Args& a) {
  const int64_t parts = count_parts(a);
  const auto write_row = a.cols % width == 0 && a.rows * a.cols > 1 << 19 ? pass<true, true> : pass<true>;
  float* const spare = static_cast<float*>(a.workspace);
#pragma omp parallel for if (parts > 1)
  for (int64_t part = 0; part < parts; ++part) {
    const int64_t first = a.rows * part / parts, end = a.rows * (part + 1) / parts;
    float* weight_sum = part == 0 ? a.grad_weight : spare + (part - 1) * a.cols;
    std::fill_n(weight_sum, a.cols, 0.0F);
    Sums sums = pass<false>(a, first, first, {}, nullptr);
    for (int64_t r = first; r < end; ++r) sums = write_row(a, r, std::min(r + 1, end - 1), sums, weight_sum);
    __sync_synchronize();
  }
  for (int64_t part = 1; part < parts; ++part) {
    for (int64_t c = 0; c < a.cols; ++c) a.grad_weight[c] += spare[(part - 1) * a.cols + c];
  }
}
