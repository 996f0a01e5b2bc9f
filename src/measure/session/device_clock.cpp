#include "measure/session/device_clock.h"

#include <algorithm>

namespace opsmith {

ClockReading& ClockReading::operator+=(const ClockReading& other) {
  host += other.host;
  events += other.events;
  launch += other.launch;
  return *this;
}

DeviceClock::DeviceClock(std::vector<ClockReading> empty_calls) {
  // Other work only ever adds to the host's time, and an empty call that reads long would hide that much of a real one.
  empty_.host = std::ranges::min(empty_calls, {}, &ClockReading::host).host;
  std::ranges::sort(empty_calls, {}, &ClockReading::events);
  empty_.events = empty_calls[empty_calls.size() / 2].events;
}

ClockReading DeviceClock::net(const ClockReading& reading) const {
  // A call that is shorter than the jitter of the events must not read as nothing.
  constexpr double shortest_seconds = 100e-9;
  return {reading.host - empty_.host, std::max(reading.events - empty_.events, shortest_seconds), reading.launch};
}

double DeviceClock::charged_seconds(const ClockReading& sum, size_t calls) {
  return std::max(sum.events, sum.host - allowed_seconds * static_cast<double>(calls));
}

}  // namespace opsmith
