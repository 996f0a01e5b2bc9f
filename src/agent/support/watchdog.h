#pragma once

#include <optional>
#include <string>

#include "plugin/backend.h"
#include "util/base/clock.h"

namespace opsmith {

/// A turn's three limits: on the wall clock, on silence, and on time without an edit of kernel/.
class Watchdog {
 public:
  explicit Watchdog(const Turn& turn);

  /// The agent printed something, or waits for a check.
  void heard() { heard_ = clock_.seconds(); }
  /// Time spent waiting for the model's service is neither silence nor a lack of progress.
  void excuse(double seconds);
  /// Why the turn must end now. Cheap enough to call for every line.
  std::optional<std::string> overdue();
  /// The longest that a caller may wait before it asks again.
  double tick() const { return tick_; }
  double seconds_left() const { return limits_.wall - clock_.seconds(); }

 private:
  TurnLimits limits_;
  fs::path kernel_;
  double tick_;
  size_t fingerprint_;
  Stopwatch clock_;
  double heard_ = 0;
  double edited_ = 0;
  double looked_ = 0;
};

}  // namespace opsmith
