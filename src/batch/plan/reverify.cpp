#include "batch/plan/reverify.h"

#include <algorithm>

#include "engine/steps/examiner.h"

namespace opsmith::batch {
namespace {

bool seems_slower(const Score& now, const Score& before, double tolerance) {
  if (!now.correct() || !now.us || !before.us) return false;
  return now.status > before.status || *now.us > *before.us * (1 + tolerance);
}

void record_reverification(const Phase& phase, const Examination& examination) {
  const Workspace& workspace = phase.workspace;
  const int number = phase.history().reverifications + 1;
  const Score score = store_examination(examination, workspace.reverification_folder(phase.number, number));
  phase.record(
      {.event = Event::Kind::reverified,
       .why = score.correct() ? "it is still correct" : workspace.revocation_words(phase.number, {number, score}),
       .attempt = phase.history().best,
       .score = score});
}

}  // namespace

bool can_verify_again(const Workspace& workspace) {
  const std::vector<PhaseHistory>& phases = workspace.history.phases;
  const auto was_accepted = [](const PhaseHistory& phase) {
    return phase.accepted.value_or(false) || phase.is_revoked();
  };
  return phases.size() == workspace.job.phases.size() && std::ranges::all_of(phases, was_accepted);
}

void verify_again(const fs::path& root, SandboxKind sandbox, double tolerance,
                  const std::function<Evidence(const Request&)>& measure) {
  const FileLock lock = lock_workspace(root);
  Recorder recorder(Workspace::open(root));
  for (const int number : recorder.workspace().delivering_phases()) {
    const Phase phase(recorder, number);
    Request request = phase.request(Depth::full);
    request.kernel = phase.kernel_of(*phase.history().best);
    request.sandbox = sandbox;
    Examination examination = examine(phase, request, measure);
    if (seems_slower(examination.score, phase.history().best_score(), tolerance))
      examination = examine(phase, request, measure);
    require_conclusive(examination.verification);
    record_reverification(phase, examination);
    deliver_best(phase);
  }
}

}  // namespace opsmith::batch
