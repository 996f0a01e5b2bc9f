#pragma once

#include <functional>
#include <string>
#include <vector>

#include "batch/plan/planner.h"

namespace opsmith::batch {

/// What an executor is given.
struct Commission {
  const BatchFile& file;
  fs::path dir;
  const Night& night;
  Retry retry;
};

/// Takes the rows, the lanes and the estimate. It is called from the executor's own thread.
using Progress = std::function<void(BatchSummary)>;

inline constexpr const char* deadline_words = "the night's deadline has passed";
inline constexpr const char* interrupt_words = "interrupted";

/// The entries that have a step to take, by priority and then in the file's order.
std::vector<size_t> work_order(const BatchFile& file, const std::vector<Decision>& plan);

/// Each returns the rows, the lanes and why it stopped, also after Ctrl-C.
BatchSummary execute_here(const Commission& commission, const Progress& progress);
BatchSummary execute_on_slurm(const Commission& commission, const Progress& progress);

/// Where the tasks' batch files, summaries and logs are.
inline fs::path slurm_folder(const fs::path& dir) { return dir / "slurm"; }
/// Each task shares it while it works.
inline fs::path task_lock_file(const fs::path& dir) { return slurm_folder(dir) / ".lock"; }
fs::path task_summary_file(const fs::path& dir, int task);

}  // namespace opsmith::batch
