#pragma once

#include <optional>
#include <vector>

#include "plugin/gate.h"

namespace opsmith {

/// `launches` for any device, and vendor_kernel and matrix_unit where its manifest has their sections.
std::vector<Gate> device_gates(const Target& target);

/// What the target's profiler makes of the counters. Nothing where no profiler ran.
std::optional<Strings> counter_advice(const Target& target, const TimingEvidence& timing);

}  // namespace opsmith
