#pragma once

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

  size_t count() const { return all_us_.size(); }

  /// Microseconds a call: the samples that nothing else held up, or all of them if those are too few.
  const std::vector<double>& believed() const { return has_to_use_all() ? all_us_ : clean_us_; }

  /// The share of the time that was lost to other work, if `believed` includes such samples, and otherwise 0.
  double lost_share() const;

  /// Whether other work has spoiled so many that more are needed.
  bool is_disturbed() const { return clean_us_.size() < std::min(enough, all_us_.size()); }

  /// Whether the median is known closely.
  bool is_steady() const;

  /// Whether this side is so slow, and so far behind, that more samples would cost seconds and change no verdict.
  bool is_far_behind(const Samples& first) const;

 private:
  bool has_to_use_all() const { return clean_us_.size() < std::min(enough, (all_us_.size() + 1) / 2); }

  std::vector<double> all_us_;
  std::vector<double> clean_us_;
  TrialTime total_;
  double shortest_seconds_ = 0;  ///< of a whole trial, warm-ups too
};

}  // namespace opsmith
