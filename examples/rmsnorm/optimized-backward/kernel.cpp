// Model-written. With s = 1 / sqrt(mean(x^2) + eps):
//   grad_x = s grad_y weight - x s^3 mean(grad_y weight x)      grad_weight = the sum over rows of s grad_y x
// A row is read once for its two sums, and again from the caches to write it. Overlapping two rows, as the
// forward kernel does, walks seven arrays at once, and is far slower on Zen 5.

#include <omp.h>

#include <algorithm>
#include <cmath>

#include "op.h"

namespace {

constexpr int width = __BIGGEST_ALIGNMENT__ / sizeof(float);
using Vector = float __attribute__((vector_size(width * sizeof(float))));

constexpr int chains = 2;  // tune: 1 2 4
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

template <class T>
T get(const float* place) {
  T value;
  __builtin_memcpy(&value, place, sizeof value);
  return value;
}

template <bool past_caches>
void take_row(const op::Args& a, int64_t row, float* weight_sum) {
  const int64_t cols = a.cols;
  const float *x = a.x + row * cols, *dy = a.grad_y + row * cols, *weight = a.weight;
  float* dx = a.grad_x + row * cols;

  const auto add = [=]<class T>(int64_t c, T& squares, T& products) {
    const T value = get<T>(x + c);
    squares += value * value;
    products += get<T>(dy + c) * get<T>(weight + c) * value;
  };
  Vector all_squares[chains] = {}, all_products[chains] = {};
  int64_t c = 0;
  for (; c + chains * width <= cols; c += chains * width) {
    for (int i = 0; !past_caches && i < chains * width; i += 16) __builtin_prefetch(dx + c + i, 1, 2);
    for (int i = 0; i < chains; ++i) add(c + i * width, all_squares[i], all_products[i]);
  }
  float squares = 0, products = 0;
  for (; c < cols; ++c) add(c, squares, products);
  for (int i = 1; i < chains; ++i) all_squares[0] += all_squares[i], all_products[0] += all_products[i];
  for (int i = 0; i < width; ++i) squares += all_squares[0][i], products += all_products[0][i];

  const float scale = 1 / std::sqrt(squares / cols + static_cast<float>(a.eps));
  const float pull = products / cols * scale * scale * scale;
  const auto write = [=]<class T>(int64_t at, T) {
    const T scaled = get<T>(dy + at) * scale, value = get<T>(x + at);
    put<false>(weight_sum + at, get<T>(weight_sum + at) + scaled * value);
    put<past_caches>(dx + at, scaled * get<T>(weight + at) - value * pull);
  };
  for (c = 0; c + width <= cols; c += width) write(c, Vector{});
  for (; c < cols; ++c) write(c, 0.0F);
}

}  // namespace

extern "C" size_t workspace_bytes(const op::Args& a) { return (count_parts(a) - 1) * a.cols * sizeof(float); }

extern "C" void kernel(const op::Args& a) {
  const int64_t parts = count_parts(a);
  const auto take = a.cols % width == 0 && a.rows * a.cols > 1 << 19 ? take_row<true> : take_row<false>;
  float* const spare = static_cast<float*>(a.workspace);
#pragma omp parallel for if (parts > 1)
  for (int64_t part = 0; part < parts; ++part) {
    const int64_t first = a.rows * part / parts, end = a.rows * (part + 1) / parts;
    float* weight_sum = part == 0 ? a.grad_weight : spare + (part - 1) * a.cols;
    std::fill_n(weight_sum, a.cols, 0.0F);
    for (int64_t r = first; r < end; ++r) take(a, r, weight_sum);
    __sync_synchronize();
  }
  for (int64_t part = 1; part < parts; ++part) {
    for (int64_t c = 0; c < a.cols; ++c) a.grad_weight[c] += spare[(part - 1) * a.cols + c];
  }
}
