#pragma once

#include "measure/truth/oracle.h"
#include "measure/truth/truth.h"

namespace opsmith {

/// Draws the trial's inputs from `random`, and computes their truth and yardstick. A profile under which the
/// operator overflows is weakened until it does not. It gives way to any timing, so the caller must hold no Lease.
Truth make_truth(const Operator& op, const Reference& reference, Direction direction, const Trial& trial, Random random,
                 Oracle& oracle);

}  // namespace opsmith
