#pragma once

#include <algorithm>
#include <vector>

#include "measure/worker/side.h"

namespace opsmith {

/// One side's times on one listed case, and which of them to believe.
class Samples {
 public:
  /// The fewest that give a median an interval of its own; see evidence/statistics.h.
  static constexpr size_t enough = 8;

  /// A warm-up is no sample, unless it is so long that cold caches and new threads make no difference to it.
  void add(const TrialTime& time, size_t calls, bool is_warm_up);

  size_t count() const { return all_.size(); }

  /// Microseconds a call, in the order taken: the samples that nothing else held up, and if those are too few, also
  /// those that were held up least.
  std::vector<double> believed() const;

  /// The share of its time that a typical one of those lost to other work. It is 0 if that is too little to matter.
  double lost_share() const;

  /// Whether other work has spoiled so many that more are needed.
  bool is_disturbed() const { return clean_count() < std::min(enough, all_.size()); }

  /// What the clocks read for every sample, where a device's own clock timed them.
  const std::optional<DeviceTimes>& device_times() const { return device_times_; }

  /// Whether the median is known closely.
  bool is_steady() const;

  /// Whether this side is so slow, and so far behind, that more samples would cost seconds and change no verdict.
  bool is_far_behind(const Samples& first) const;

 private:
  struct Sample {
    double us;
    double lost_share;
  };

  size_t clean_count() const;
  std::vector<Sample> least_disturbed() const;

  std::vector<Sample> all_;
  double shortest_seconds_ = 0;  ///< of a whole trial, warm-ups too
  std::optional<DeviceTimes> device_times_;
};

}  // namespace opsmith
