#include "measure/worker/witness.h"

#include <fmt/core.h>

#include <algorithm>

#include "gates/precision_rule.h"
#include "measure/truth/pytorch.h"
#include "op/header.h"

namespace opsmith {
namespace {

/// An old kernel may well be less careful than a new one must be. On plain inputs it still has to compute the
/// same thing.
bool computes_something_else(const TrialEvidence& trial, const OutputEvidence& output) {
  if (trial.id.profile != normal_profile.name || precision_failure(output, trial.id.profile).empty()) return false;
  return output.unwritten + output.nonfinite_mismatches + output.integer_mismatches + output.invalid_indices > 0 ||
         output.kernel.mean > 0x1p-6;
}

std::string witness_problem(const Contestant& side) {
  const BuildEvidence& build = side.binary().evidence;
  if (build.outcome == BuildEvidence::Outcome::no_sources) return "it has no file that its target compiles";
  if (build.outcome != BuildEvidence::Outcome::built) return "it does not compile:\n" + head(build.log, 2000);
  if (!build.exports_kernel) return "it does not define extern \"C\" void kernel(const op::Args&)";
  if (const auto& fault = side.fault())
    return fmt::format("at {}, {}", fault->trial ? fault->trial->describe() : "loading", fault->detail);
  for (const TrialEvidence& trial : side.trials()) {
    for (const OutputEvidence& output : trial.outputs) {
      if (computes_something_else(trial, output))
        return fmt::format("its '{}' disagrees with the reference at {}", output.tensor, trial.id.describe());
    }
  }
  return "";
}

}  // namespace

bool baseline_is_pytorch(const Operator& op, const Request& request) {
  return !request.baseline && request.task != Task::measure_source && op.baseline == BaselineKind::reference &&
         has_pytorch_reference(op);
}

Baseline choose_baseline(const Operator& op, const Request& request) {
  if (request.baseline) return {BaselineKind::kernel, "", *request.baseline};
  if (request.direction == Direction::gradient || baseline_is_pytorch(op, request)) return {};
  switch (request.task == Task::measure_source ? BaselineKind::source : op.baseline) {
    case BaselineKind::source:
      if (request.source_runs_apart) return {};
      return {BaselineKind::source, op.source->target, op.source_files()};
    case BaselineKind::kernel: return {op.baseline, "", op.starting_kernel()};
    case BaselineKind::reference: return {op.baseline, "", op.reference_headers()};
    default: return {};
  }
}

FileTree baseline_files(const Operator& op, const Baseline& baseline, Dtype dtype) {
  FileTree files = baseline.files;
  if (baseline.kind == BaselineKind::reference)
    files.insert({{"reference.inc", op.files.at(op.reference)}, {"baseline.cpp", reference_as_kernel(op, dtype)}});
  return files;
}

void add_witness(const Contestant& side, std::optional<WitnessEvidence>& witness) {
  if (!witness) witness.emplace();
  witness->checked_trials += static_cast<int>(side.trials().size());
  if (witness->problem.empty()) witness->problem = witness_problem(side);
}

void add_source(const Contestant& side, const FileTree& files, std::optional<SourceEvidence>& source) {
  const Builder& builder = side.builder();
  if (!source) source = {{tree_sha256(files), builder.target().name, "", builder.toolchain().description()}};
  for (const TrialEvidence& trial : side.trials()) {
    const bool is_case = trial.id.kind == CaseKind::listed && trial.id.profile == normal_profile.name;
    if (is_case && std::ranges::count(source->cases, trial.id) == 0) source->cases.push_back(trial.id);
  }
}

void add_sanitizer_pass(const Contestant& side, std::optional<SanitizerEvidence>& pass) {
  if (!pass) pass.emplace();
  pass->trials += static_cast<int>(side.trials().size());
  if (pass->fault) return;
  pass->fault = side.fault();
  if (!side.binary().is_loadable())
    pass->fault = {Fault::Kind::sanitizer_report,
                   {},
                   "it does not build with the sanitizer:\n" + head(side.binary().evidence.log, 2000)};
}

void discard_failed_witnesses(const Operator& op, Evidence& evidence) {
  const auto failed = [](const std::optional<WitnessEvidence>& witness) {
    return witness && !witness->problem.empty();
  };
  if (failed(evidence.baseline) && evidence.baseline_kind == BaselineKind::source) {
    throw InputError({fs::path(op.origin) / op.source->path},
                     "the source cannot be the baseline: " + evidence.baseline->problem +
                         "\nMend it, or set 'run: false' under 'source' in op.yaml to offer it for reading only.");
  }
  for (TimingEvidence& timing : evidence.timings) {
    if (failed(evidence.baseline)) timing.baseline_us.clear();
    if (failed(evidence.rival)) timing.rival_us.clear();
  }
}

}  // namespace opsmith
