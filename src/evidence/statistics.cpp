#include "evidence/statistics.h"

#include <algorithm>
#include <cmath>

namespace opsmith {

MedianInterval median_interval(std::vector<double> samples) {
  std::ranges::sort(samples);
  const size_t count = samples.size();
  const double median = (samples.at((count - 1) / 2) + samples.at(count / 2)) / 2;
  if (count < 8) return {median, samples.front() / 1.2, samples.back() * 1.2};
  // Drop as many from each end as leaves at most a 0.5% chance that the true median lies beyond.
  size_t dropped = 0;
  double chance = std::ldexp(1, -static_cast<int>(count));
  for (double tail = chance;; ++dropped) {
    chance *= static_cast<double>(count - dropped) / static_cast<double>(dropped + 1);
    tail += chance;
    if (tail > 0.005 || dropped + 1 >= count / 2) break;
  }
  return {median, samples[dropped], samples[count - 1 - dropped]};
}

std::optional<Speedup> speedup_over(const std::vector<TimingEvidence>& timings,
                                    std::vector<double> TimingEvidence::* other) {
  if (timings.empty()) return std::nullopt;
  double centre = 0;
  double below = 0;
  double above = 0;
  for (const TimingEvidence& timing : timings) {
    std::vector<double> ratios;
    for (size_t i = 0; i < std::min((timing.*other).size(), timing.kernel_us.size()); ++i)
      ratios.push_back((timing.*other)[i] / timing.kernel_us[i]);
    if (ratios.empty()) return std::nullopt;
    const MedianInterval interval = median_interval(ratios);
    centre += std::log(interval.median);
    below += std::pow(std::log(interval.median / interval.low), 2);
    above += std::pow(std::log(interval.high / interval.median), 2);
  }
  const auto cases = static_cast<double>(timings.size());
  Speedup speedup{std::exp(centre / cases), std::exp((centre - std::sqrt(below)) / cases),
                  std::exp((centre + std::sqrt(above)) / cases)};
  if (speedup.low > 1 && speedup.ratio > 1 + smallest_called_gain) speedup.call = Speedup::Call::faster;
  if (speedup.high < 1 && speedup.ratio < 1 / (1 + smallest_called_gain)) speedup.call = Speedup::Call::slower;
  return speedup;
}

}  // namespace opsmith
