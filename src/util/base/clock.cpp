#include "util/base/clock.h"

#include <fmt/chrono.h>

#include <ctime>

namespace opsmith {

std::string utc_timestamp() {
  timespec now{};
  clock_gettime(CLOCK_REALTIME, &now);
  return fmt::format("{:%Y-%m-%dT%H:%M:%S}.{:03}Z", fmt::gmtime(now.tv_sec), now.tv_nsec / 1000000);
}

}  // namespace opsmith
