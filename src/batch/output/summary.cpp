#include "batch/output/summary.h"

#include <algorithm>

#include "util/data/json.h"

namespace opsmith::batch {

OPSMITH_DEFINE_JSON_ENUM(Step, "run", "resume", "reverify", "keep")
OPSMITH_DEFINE_JSON_ENUM(Regression::Kind, "verdict", "speed", "cost")
OPSMITH_DEFINE_JSON(OpRow, name, status, workspace, modes, target, reason, step, step_why, passed, us, ratio, against,
                    share_of_ceiling, hardware, cases, spawns, dollars, seconds, dollars_tonight)
OPSMITH_DEFINE_JSON(Regression, name, kind, before, now, detail)
OPSMITH_DEFINE_JSON(LaneRow, address, parked, measurements, busy_seconds)
OPSMITH_DEFINE_JSON(Totals, ops, passed, failed, waiting, running, unfinished, dollars, seconds)
OPSMITH_DEFINE_JSON(BatchSummary, format, name, night, started, updated, running, stop, seconds_left, totals,
                    regressions, lanes, queued, held, ops)

Exit BatchSummary::exit() const {
  if (totals.unfinished + totals.running > 0) return Exit::surroundings;
  if (totals.failed > 0) return Exit::refused;
  return totals.waiting > 0 ? Exit::waiting : Exit::ok;
}

fs::path lock_file(const fs::path& dir) { return dir / ".opsmith-batch-lock"; }

bool is_batch_folder(const fs::path& dir) { return fs::exists(dir / BatchSummary::file_name); }

BatchSummary read_summary(const fs::path& file) {
  auto summary = read_stored<BatchSummary>(file);
  for (const OpRow& op : summary.ops) {
    const fs::path workspace = op.workspace;
    if (workspace.is_absolute() || std::ranges::contains(workspace, fs::path("..")))
      throw InputError({file}, "the workspace of " + op.name + " leads out of the batch's folder");
  }
  return summary;
}

BatchSummary load_summary(const fs::path& dir) {
  // Test the lock before reading. In the other order, a dispatcher that ended in between would leave us with a summary
  // that says "running" and a free lock, and would be taken for killed.
  const bool alive = FileLock::is_held(lock_file(dir));
  BatchSummary summary = read_summary(dir / BatchSummary::file_name);
  if (!alive) mark_killed(summary);
  return summary;
}

void mark_killed(BatchSummary& summary) {
  if (!summary.running) return;
  summary.running = false;
  summary.stop = "the dispatcher was killed";
  summary.seconds_left.reset();
  for (OpRow& op : summary.ops) {
    if (op.status == Standing::running) op.status = Standing::interrupted;
  }
  summary.totals.unfinished += std::exchange(summary.totals.running, 0);
}

Totals count(const std::vector<OpRow>& ops) {
  Totals totals{.ops = static_cast<int>(ops.size())};
  for (const OpRow& op : ops) {
    totals.dollars += op.dollars_tonight;
    switch (op.status) {
      case Standing::not_started:
      case Standing::interrupted: ++totals.unfinished; break;
      case Standing::running: ++totals.running; break;
      case Standing::waiting: ++totals.waiting; break;
      default: ++(op.passed ? totals.passed : totals.failed);
    }
  }
  return totals;
}

}  // namespace opsmith::batch
