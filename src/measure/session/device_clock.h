#pragma once

#include <cstddef>
#include <vector>

namespace opsmith {

/// The seconds of one call on a device, or the sum for several.
struct ClockReading {
  double host = 0;    ///< by the worker's clock, from resuming the runner until the whole device was idle
  double events = 0;  ///< by the device's clock, between the events before and after the call
  double launch = 0;  ///< that the kernel's host code took, by the runner's clock

  ClockReading& operator+=(const ClockReading& other);
};

/// Turns the readings of calls into their time.
///
/// The device's events resolve a call of microseconds, but they are read in the kernel's own process, and they miss
/// whatever is done outside them. The worker's clock sees everything and is out of the kernel's reach, but is too
/// coarse for a short call. So the events count for as long as the worker's clock agrees with them.
class DeviceClock {
 public:
  /// By how much the worker's clock may exceed the events in a call. It covers launching, and the jitter of waking up.
  static constexpr double allowed_seconds = 100e-6;

  /// `empty_calls` were read before any kernel was loaded. What they typically cost is taken off every call.
  explicit DeviceClock(std::vector<ClockReading> empty_calls);

  /// `reading` without what measuring costs.
  ClockReading net(const ClockReading& reading) const;

  /// The time to charge for `calls` calls, whose net readings add up to `sum`.
  static double charged_seconds(const ClockReading& sum, size_t calls);

 private:
  ClockReading empty_;
};

}  // namespace opsmith
