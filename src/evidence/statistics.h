#pragma once

#include <optional>
#include <vector>

#include "evidence/verification.h"

namespace opsmith {

struct MedianInterval {
  double median = 0;
  double low = 0;
  double high = 0;
};

/// The median with a 99% interval from order statistics, which assumes nothing of the noise. Fewer than
/// eight samples cannot give one: their whole range is taken, and widened by a fifth.
MedianInterval median_interval(std::vector<double> samples);

/// A difference below this share is never called, however tight the interval: two processes that run the
/// same code differ by about as much.
inline constexpr double smallest_called_gain = 0.03;

/// `other` over the kernel, from the ratios of samples taken in the same turn. Over several cases it is
/// the geometric mean, so a gain on one that costs more on another is a loss. Nothing if a case lacks samples.
std::optional<Speedup> speedup_over(const std::vector<TimingEvidence>& timings,
                                    std::vector<double> TimingEvidence::* other);

}  // namespace opsmith
