#pragma once

// A batch's entry points.

#include <optional>

#include "batch/file/batch_file.h"
#include "batch/output/summary.h"
#include "batch/plan/planner.h"

namespace opsmith::batch {

struct BatchRequest {
  BatchFile file;
  fs::path dir;
  Retry retry;
  bool new_night = false;
  bool on_slurm = false;
};

/// Each row's step is what run_batch would do now. It writes nothing in the folder.
BatchSummary plan_batch(const BatchRequest& request);

/// Works until the night is over, and leaves its summaries in the folder, also after Ctrl-C. The deadline
/// halts every thread of this process, so install_interrupt_handler must have been called.
BatchSummary run_batch(const BatchRequest& request);

/// The part of one of Slurm's tasks, in the night that their dispatcher has opened.
BatchSummary run_task(const BatchRequest& request, int task);

}  // namespace opsmith::batch
