#include "measure/session/cold_start.h"

#include <algorithm>

#include "evidence/statistics.h"

namespace opsmith {

double cold_start_allowance(double handshake_seconds, double seconds_to_read_outputs, bool has_threads) {
  constexpr double handshakes_for_one_thread = 0.75;
  constexpr double handshakes_with_threads = 3;  // the others must be woken and stopped too
  constexpr double share_of_a_read = 0.5;
  return (has_threads ? handshakes_with_threads : handshakes_for_one_thread) * handshake_seconds +
         share_of_a_read * seconds_to_read_outputs;
}

bool is_cold_start_felt(double fresh_seconds, double allowance) {
  return allowance > smallest_called_gain * fresh_seconds;
}

double without_cold_start(double fresh_seconds, double loop_seconds, double allowance) {
  constexpr double implausibly_faster = 10;
  if (implausibly_faster * loop_seconds < fresh_seconds) return fresh_seconds;
  const double least = std::max(fresh_seconds - allowance, fresh_seconds / 2);
  return std::clamp(loop_seconds, least, fresh_seconds);
}

}  // namespace opsmith
