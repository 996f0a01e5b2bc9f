#pragma once

#include <functional>

#include "evidence/evidence.h"
#include "measure/lane/lane_address.h"

namespace opsmith {

using MeasureOnLane = std::function<Evidence(const LaneAddress&, const Request&)>;

/// Measures the kernel, and runs the operator's source afresh: in the same request if the two can take turns, and
/// otherwise in a second one, on the source's own lane.
Evidence measure_with_source(const LaneAddress& lane, const Request& request, const MeasureOnLane& measure);

}  // namespace opsmith
