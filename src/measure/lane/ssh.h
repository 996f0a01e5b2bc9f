#pragma once

#include <string>

#include "measure/lane/lane_address.h"
#include "util/proc/process.h"

namespace opsmith {

/// ssh's own status for a failed connection.
inline constexpr int ssh_failure = 255;

/// The system's ssh to the lane's host, over a connection that later calls reuse. The remote shell always gets the
/// same text, a loop that reads a command from the start of its input, so no name can become shell syntax.
/// To end it, close its input.
Command ssh_command(const LaneAddress& lane);

/// The start of that input: runs `argv` on the host, or in the lane's container there.
std::string remote_invocation(const LaneAddress& lane, Strings argv);

}  // namespace opsmith
