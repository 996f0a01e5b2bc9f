#include "batch/plan/reverify.h"

#include "batch/plan/op_row.h"
#include "engine/steps/phase.h"
#include "util/data/json.h"

namespace opsmith::batch {
namespace {

bool seems_slower(const Verification& now, const Verification& before, double tolerance) {
  if (!now.correct() || !now.performance.us || !before.performance.us) return false;
  return now.status > before.status || *now.performance.us > *before.performance.us * (1 + tolerance);
}

}  // namespace

void verify_again(const fs::path& root, SandboxKind sandbox, double tolerance,
                  const std::function<Evidence(const Request&)>& measure) {
  const FileLock lock = lock_workspace(root);
  Recorder recorder(Workspace::open(root));
  for (const Delivery& delivery : deliveries(recorder.workspace())) {
    const Phase phase(recorder, delivery.phase);
    Request request = phase.request(Depth::full);
    request.kernel = phase.kernel_of(*phase.history().delivered);
    request.sandbox = sandbox;
    Evidence evidence = measure(request);
    Verification verdict = phase.gates.judge(phase.op, request.kernel, evidence);
    if (seems_slower(verdict, delivery.verdict, tolerance)) {
      evidence = measure(request);
      verdict = phase.gates.judge(phase.op, request.kernel, evidence);
    }
    const fs::path folder = reverified_folder(phase.workspace, phase.number);
    write_json(folder / stored::evidence, evidence);
    write_json(folder / stored::verification, verdict);
  }
}

}  // namespace opsmith::batch
