#pragma once

#include "mfu/profile.h"
#include "plugin/target.h"
#include "util/proc/sandbox.h"

namespace opsmith {

/// The first `count` usable cores, or for 0 all of them: those that are calibrated, and that a kernel is timed on.
std::vector<int> first_cores(int count);

/// What this machine reaches on first_cores(threads).
///
/// The target's calibration program is built here, is given the cores as arguments, and prints a profile.
/// The result is cached by machine, compiler and cores. `afresh` measures again; as noise only ever lowers
/// a rate, each figure is the best of all calibrations so far. One that was disturbed is repeated once at
/// once, and if the machine stays busy, again by a later call. It has the lane alone while it measures, so
/// the caller must hold no Lease.
mfu::Profile calibrated_profile(const Target& target, int threads, SandboxKind sandbox, bool afresh,
                                std::optional<int> device = std::nullopt);

}  // namespace opsmith
