#pragma once

// A call on fresh inputs is the only one whose time can be trusted, but it starts cold: the process has just been
// resumed, and writing the inputs has pushed its code and its address translations out of the caches. That adds tens of
// microseconds which a user's loop does not pay. A loop on the same inputs shows the right time, but a kernel could
// skip its work there. So the loop is believed only as far as a cold start can explain the difference.

namespace opsmith {

/// What a cold start may cost. It grows with the machine's `handshake`, and with the time to read the outputs, which
/// stands for the number of pages. A kernel can change neither. The factors were fitted with tools/benchmarks/clock.py.
double cold_start_allowance(double handshake_seconds, double seconds_to_read_outputs, bool has_threads);

/// Whether a loop could change the time enough to be worth running.
bool is_cold_start_felt(double fresh_seconds, double allowance);

/// The time of some calls, from what they took on fresh inputs and what as many took in a loop.
double without_cold_start(double fresh_seconds, double loop_seconds, double allowance);

}  // namespace opsmith
