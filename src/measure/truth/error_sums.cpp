#include "measure/truth/error_sums.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>

#include "util/base/vectorized.h"

namespace opsmith {
namespace {

constexpr size_t lane_count = 8;
/// Short enough for sums in float to stay exact to five digits.
constexpr size_t block_values = 1024;

struct BlockErrors {
  float sum = 0;
  float max = 0;
  float customary_sum = 0;
  float customary_max = 0;
  float absolute_max = 0;
};

/// Whole vectors only. A NaN or an infinity anywhere leaves a sum that is not finite.
OPSMITH_VECTORIZED BlockErrors vector_errors(const float* got, const float* truth, size_t count, float scale) {
  using Lanes = float __attribute__((vector_size(lane_count * sizeof(float))));
  Lanes sum{};
  Lanes max{};
  Lanes customary_sum{};
  Lanes customary_max{};
  Lanes absolute_max{};
  for (size_t i = 0; i < count; i += lane_count) {
    Lanes value;
    Lanes expected;
    std::memcpy(&value, got + i, sizeof value);
    std::memcpy(&expected, truth + i, sizeof expected);
    const Lanes difference = value - expected;
    const Lanes absolute = difference < 0 ? -difference : difference;
    const Lanes size = expected < 0 ? -expected : expected;
    const Lanes error = absolute / (size + scale);
    const Lanes customary = absolute / (size + 1e-7F);
    sum += error;
    customary_sum += customary;
    max = error > max ? error : max;
    customary_max = customary > customary_max ? customary : customary_max;
    absolute_max = absolute > absolute_max ? absolute : absolute_max;
  }
  BlockErrors block;
  for (size_t lane = 0; lane < lane_count; ++lane) {
    block.sum += sum[lane];
    block.customary_sum += customary_sum[lane];
    block.max = std::max(block.max, max[lane]);
    block.customary_max = std::max(block.customary_max, customary_max[lane]);
    block.absolute_max = std::max(block.absolute_max, absolute_max[lane]);
  }
  return block;
}

}  // namespace

double ErrorSums::error_of(float got, float truth) const {
  if (std::isfinite(got) && std::isfinite(truth))
    return std::abs(double{got} - truth) / (std::abs(double{truth}) + scale);
  return got == truth || (std::isnan(got) && std::isnan(truth)) ? 0 : std::numeric_limits<double>::infinity();
}

ErrorSums::Largest ErrorSums::add(std::span<const float> got, const float* truth) {
  double absolute_max = 0;
  double relative_max = 0;
  count += static_cast<int64_t>(got.size());
  for (size_t start = 0; start < got.size(); start += block_values) {
    const size_t end = std::min(start + block_values, got.size());
    size_t done = start + (end - start) / lane_count * lane_count;
    const BlockErrors block =
        done > start ? vector_errors(&got[start], truth + start, done - start, scale) : BlockErrors{};
    if (std::isfinite(block.sum + block.customary_sum)) {
      sum += block.sum;
      customary_sum += block.customary_sum;
      max = std::max<double>(max, block.max);
      relative_max = std::max<double>(relative_max, block.max);
      customary_max = std::max<double>(customary_max, block.customary_max);
      absolute_max = std::max<double>(absolute_max, block.absolute_max);
    } else {
      done = start;
    }
    for (size_t i = done; i < end; ++i) {
      const double error = error_of(got[i], truth[i]);
      relative_max = std::max(relative_max, error);
      if (std::isinf(error)) ++nonfinite_mismatches;
      if (error == 0 || std::isinf(error)) continue;
      const double absolute = std::abs(double{got[i]} - truth[i]);
      const double customary = absolute / (std::abs(truth[i]) + 1e-7);
      sum += error;
      customary_sum += customary;
      max = std::max(max, error);
      customary_max = std::max(customary_max, customary);
      absolute_max = std::max(absolute_max, absolute);
    }
  }
  return {static_cast<float>(std::min<double>(absolute_max, std::numeric_limits<float>::max())), relative_max};
}

}  // namespace opsmith
