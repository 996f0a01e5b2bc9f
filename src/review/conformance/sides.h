#pragma once

#include <string>
#include <utility>

#include "review/conformance/snapshot.h"

namespace opsmith::review {

/// The two sides of a diff. Each is a snapshot, a workspace or a folder of workspaces, on disk or as REV:PATH.
/// Workspaces are replayed by this build.
std::pair<Snapshot, Snapshot> load_sides(const std::string& before, const std::string& after);

}  // namespace opsmith::review
