#pragma once

#include <string>

#include "engine/workspace/workspace.h"

namespace opsmith {

/// An InputError unless `folder` is a git repository, empty or absent.
void require_archive(const fs::path& folder);

struct Archived {
  std::string commit;
  std::string folder;  ///< from the archive's top, as archive_place chooses it
};

/// Commits a phase's delivery and a README to the job's archive, which is made if need be. It never pushes.
Archived archive_phase(const Workspace& workspace, int phase);

}  // namespace opsmith
