#pragma once

// Where a delivery lies in an archive. Its identity is operator, target, hardware and direction.

#include <string>

#include "engine/deliver/git.h"
#include "engine/workspace/job.h"
#include "evidence/evidence.h"

namespace opsmith {

/// OP/TARGET/DIRECTION belongs to the hardware that was archived there first. Any other gets
/// OP/TARGET@HARDWARE/DIRECTION. The evidence in a folder tells whose it is, in the archives of every release.
std::string archive_place(const Job& job, Direction direction, const Evidence& evidence,
                          const Git::CommittedFile& committed);

}  // namespace opsmith
