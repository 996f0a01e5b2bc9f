#include "op/random.h"

#include <bit>
#include <cmath>
#include <numbers>

#include "util/base/vectorized.h"

namespace opsmith {
namespace {

// The library's functions would keep these loops from being vectorized. Five digits are plenty for drawing inputs.

/// For x in (0, 1]: its exponent, and the series of 2 atanh((m - 1) / (m + 1)) for the rest, m.
inline float quick_log(float x) {
  constexpr int32_t bits_of_root_half = 0x3F3504F3;
  const int32_t exponent = (std::bit_cast<int32_t>(x) - bits_of_root_half) >> 23;
  const auto rest = std::bit_cast<float>(std::bit_cast<int32_t>(x) - exponent * (1 << 23));
  const float z = (rest - 1) / (rest + 1);
  const float series = 2 * z * (1 + z * z * (1.0F / 3 + z * z * (1.0F / 5 + z * z / 7)));
  return static_cast<float>(exponent) * std::numbers::ln2_v<float> + series;
}

/// Taylor's series, for an angle within a quarter turn of zero.
inline float quick_sine(float x) {
  const float square = x * x;
  return x * (1 - square / 6 * (1 - square / 20 * (1 - square / 42 * (1 - square / 72))));
}

/// Box and Muller's method, which makes two values of each draw.
OPSMITH_VECTORIZED void draw_normals(uint64_t counter, float* first, float* second, size_t count) {
  constexpr float quarter_turn = std::numbers::pi_v<float> / 2;
  for (size_t i = 0; i < count; ++i) {
    const uint64_t bits = Random::bits_at(counter + (i + 1) * Random::step);
    const float uniform = (static_cast<float>(static_cast<int32_t>(bits >> 33U)) + 0.5F) * 0x1p-31F;
    const float radius = std::sqrt(std::abs(2 * quick_log(uniform)));
    // The angle covers half a turn, and one more bit mirrors it.
    const float angle = static_cast<float>(static_cast<int32_t>(bits)) * 0x1p-31F * quarter_turn;
    const float mirror = 1 - 2 * static_cast<float>(static_cast<int32_t>(bits >> 32U) & 1);
    first[i] = radius * quick_sine(angle);
    second[i] = mirror * radius * quick_sine(quarter_turn - std::abs(angle));
  }
}

OPSMITH_VECTORIZED void disturb_values(uint64_t counter, double* values, size_t count, double reach) {
  for (size_t i = 0; i < count; ++i) {
    const auto draw = static_cast<int32_t>(Random::bits_at(counter + (i + 1) * Random::step));
    values[i] *= 1 + reach * 0x1p-31 * draw;
  }
}

}  // namespace

void Random::normals(std::span<float> values) {
  const size_t half = values.size() / 2;
  draw_normals(state_, values.data(), values.data() + half, half);
  state_ += half * step;
}

void Random::disturb(std::span<double> values, double reach) {
  disturb_values(state_, values.data(), values.size(), reach);
  state_ += values.size() * step;
}

}  // namespace opsmith
