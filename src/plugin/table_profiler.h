#pragma once

#include <memory>

#include "plugin/profiler.h"
#include "util/data/document.h"

namespace opsmith {

/// The profiler that a manifest's `device.profiler` describes: it leaves a CSV table with one row for each launch. Each
/// counter is a column's mean over the rows, weighted by their duration. Columns are found by their header, and cells
/// that hold no number, such as N/A or a unit, are left out. In its command, {columns} stands for the
/// counters' titles, joined by commas.
std::shared_ptr<const Profiler> table_profiler(const Document& section);

}  // namespace opsmith
