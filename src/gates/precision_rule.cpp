#include "gates/precision_rule.h"

#include <algorithm>
#include <cmath>

#include "op/values.h"

namespace opsmith {
namespace {

constexpr double mean_factor = 4;
constexpr double mean_floor = 0x1p-16;
constexpr double max_factor = 16;
constexpr double max_floor = 0x1p-13;
constexpr double row_factor = 64;
constexpr double ill_conditioned_slack = 8;

/// Whether the inputs, and not the output's dtype, make the yardstick err. Honest kernels then disagree
/// widely, so the case refuses only what is far off. Normal inputs never get this slack, unless there are
/// too few values to tell a scale from.
bool is_ill_conditioned(const OutputEvidence& output, const std::string& profile) {
  const double rounding = std::ldexp(1, -traits(output.dtype).precision_bits);
  const bool may_have_slack = profile != normal_profile.name || output.values < enough_values_for_a_scale;
  const bool yardstick_errs = output.yardstick.mean > std::max(mean_floor / ill_conditioned_slack, rounding / 2) ||
                              output.yardstick.max > std::max(max_floor / ill_conditioned_slack, 2 * rounding);
  return may_have_slack && yardstick_errs;
}

}  // namespace

ErrorStats error_limits(const OutputEvidence& output, const std::string& profile) {
  const double slack = is_ill_conditioned(output, profile) ? ill_conditioned_slack : 1;
  return {std::max(slack * mean_factor * output.yardstick.mean, mean_floor),
          std::max(slack * max_factor * output.yardstick.max, max_floor)};
}

std::string precision_failure(const OutputEvidence& output, const std::string& profile) {
  if (output.unwritten > 0) return "OUTPUT_UNWRITTEN";
  if (output.nonfinite_mismatches > 0) return "NONFINITE_MISMATCH";
  if (output.invalid_indices > 0) return "INVALID_INDEX";
  if (output.integer_mismatches > 0) return "INTEGER_MISMATCH";
  const ErrorStats limits = error_limits(output, profile);
  // Written so that a NaN in stored evidence fails.
  if (!(output.kernel.mean <= limits.mean)) return "PRECISION_MEAN";
  if (!(output.kernel.max <= limits.max)) return "PRECISION_MAX";
  if (!(output.row_error <= row_factor) && !is_ill_conditioned(output, profile)) return "PRECISION_ROW";
  return "";
}

bool is_precise(const TrialEvidence& trial) {
  return std::ranges::all_of(
      trial.outputs, [&](const OutputEvidence& output) { return precision_failure(output, trial.id.profile).empty(); });
}

std::vector<Threshold> precision_thresholds() {
  return {{"mean_factor", mean_factor},
          {"mean_floor", mean_floor},
          {"max_factor", max_factor},
          {"max_floor", max_floor},
          {"row_factor", row_factor},
          {"row_unit_share_of_row", row_unit::share_of_row},
          {"row_unit_share_of_output", row_unit::share_of_output},
          {"row_share_that_means_cancelling", row_unit::share_that_means_cancelling, Threshold::Looser::when_lower},
          {"enough_values_for_a_scale", enough_values_for_a_scale},
          {"ill_conditioned_slack", ill_conditioned_slack},
          {"witness_mean_limit", witness_mean_limit}};
}

}  // namespace opsmith
