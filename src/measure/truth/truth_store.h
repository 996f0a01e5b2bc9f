#pragma once

#include <vector>

#include "measure/truth/reference.h"
#include "measure/truth/truth.h"

namespace opsmith {

/// The truth of every trial of each plan, from the cache or else from the reference. It gives way to any timing, so the
/// caller must hold no Lease.
std::vector<std::vector<Truth>> load_truths(const Request& request, const Reference& reference,
                                            const std::vector<TrialPlan>& plans);

}  // namespace opsmith
