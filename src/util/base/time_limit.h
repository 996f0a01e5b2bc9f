#pragma once

#include <span>

struct pollfd;

namespace opsmith {

/// How long to wait for another process. Only time spent inside `wait` counts, and not a stretch in which this process
/// was itself suspended, as by Ctrl-Z or `scontrol suspend`: the other process was then most likely suspended too.
class TimeLimit {
 public:
  explicit TimeLimit(double seconds) : limit_(seconds) {}

  /// Waits up to `slice` seconds for one of `fds`, and returns whether one is ready. Throws Interrupted.
  bool wait(std::span<pollfd> fds, double slice);

  /// `excused` is time that the other process lost through no fault of its own.
  bool is_over(double excused = 0) const { return counted_ - excused >= limit_; }

  double seconds_counted() const { return counted_; }

 private:
  double limit_;
  double counted_ = 0;
};

}  // namespace opsmith
