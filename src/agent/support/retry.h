#pragma once

#include <ctime>
#include <optional>
#include <string>

#include "plugin/backend.h"

namespace opsmith {

/// The seconds that a Retry-After header asks for, as a number or as a date.
std::optional<double> parse_retry_after(const std::string& value, std::time_t now);

/// The seconds until a quota's reset, where a message names it: "try again in 2 hours 5 minutes",
/// "try again at 3:45 PM", "try again at Jan 3rd, 2027 9:05 AM", "resets 4pm". Times are UTC, the zone of
/// an agent's sandbox.
std::optional<double> parse_reset_time(const std::string& message, std::time_t now);

/// How long to wait after `failures` tries in a row found the service unavailable: what it asked for, or
/// else a delay that doubles, spread so that parallel jobs do not return together.
double retry_wait(const Envelope& failed, int failures, const BackendOptions& options);

}  // namespace opsmith
