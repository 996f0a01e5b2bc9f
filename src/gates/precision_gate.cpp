#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "gates/core_gates.h"
#include "gates/precision_rule.h"
#include "op/case.h"
#include "op/values.h"

namespace opsmith {
namespace {

struct FailedOutput {
  const TrialEvidence* trial;
  const OutputEvidence* output;
  std::string reason;
};

/// The most telling first: a case that the author may see, on plain inputs.
std::vector<FailedOutput> failed_outputs(const Evidence& evidence) {
  std::vector<FailedOutput> failed;
  for (const TrialEvidence& trial : evidence.trials) {
    for (const OutputEvidence& output : trial.outputs) {
      std::string reason = precision_failure(output, trial.id.profile);
      if (!reason.empty()) failed.push_back({&trial, &output, std::move(reason)});
    }
  }
  std::ranges::stable_sort(failed, {}, [](const FailedOutput& each) {
    return std::pair(each.trial->id.kind == CaseKind::held_back, each.trial->id.profile != normal_profile.name);
  });
  return failed;
}

std::string explain_failure(const FailedOutput& failed) {
  const OutputEvidence& output = *failed.output;
  const ErrorStats limits = error_limits(output, failed.trial->id.profile);
  const auto of_all = [&](int64_t count, const char* what) {
    return fmt::format("{} of {} values {}", count, output.values, what);
  };
  if (output.unwritten > 0)
    return of_all(output.unwritten,
                  "were not written, or were computed from what the output held before. Write every element before "
                  "returning, and never read an output first.");
  if (output.nonfinite_mismatches > 0)
    return of_all(output.nonfinite_mismatches,
                  "are NaN or infinite where the truth is not, or the reverse. Look for overflow, 0/0 and memory that "
                  "was never set.");
  if (output.invalid_indices > 0) return of_all(output.invalid_indices, "are out of range or repeated.");
  if (output.integer_mismatches > 0)
    return of_all(output.integer_mismatches,
                  "are wrong; integers must be exact, and indices must select the right values.");
  if (failed.reason == "PRECISION_ROW")
    return "a row whose values are small beside the other rows' is wrong for its own scale.";
  return fmt::format(
      "the mean error is {:.2g} (limit {:.2g}) and the largest {:.2g} (limit {:.2g}), relative to |truth| + "
      "rms(truth).",
      output.kernel.mean, limits.mean, output.kernel.max, limits.max);
}

std::string profile_hint(const std::string& name) {
  for (const InputProfile& profile : hostile_profiles()) {
    if (name != profile.name) continue;
    const std::string values = profile.ties         ? "multiples of 0.5, with ties and zeros"
                               : profile.mixed_rows ? "rows scaled by 0.01 to 100"
                                                    : fmt::format("normal({}, {})", profile.offset, profile.scale);
    return fmt::format(
        "\nThe '{}' inputs are {}. Plain inputs pass, so look for unstable mathematics or a dropped small term.", name,
        values);
  }
  return "";
}

/// Which shown sizes fail and which pass usually points at the loop to mend.
std::string failure_pattern(const Evidence& evidence) {
  Strings failing;
  Strings passing;
  const auto add = [](Strings& list, const std::string& name) {
    if (!std::ranges::contains(list, name)) list.push_back(name);
  };
  for (const TrialEvidence& trial : evidence.trials) {
    if (trial.id.kind != CaseKind::held_back) add(is_precise(trial) ? passing : failing, describe_sizes(trial.id.dims));
  }
  std::erase_if(passing, [&](const std::string& name) { return std::ranges::contains(failing, name); });
  if (failing.empty()) return "\nEvery shown case passes.";
  if (passing.empty()) return "\nEvery shown case fails.";
  return fmt::format("\nFails at: {}\nPasses at: {}", head(join(failing, "; "), 400), head(join(passing, "; "), 400));
}

Verdict judge_precision(const GateInput& input) {
  const std::vector<FailedOutput> failed = failed_outputs(input.evidence);
  if (failed.empty()) {
    const bool compared =
        std::ranges::any_of(input.evidence.trials, [](const TrialEvidence& trial) { return !trial.outputs.empty(); });
    return compared && !input.evidence.fault ? Verdict::pass() : lacks_evidence("not every output was compared");
  }
  const FailedOutput& first = failed.front();
  std::string detail =
      fmt::format("At {}, in '{}': {}", first.trial->id.describe(), first.output->tensor, explain_failure(first));
  const bool is_by_row = first.reason == "PRECISION_ROW" && first.output->worst_in_rows;
  for (const WrongValue& wrong : is_by_row ? *first.output->worst_in_rows : first.output->worst) {
    detail += fmt::format("\n  {}[{}] is {}, and should be {}", first.output->tensor, fmt::join(wrong.index, ", "),
                          wrong.got, wrong.expected);
  }
  return Verdict::fail(first.reason, detail + profile_hint(first.trial->id.profile) + failure_pattern(input.evidence),
                       first.trial->id);
}

/// Ascend's customary bound on the mean relative error. It is reported, and decides nothing.
double customary_threshold(Dtype dtype) {
  return dtype == Dtype::bf16 ? 0x1p-7 : dtype == Dtype::fp16 ? 0x1p-10 : 0x1p-13;
}

PrecisionCase summarize_output(const TrialId& id, const OutputEvidence& output) {
  const ErrorStats limits = error_limits(output, id.profile);
  const double threshold = customary_threshold(output.dtype);
  return {id.dims,
          id.dtype,
          id.kind,
          id.profile,
          output.tensor,
          precision_failure(output, id.profile).empty() ? Status::pass : Status::fail,
          output.kernel.mean,
          limits.mean,
          output.kernel.max,
          limits.max,
          output.mere,
          threshold,
          output.mare,
          10 * threshold};
}

}  // namespace

Gate precision_gate() { return {"precision", judge_precision, precision_thresholds()}; }

PrecisionReport precision_report(const GateInput& input) {
  PrecisionReport report{.status = judge_precision(input).refuses() ? Status::fail : Status::pass};
  if (!input.op.precision.reason.empty()) report.policy = input.op.precision;
  const auto badness = [](const PrecisionCase& each) {
    return std::pair(each.status == Status::fail,
                     std::max(each.mean_error / each.mean_limit, each.max_error / each.max_limit));
  };
  std::map<std::string, size_t> places;
  for (const TrialEvidence& trial : input.evidence.trials) {
    for (const OutputEvidence& output : trial.outputs) {
      const PrecisionCase next = summarize_output(trial.id, output);
      const auto [place, is_new] = places.emplace(
          join({describe_sizes(next.dims), traits(next.dtype).name, next.tensor}, " "), report.cases.size());
      if (is_new) report.cases.push_back(next);
      if (badness(next) > badness(report.cases[place->second])) report.cases[place->second] = next;
    }
  }
  return report;
}

}  // namespace opsmith
