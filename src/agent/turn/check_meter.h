#pragma once

#include <mutex>

#include "plugin/backend.h"
#include "util/base/seconds_clock.h"

namespace opsmith {

/// Counts the time that one turn spends waiting for its checks. The watchdog leaves that time out, because the
/// lane's queue is not the agent's fault.
///
/// An agent could then stop its watchdog for good, by checking in a loop. So checks have an allowance of their own.
/// It is enforced by refusing the next check, never by ending the agent or a check that has begun.
class CheckMeter {
 public:
  explicit CheckMeter(double allowed_seconds, SecondsClock clock = start_seconds_clock())
      : allowed_seconds_(allowed_seconds), clock_(std::move(clock)) {}

  /// Calls `check` and counts its time. An InputError if the allowance is used up.
  Verification run(const CheckKernel& check, const FileTree& kernel);

  /// The time so far during which at least one check was in progress.
  double seconds() const;

 private:
  class InProgress;

  double allowed_seconds_;
  SecondsClock clock_;
  mutable std::mutex mutex_;
  int in_progress_ = 0;
  double busy_since_ = 0;
  double seconds_before_ = 0;  ///< up to `busy_since_`
};

}  // namespace opsmith
