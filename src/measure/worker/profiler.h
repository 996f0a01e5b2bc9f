#pragma once

#include "measure/worker/contestant.h"
#include "plugin/device.h"

namespace opsmith {

/// Each counter's mean over the table's rows, weighted by their duration. Columns are found by their header, and
/// cells that hold no number, such as N/A, are left out.
Counters read_counters(const Device::Profiler& profiler, std::string_view csv);

/// Runs one trial of a new contestant under its device's profiler. The counters only advise, so a profiler that
/// is missing or fails costs a warning, and there are none.
std::optional<Counters> profile_trial(Contestant& side, const Truth& truth, Arena& arena);

}  // namespace opsmith
