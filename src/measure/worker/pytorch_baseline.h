#pragma once

#include "measure/truth/truth.h"

namespace opsmith {

/// Makes PyTorch's own time the baseline of evidence.timings, taken on `cores` and on the kernel's inputs. Starting
/// PyTorch takes seconds, so a time is kept for up to a day. Call it with the lane held alone.
void add_pytorch_baseline(const Operator& op, const Request& request, const std::vector<int>& cores,
                          const std::vector<std::vector<Truth>>& truths, Evidence& evidence);

}  // namespace opsmith
