#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <thread>

#include "batch/run/executor.h"
#include "batch/slurm/shards.h"
#include "batch/slurm/slurm.h"
#include "measure/cache/lease.h"
#include "plugin/target.h"
#include "util/base/interrupt.h"
#include "util/base/log.h"

namespace opsmith::batch {
namespace {

constexpr double controller_patience_seconds = 900;
constexpr double cancel_patience_seconds = 60;

fs::path task_batch_file(const fs::path& dir, int task) {
  return slurm_folder(dir) / fmt::format("task-{}.json", task);
}

/// Every path reaches it as an argument, so the shell parses none.
std::string task_script() {
  return fmt::format(R"(#!/bin/sh
opsmith=$1 dir=$2
shift 2
export {}="job-$SLURM_JOB_ID"
exec "$opsmith" batch "$dir/slurm/task-$SLURM_ARRAY_TASK_ID.json" --out "$dir" --task "$SLURM_ARRAY_TASK_ID" "$@"
)",
                     device_lease_variable);
}

std::string gres_of(const BatchFile& file) {
  if (!file.slurm.gres.empty()) return file.slurm.gres;
  std::set<std::string> targets;
  for (const Entry& entry : file.entries) targets.insert(entry.request.target);
  const auto has_device = [](const std::string& target) { return load_target(target).device != nullptr; };
  return std::ranges::any_of(targets, has_device) ? "gpu:1" : "";
}

class SlurmHead {
 public:
  explicit SlurmHead(const Commission& commission) : commission_(commission), dir_(commission.dir), array_(dir_) {
    LanePool none({}, {});  // only a task can ask its node's toolchain
    plan_ = Planner(dir_, commission.night, commission.retry, none).decide(commission.file.entries);
  }

  BatchSummary run(const Progress& progress) {
    if (array_.is_queued()) {
      log::warn("Slurm still has the tasks of an earlier dispatcher, so this one follows them");
    } else {
      submit();
    }
    std::string stop;
    try {
      follow(progress);
      if (commission_.night.is_past_deadline()) stop = deadline_words;
    } catch (const Interrupted&) {
      stop = interrupt_words;
    }
    if (!stop.empty()) cancel();
    BatchSummary summary = gather(false);
    if (!stop.empty() && std::ranges::any_of(summary.ops, &OpRow::is_unfinished)) summary.stop = stop;
    return summary;
  }

 private:
  void submit() const {
    const fs::path folder = slurm_folder(dir_);
    fs::remove_all(folder);
    const Strings shards = shard_files(commission_.file, plan_);
    const auto tasks = static_cast<int>(shards.size());
    for (int task = 0; task < tasks; ++task) write_file(task_batch_file(dir_, task), shards[task]);
    write_executable(folder / "task.sh", task_script());

    Strings words{"--nodes=1", "--ntasks=1", "--requeue", "--open-mode=append",
                  "--output=" + replace_all(folder, "%", "%%") + "/task-%a.log"};
    if (const std::string gres = gres_of(commission_.file); !gres.empty()) words.push_back("--gres=" + gres);
    words.append_range(commission_.file.slurm.options);
    words.insert(words.end(), {folder / "task.sh", fs::read_symlink("/proc/self/exe"), dir_});
    if (commission_.retry.failed) words.emplace_back("--retry-failed");
    for (const std::string& pattern : commission_.retry.names) words.push_back("--again=" + pattern);
    throw_if_interrupted();
    array_.submit(tasks, words);
  }

  /// The summaries are read often. The controller serves a whole cluster, so it is asked ever more rarely.
  void follow(const Progress& progress) {
    const Stopwatch followed;
    Stopwatch answered;
    for (Stopwatch asked; !commission_.night.is_past_deadline();
         interruptible_sleep(std::clamp(followed.seconds() / 60, 0.25, 5.0))) {
      progress(gather(true));
      if (asked.seconds() < std::min(followed.seconds() / 20, 30.0)) continue;
      asked = {};
      try {
        if (!array_.is_queued()) return;
        answered = {};
      } catch (SurroundingsError& error) {
        error.add_context("following the tasks, which may still run. The same command takes them up again");
        if (answered.seconds() > controller_patience_seconds) throw;
        log::warn("{}", error.what());
      }
    }
  }

  /// Waits for the tasks' last summaries.
  void cancel() const {
    array_.cancel();
    for (const Stopwatch waited; array_.is_queued() && waited.seconds() < cancel_patience_seconds;)
      std::this_thread::sleep_for(std::chrono::milliseconds(300));
  }

  /// It may not be written yet, and over NFS a file that was just replaced can fail to open.
  BatchSummary latest_summary(int task) {
    BatchSummary& known = summaries_.emplace(task, BatchSummary{.running = true}).first->second;
    try {
      known = read_summary(task_summary_file(dir_, task));
    } catch (const Error& error) {
      log::debug("{}", error.what());
    }
    return known;
  }

  BatchSummary gather(bool still_queued) {
    BatchSummary whole;
    std::map<std::string, OpRow> reported;
    for (int task = 0; fs::exists(task_batch_file(dir_, task)); ++task) {
      BatchSummary part = latest_summary(task);
      if (part.running && !still_queued) {
        mark_killed(part);
        part.stop = interrupt_words;
      }
      if (part.stop == interrupt_words)
        part.stop = fmt::format("Slurm's task {0} ended early; see slurm/task-{0}.log", task);
      if (!part.stop.empty() && !still_queued) whole.stop = part.stop;
      whole.seconds_left = std::max(whole.seconds_left, part.seconds_left);
      whole.queued += part.queued;
      whole.held += part.held;
      for (LaneRow& lane : part.lanes) whole.lanes.emplace_back(std::move(lane)).address = fmt::format("task {}", task);
      for (OpRow& row : part.ops) reported[row.name] = row;
    }
    for (const Decision& decision : plan_)
      whole.ops.push_back(reported.contains(decision.row.name) ? reported.at(decision.row.name) : decision.row);
    return whole;
  }

  const Commission& commission_;
  fs::path dir_;
  SlurmArray array_;
  std::vector<Decision> plan_;
  std::map<int, BatchSummary> summaries_;
};

}  // namespace

fs::path task_summary_file(const fs::path& dir, int task) {
  return slurm_folder(dir) / fmt::format("task-{}.summary.json", task);
}

BatchSummary execute_on_slurm(const Commission& commission, const Progress& progress) {
  return SlurmHead(commission).run(progress);
}

}  // namespace opsmith::batch
