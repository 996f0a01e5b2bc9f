#include "engine/workspace/job.h"

#include <fmt/core.h>

#include "engine/workspace/release_0_1.h"
#include "util/data/json.h"

namespace opsmith {

OPSMITH_DEFINE_JSON(Budget, spawns, dollars, hours)

void to_json(Json& json, const PlannedPhase& value) {
  json = {{"mode", value.mode}, {"direction", value.direction}};
  put_field(json, "delivers", value.delivers);
  if (!value.options.empty()) json["options"] = value.options;
}

void from_json(const Json& json, PlannedPhase& value) {
  get_field(json, "mode", value.mode);
  get_field(json, "direction", value.direction);
  get_field(json, "delivers", value.delivers);
  get_field(json, "options", value.options);
  adopt_old_options(json, value);
}

OPSMITH_DEFINE_JSON(Job, format, op, op_sha256, kernel_sha256, target, phases, hw, lane, threads, language, sandbox,
                    roster, budget, archive, require_speed, plugins)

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
