#include "mfu/ceiling.h"
#include "util/data/json.h"

#define OPSMITH_PREDICTED_FIELDS                                                                                    \
  mfu_max, bottleneck, limited_by, arithmetic_intensity, ridge_ai, peak_TFLOPS, flops, bytes, compute_us, times_us, \
      floor_us, achievable_us, achievable_mfu, overhead_us, eta, eta_calibrated, eta_stale, eta_provenance, warnings
#define OPSMITH_TIMED_FIELDS                                                                                         \
  measured_us, current_mfu, gap_to_achievable, overhead_bound, ceiling_exceeded, applicable_direction, levers, done, \
      verdict
#define OPSMITH_FOR_FIELDS(action, ...) NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(action, __VA_ARGS__))

namespace opsmith::mfu {

void to_json(Json& json, const Ceiling& value) {
  json = Json::object();
  OPSMITH_FOR_FIELDS(OPSMITH_PUT_FIELD, OPSMITH_PREDICTED_FIELDS)
  if (value.measured_us == 0) return;
  OPSMITH_FOR_FIELDS(OPSMITH_PUT_FIELD, OPSMITH_TIMED_FIELDS)
}

void from_json(const Json& json,
               Ceiling& value){OPSMITH_FOR_FIELDS(OPSMITH_GET_FIELD, OPSMITH_PREDICTED_FIELDS, OPSMITH_TIMED_FIELDS)}

OPSMITH_DEFINE_JSON(SkippedCase, name, reason) OPSMITH_DEFINE_JSON(CeilingReport, hw, all_cases_done, per_case, skipped)

}  // namespace opsmith::mfu
