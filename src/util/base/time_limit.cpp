#include "util/base/time_limit.h"

#include <algorithm>

#include "util/base/clock.h"
#include "util/base/interrupt.h"

namespace opsmith {

bool TimeLimit::wait(std::span<pollfd> fds, double slice) {
  // A wait that ends this much later than it was asked to has been suspended, and not merely woken late.
  constexpr double latest_wake_seconds = 0.25;
  const Stopwatch watch;
  const bool is_ready = wait_for_fds(fds, slice);
  counted_ += std::min(watch.seconds(), slice + latest_wake_seconds);
  return is_ready;
}

}  // namespace opsmith
