#pragma once
#include <immintrin.h>
#include <stdint.h>
#ifdef __AVX512F__
using V = __m512;
constexpr int W = 16;
#define I(f) _mm512_##f##_ps
inline V ldn(const float* p, int n, float fill) { return _mm512_mask_loadu_ps(I(set1)(fill), (1u << n) - 1, p); }
inline void stn(float* p, int n, V v) { _mm512_mask_storeu_ps(p, (1u << n) - 1, v); }
inline float hsum(V v) { return I(reduce_add)(v); }
inline float hmax(V v) { return I(reduce_max)(v); }
#else
using V = __m256;
constexpr int W = 8;
#define I(f) _mm256_##f##_ps
inline __m256i msk(int n) {
  return _mm256_cmpgt_epi32(_mm256_set1_epi32(n), _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7));
}
inline V ldn(const float* p, int n, float fill) { return I(blendv)(I(set1)(fill), I(maskload)(p, msk(n)), (V)msk(n)); }
inline void stn(float* p, int n, V v) { I(maskstore)(p, msk(n), v); }
inline float hsum(V v) { return ((v[0] + v[4]) + (v[1] + v[5])) + ((v[2] + v[6]) + (v[3] + v[7])); }
inline float hmax(V v) {
  float m = v[0];
  for (int i = 1; i < 8; ++i) m = v[i] > m ? v[i] : m;
  return m;
}
#endif
inline V bc(float f) { return I(set1)(f); }
inline V ld(const float* p) { return I(loadu)(p); }
inline void st(float* p, V v) { I(storeu)(p, v); }
// exp(x) for x <= 0; 0 below -80, so that no denormal arises.
inline V vexp(V x) {
  const V magic = bc(12583039.f);  // 1.5 * 2^23 + 127
  V t = I(fmadd)(x, bc(1.44269504f), magic), n = t - magic;
  V r = I(fmadd)(n, bc(-0.693359375f), x);
  r = I(fmadd)(n, bc(2.12194440e-4f), r);
  V p = I(fmadd)(r, bc(0x1.0e4020p-7f), bc(0x1.573e2ep-5f));
  p = I(fmadd)(p, r, bc(0x1.555e66p-3f));
  p = I(fmadd)(p, r, bc(0x1.fffdb6p-2f));
  p = I(fmadd)(p, r, bc(0x1.ffffecp-1f));
  p = I(fmadd)(p, r, bc(1.f));
#ifdef __AVX512F__
  return _mm512_maskz_scalef_ps(_mm512_cmp_ps_mask(x, bc(-80.f), _CMP_NLT_UQ), p, n);
#else
  V s = (V)_mm256_slli_epi32((__m256i)t, 23);
  return I (and)(p* s, I(cmp)(x, bc(-80.f), _CMP_NLT_UQ));
#endif
}
