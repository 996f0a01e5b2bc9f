#pragma once

// What a worker's evidence says of the operator, its baseline and a rival, as against the kernel.

#include <string>

#include "evidence/evidence.h"

namespace opsmith {

/// Why the times of a baseline or a rival do not count, or an empty string. One that is absent has no problem.
std::string witness_problem(const std::optional<WitnessEvidence>& witness);

/// An InputError if a kernel that does no work would pass every trial of some dtype.
void require_hard_operator(const Operator& op, const std::vector<TrivialKernelEvidence>& tried);

/// An InputError if the baseline is broken and no kernel could be accepted without it: it is the operator's source, or
/// `min_ratio` is stated against it. Where the kernel is wrong itself, that is reported first, as a verdict.
void require_sound_baseline(const Request& request, const Evidence& evidence);

}  // namespace opsmith
