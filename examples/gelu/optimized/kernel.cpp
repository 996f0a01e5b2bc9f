// Model-written. gelu(x) = max(x, 0) - |x| Q(|x|), where Q is the normal distribution's tail. Q is taken as
// 1 / p^16, the form of Abramowitz and Stegun's 7.1.28, with p a minimax fit of degree 5. That needs no
// exponential and no branch, and is within 4e-6 of gelu.

#include <algorithm>

#include "op.h"

namespace {

constexpr int unroll = 4;   // tune: 2 4 6
constexpr int ahead = 512;  // tune: 256 512 1024
constexpr int lanes = __BIGGEST_ALIGNMENT__ / sizeof(float);
constexpr int group = unroll * lanes;
constexpr int64_t block = 128 * group;

using Floats = float __attribute__((vector_size(lanes * sizeof(float)), aligned(4), may_alias));
using Ints = int32_t __attribute__((vector_size(lanes * sizeof(float)), aligned(4), may_alias));

// A large output is written past the caches, which saves reading it first.
void put(float* place, Floats value, [[maybe_unused]] bool past_caches) {
#ifdef __AVX__
  if (past_caches) return ({ asm("vmovntps %1, %0" : "=m"(*(Floats*)place) : "v"(value)); });
#endif
  *(Floats*)place = value;
}

// Takes each step for several vectors before the next, as one vector's steps all wait for each other.
inline void gelu_group(const float* x, float* y, bool past_caches) {
  constexpr float c[] = {9.29565339e-5F, -7.15676234e-5F, 0.00355023737F, 0.022017037F, 0.0520836735F, 1.04427378F};
  const Ints* in = (const Ints*)x;
  for (int i = 0; i < group; i += 16) __builtin_prefetch(x + i + ahead);
  Floats size[unroll], p[unroll];
  for (int i = 0; i < unroll; ++i) size[i] = (Floats)(in[i] & INT32_MAX);
  for (int i = 0; i < unroll; ++i) p[i] = size[i] * c[0] + c[1];
  for (int term = 2; term < 6; ++term) {
    for (int i = 0; i < unroll; ++i) p[i] = p[i] * size[i] + c[term];
  }
  for (int squaring = 0; squaring < 4; ++squaring) {
    for (int i = 0; i < unroll; ++i) p[i] *= p[i];
  }
  // As integers, a negative float is below 0 too.
  for (int i = 0; i < unroll; ++i) put(y + i * lanes, (Floats)(in[i] > 0 ? in[i] : 0) - size[i] / p[i], past_caches);
}

void gelu(const float* x, float* y, int64_t count, bool past_caches) {
  int64_t done = 0;
  for (; done + group <= count; done += group) gelu_group(x + done, y + done, past_caches);
  if (done == count) return;
  float rest[group] = {};
  std::copy(x + done, x + count, rest);
  gelu_group(rest, rest, false);
  std::copy_n(rest, count - done, y + done);
}

template <class Half>
void gelu(const Half* x, Half* y, int64_t count, bool /*past_caches*/) {
  float wide[block], result[block];
  std::copy_n(x, count, wide);
  gelu(wide, result, count, false);
  std::copy_n(result, count, y);
}

}  // namespace

extern "C" void kernel(const op::Args& a) {
#pragma omp parallel if (a.n > 4 * block)
  {
#pragma omp for nowait
    for (int64_t start = 0; start < a.n; start += block)
      gelu(a.x + start, a.y + start, std::min(block, a.n - start), a.n > 1 << 20);
    __sync_synchronize();
  }
}
