#include "measure/worker/samples.h"

#include <algorithm>

#include "evidence/statistics.h"

namespace opsmith {
namespace {

constexpr double long_call_seconds = 0.1;
constexpr double longest_setup_seconds = 2;
/// Losing less than this share of its time leaves a sample inside the smallest gain that is ever called.
constexpr double harmless_lost_share = smallest_called_gain;

}  // namespace

void Samples::add(const TrialTime& time, size_t calls, bool is_warm_up) {
  shortest_seconds_ = shortest_seconds_ > 0 ? std::min(shortest_seconds_, time.seconds) : time.seconds;
  // A side's very first call may also set up tables or a library.
  const double needs_no_warm_up = count() > 0 ? long_call_seconds : longest_setup_seconds;
  if (is_warm_up && shortest_seconds_ < needs_no_warm_up) return;
  const double us = time.seconds * 1e6 / static_cast<double>(calls);
  all_us_.push_back(us);
  if (time.lost_seconds <= harmless_lost_share * time.seconds) clean_us_.push_back(us);
  total_ = {total_.seconds + time.seconds, total_.lost_seconds + time.lost_seconds};
}

double Samples::lost_share() const {
  return has_to_use_all() ? total_.lost_seconds / (total_.seconds + total_.lost_seconds) : 0;
}

bool Samples::is_steady() const {
  constexpr double widest_interval = 1.25;
  const MedianInterval time = median_interval(believed());
  return time.high <= widest_interval * time.low;
}

bool Samples::is_far_behind(const Samples& first) const {
  if (first.shortest_seconds_ == 0) return false;
  const double ratio = shortest_seconds_ / first.shortest_seconds_;
  // Three times slower in three samples of some milliseconds, or ten times slower in one long one.
  const bool is_slow = count() >= 3 && shortest_seconds_ > 0.003 && ratio > 3;
  const bool is_very_slow = count() >= 1 && shortest_seconds_ > long_call_seconds && ratio > 10;
  return is_slow || is_very_slow;
}

}  // namespace opsmith
