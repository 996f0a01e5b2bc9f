#pragma once

#include <memory>

#include "plugin/plugin.h"

namespace opsmith::ascend {

/// msprof, as the manifest's `device.profiler` describes it: it leaves a CSV table with one row for each launch. Each
/// counter is a column's mean over the rows, weighted by their duration. Columns are found by their header, and cells
/// that hold no number, such as N/A, are left out.
std::shared_ptr<const Profiler> table_profiler(const Document& section);

}  // namespace opsmith::ascend
