#include "engine/steps/original_baseline.h"

#include "measure/truth/reference.h"
#include "plugin/mode.h"

namespace opsmith {
namespace {

int first_phase_like(const Workspace& workspace, int number) {
  const std::vector<PlannedPhase>& plans = workspace.job.phases;
  for (int earlier = 1; earlier < number; ++earlier) {
    if (plans[earlier - 1].direction == plans[number - 1].direction && workspace.history.phases[earlier - 1].best)
      return earlier;
  }
  return number;
}

bool states_a_baseline(const Operator& op, Direction direction) {
  if (direction == Direction::forward) return op.baseline != BaselineKind::none;
  // Only a reference that its own program times, as PyTorch is, has a backward pass to compare with.
  return op.baseline == BaselineKind::reference && !make_reference(op)->as_kernel(op.dtypes.front());
}

}  // namespace

OriginalBaseline OriginalBaseline::of(const Workspace& workspace, const Operator& op, int number) {
  const int first = first_phase_like(workspace, number);
  const PlannedPhase& plan = workspace.job.phases[first - 1];
  // A demand for speed is about op.yaml's own baseline, so nothing replaces that.
  if (plan.direction == Direction::forward && op.min_ratio) return {Kind::stated, first};
  const bool began_with_a_kernel = load_mode(plan.mode).needs_kernel;
  if (began_with_a_kernel && fs::exists(workspace.given_kernel_folder(first))) return {Kind::given, first};
  if (states_a_baseline(op, plan.direction)) return {Kind::stated, first};
  if (began_with_a_kernel) return {Kind::own_kernel, first};
  return {first < number ? Kind::first_accepted : Kind::stated, first};
}

void OriginalBaseline::label(Evidence& evidence) const {
  if (evidence.baseline_kind != BaselineKind::kernel) return;
  switch (kind) {
    case Kind::stated:
    case Kind::own_kernel: evidence.baseline_name = "operator's own kernel"; break;
    case Kind::given: evidence.baseline_name = "given kernel"; break;
    case Kind::first_accepted: evidence.baseline_name = "first accepted kernel"; break;
  }
}

}  // namespace opsmith
