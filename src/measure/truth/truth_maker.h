#pragma once

#include "measure/truth/oracle.h"
#include "measure/truth/truth.h"

namespace opsmith {

/// Draws the trial's inputs from `random`, and computes their truth and yardstick. A profile under which the
/// operator overflows is weakened until it does not.
Truth make_truth(const Operator& op, Direction direction, const Trial& trial, Random random, Oracle& oracle);

}  // namespace opsmith
