#include "engine/workspace/job.h"

#include <fmt/core.h>

#include "util/data/json.h"

namespace opsmith {

OPSMITH_DEFINE_JSON(Budget, spawns, dollars, hours)
OPSMITH_DEFINE_JSON(Study, source, public_folders, topic)
OPSMITH_DEFINE_JSON(PlannedPhase, mode, direction, study)
OPSMITH_DEFINE_JSON(Job, format, op, op_sha256, kernel_sha256, target, phases, hw, lane, threads, sandbox, roster,
                    budget, archive, require_speed, plugins)

std::optional<std::string> Budget::reached(const Spend& spend, bool free) const {
  if (hours && spend.hours >= *hours) return fmt::format("--max-hours {} is reached", *hours);
  if (free) return std::nullopt;
  if (spawns && spend.spawns >= *spawns) return fmt::format("--max-spawns {} is reached", *spawns);
  if (dollars && spend.dollars >= *dollars) return fmt::format("--max-dollars {} is reached", *dollars);
  return std::nullopt;
}

Strings Job::modes() const {
  Strings names;
  for (const PlannedPhase& phase : phases) names.push_back(phase.mode);
  return names;
}

}  // namespace opsmith
