#pragma once

#include <vector>

#include "measure/session/arena.h"
#include "measure/session/crew.h"
#include "util/proc/sandbox.h"

namespace opsmith {

/// What all the sides of one dtype share.
struct Venue {
  const TrialPlan& plan;
  const std::vector<Truth>& truths;  ///< one for each trial of the plan
  std::vector<Arena>& arenas;
  const std::vector<int>& cores;
  Crew& crew;
  SandboxKind sandbox;
};

}  // namespace opsmith
