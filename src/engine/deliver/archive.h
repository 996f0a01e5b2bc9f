#pragma once

#include <string>

#include "engine/workspace/workspace.h"

namespace opsmith {

/// An InputError unless `folder` is a git repository, empty or absent.
void require_archive(const fs::path& folder);

/// Commits a phase's delivery and a README as OP/TARGET/DIRECTION/ in the job's archive, which is made if
/// need be, and returns the commit. It never pushes.
std::string archive_phase(const Workspace& workspace, int phase);

}  // namespace opsmith
