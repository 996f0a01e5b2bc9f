#pragma once

#include <optional>
#include <string>

#include "plugin/backend.h"
#include "util/base/seconds_clock.h"

namespace opsmith {

/// Enforces a turn's limits: on its whole time, on silence, and on time without an edit of kernel/. These count
/// the agent's own time, which stands still while the engine serves one of its checks. Only the run's deadline
/// counts all time.
class Watchdog {
 public:
  explicit Watchdog(const Turn& turn, SecondsClock clock = start_seconds_clock());

  /// The agent printed something.
  void heard() { heard_at_ = own_seconds(); }
  /// Time spent waiting for the model's service is neither silence nor a lack of progress.
  void excuse(double seconds);
  /// Why the turn must end now. Cheap enough to call for every line.
  std::optional<std::string> overdue();
  /// The longest that a caller may wait before it asks again.
  double tick() const { return tick_; }
  /// Until the turn's limit or the run's deadline, if no check comes between.
  double seconds_left() const;

 private:
  double own_seconds() const;
  void notice_checks();
  void notice_edits();

  TurnLimits limits_;
  fs::path kernel_;
  double tick_;
  size_t fingerprint_;
  SecondsClock clock_;
  std::function<double()> seconds_in_checks_;
  double checks_at_start_;  ///< an earlier start of the same turn may have made some
  double checks_noticed_;
  // In the agent's own time.
  double heard_at_ = 0;
  double edited_at_ = 0;
  double looked_at_ = 0;
};

}  // namespace opsmith
