#include "measure/worker/samples.h"

#include <algorithm>

#include "evidence/statistics.h"

namespace opsmith {
namespace {

constexpr double long_call_seconds = 0.1;
constexpr double longest_setup_seconds = 2;
/// Losing less than this share of its time leaves a sample inside the smallest gain that is ever called.
constexpr double harmless_lost_share = smallest_called_gain;

void add_reading(const ClockReading& reading, size_t calls, std::optional<DeviceTimes>& times) {
  const double to_us_a_call = 1e6 / static_cast<double>(calls);
  if (!times) times.emplace();
  times->event_us.push_back(reading.events * to_us_a_call);
  times->host_us.push_back(reading.host * to_us_a_call);
  times->launch_us.push_back(reading.launch * to_us_a_call);
}

}  // namespace

void Samples::add(const TrialTime& time, size_t calls, bool is_warm_up) {
  shortest_seconds_ = shortest_seconds_ > 0 ? std::min(shortest_seconds_, time.seconds) : time.seconds;
  // A side's very first call may also set up tables or a library.
  const double needs_no_warm_up = count() > 0 ? long_call_seconds : longest_setup_seconds;
  if (is_warm_up && shortest_seconds_ < needs_no_warm_up) return;
  if (time.clocks) add_reading(*time.clocks, calls, device_times_);
  const double lost_share = time.lost_seconds / std::max(time.seconds, time.lost_seconds);
  all_.push_back({time.seconds * 1e6 / static_cast<double>(calls), lost_share > harmless_lost_share ? lost_share : 0});
}

size_t Samples::clean_count() const { return std::ranges::count(all_, 0.0, &Sample::lost_share); }

std::vector<Samples::Sample> Samples::least_disturbed() const {
  if (all_.empty()) return {};
  const size_t wanted = std::min(enough, (all_.size() + 1) / 2);
  std::vector<Sample> kept = all_;
  std::ranges::sort(kept, {}, &Sample::lost_share);
  const double most_lost = kept[wanted - 1].lost_share;
  kept = all_;
  std::erase_if(kept, [&](const Sample& sample) { return sample.lost_share > most_lost; });
  return kept;
}

std::vector<double> Samples::believed() const {
  std::vector<double> us;
  std::ranges::transform(least_disturbed(), std::back_inserter(us), &Sample::us);
  return us;
}

double Samples::lost_share() const {
  std::vector<double> shares;
  std::ranges::transform(least_disturbed(), std::back_inserter(shares), &Sample::lost_share);
  // The time is a median, so it is spoiled only if the middle sample is.
  std::ranges::sort(shares);
  return shares.empty() ? 0 : shares[shares.size() / 2];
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
