#pragma once

#include <functional>

#include "util/base/clock.h"

namespace opsmith {

/// Gives the seconds since it was started. Whoever takes one can be tested with a clock that the test moves.
using SecondsClock = std::function<double()>;

inline SecondsClock start_seconds_clock() {
  return [stopwatch = Stopwatch()] { return stopwatch.seconds(); };
}

}  // namespace opsmith
