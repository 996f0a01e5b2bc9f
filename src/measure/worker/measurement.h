#pragma once

#include "evidence/evidence.h"

namespace opsmith {

/// Serves one request on this machine. It holds the truth and large buffers, so it
/// runs in the worker process: see Lane.
Evidence measure_here(const Request& request);

}  // namespace opsmith
