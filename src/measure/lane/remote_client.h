#pragma once

#include <string>

#include "evidence/request.h"
#include "measure/lane/lane_address.h"
#include "util/base/error.h"

namespace opsmith {

/// Has the lane's worker serve the request, and returns its answer for decode_answer. It installs the worker if need
/// be, and starts over after a lost connection. However this call ends, the remote work ends with it.
std::string ask_remote_worker(const LaneAddress& lane, const Request& request);

SurroundingsError lane_timed_out(const LaneAddress& lane);

}  // namespace opsmith
