#pragma once

#include <vector>

#include "measure/truth/truth.h"

namespace opsmith {

/// The truth of every trial of each plan, from the cache or else from the reference. An operator is refused with
/// an InputError if a trivial kernel would pass it, or if its derivative disagrees with finite differences.
std::vector<std::vector<Truth>> load_truths(const Operator& op, const Request& request,
                                            const std::vector<TrialPlan>& plans);

}  // namespace opsmith
