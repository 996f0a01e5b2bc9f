#pragma once

// Whether an operator can tell a real kernel from one that does no work.

#include <vector>

#include "measure/truth/truth.h"

namespace opsmith {

/// What zeros, a constant and a copy of each input would score on each output, for the truths of one dtype. It stops
/// at the first output on which they are all far off, since one that takes real work is enough.
std::vector<TrivialKernelEvidence> try_trivial_kernels(const Signature& signature, Direction direction,
                                                       const std::vector<Truth>& truths);

/// An InputError if the reference's derivative disagrees with finite differences.
void require_true_derivative(const Operator& op, const std::vector<Truth>& truths);

}  // namespace opsmith
