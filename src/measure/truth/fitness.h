#pragma once

#include <vector>

#include "measure/truth/truth.h"

namespace opsmith {

/// An InputError if these truths could not tell a real kernel from a trivial one (zeros, a constant, a copy of
/// an input), or if the reference's derivative disagrees with finite differences.
void require_fit_operator(const Operator& op, Direction direction, const std::vector<Truth>& truths);

}  // namespace opsmith
