#include "gates/witness.h"

#include <fmt/core.h>

#include <algorithm>

#include "gates/precision_rule.h"

namespace opsmith {
namespace {

/// An old kernel may well be less careful than a new one must be. On plain inputs it still has to compute the
/// same thing.
bool computes_something_else(const TrialEvidence& trial, const OutputEvidence& output) {
  return !precision_failure(output, trial.id.profile).empty() &&
         (output.mismatches() > 0 || output.kernel.mean > witness_mean_limit);
}

}  // namespace

std::string witness_problem(const std::optional<WitnessEvidence>& witness) {
  if (!witness) return "";
  if (!witness->problem.empty() || !witness->results) return witness->problem;
  for (const TrialEvidence& trial : *witness->results) {
    for (const OutputEvidence& output : trial.outputs) {
      if (computes_something_else(trial, output))
        return fmt::format("its '{}' disagrees with the reference at {}", output.tensor, trial.id.describe());
    }
  }
  return "";
}

void require_hard_operator(const Operator& op, const std::vector<TrivialKernelEvidence>& tried) {
  for (const Dtype dtype : op.dtypes) {
    Strings outputs;
    std::map<std::string, std::string> passing;  // what the first kernel to pass writes, by output
    for (const TrivialKernelEvidence& kernel : tried) {
      if (kernel.dtype != dtype) continue;
      if (!std::ranges::contains(outputs, kernel.tensor)) outputs.push_back(kernel.tensor);
      if (std::ranges::all_of(kernel.trials, is_precise)) passing.emplace(kernel.tensor, kernel.writes);
    }
    if (outputs.empty() || passing.size() < outputs.size()) continue;
    Strings findings;
    for (const std::string& output : outputs) findings.push_back(fmt::format("{} for '{}'", passing[output], output));
    throw InputError({fs::path(op.origin) / op.reference},
                     fmt::format("TRIVIAL_OPERATOR: a kernel that writes {} would pass every case, so a verdict would "
                                 "prove nothing. Check the reference, and the ranges in op.yaml.",
                                 join(findings, " and ")));
  }
}

void require_sound_baseline(const Request& request, const Evidence& evidence) {
  const std::string problem = witness_problem(evidence.baseline);
  if (problem.empty()) return;
  const Operator& op = request.op;
  const fs::path folder = op.origin;
  if (evidence.baseline_kind == BaselineKind::source) {
    throw InputError({folder / op.source->path},
                     "the source cannot be the baseline: " + problem +
                         "\nMend it, or set 'run: false' under 'source' in op.yaml to offer it for reading only.");
  }
  const bool is_needed = op.min_ratio && request.direction == Direction::forward && !request.baseline;
  const bool is_kernel_wrong = evidence.fault || !std::ranges::all_of(evidence.trials, is_precise);
  if (!is_needed || is_kernel_wrong) return;
  const bool is_reference = evidence.baseline_kind == BaselineKind::reference;
  throw InputError({folder / (is_reference ? op.reference : "kernel")},
                   "min_ratio is measured against this baseline, and it is broken: " + problem +
                       "\nMend it, or change 'baseline' or drop 'min_ratio' under 'performance' in op.yaml.");
}

}  // namespace opsmith
