#include "batch/batch.h"

#include <fmt/core.h>

#include <algorithm>

#include "batch/output/display.h"
#include "batch/output/documents.h"
#include "batch/output/regressions.h"
#include "batch/run/executor.h"
#include "engine/plan.h"
#include "util/base/halt.h"
#include "util/base/interrupt.h"
#include "util/base/log.h"
#include "util/base/parallel.h"
#include "util/data/json.h"
#include "util/fs/durable.h"

namespace opsmith::batch {
namespace {

constexpr const char* markdown_name = "summary.md";
constexpr const char* junit_name = "junit.xml";

/// Completes what an executor reports, and keeps a file and the display current with it.
class Publisher {
 public:
  Publisher(const BatchFile& file, const Night& night, fs::path summary_file)
      : file_(file), night_(night), summary_file_(std::move(summary_file)) {
    if (!fs::exists(summary_file_)) return;
    const BatchSummary earlier = read_summary(summary_file_);
    if (earlier.night == night.number) earlier_seconds_ = earlier.totals.seconds;
  }

  /// A full disk must not stop the watch over the jobs. The last write reports it.
  void operator()(BatchSummary summary) {
    summary.running = true;
    if (summary.seconds_left && night_.ends_at)
      summary.seconds_left = std::clamp(*night_.ends_at - seconds_since_1970(), 0.0, *summary.seconds_left);
    try {
      publish(summary);
    } catch (const SurroundingsError& error) {
      if (!std::exchange(has_warned_, true)) log::warn("{}", error.what());
    }
  }

  BatchSummary finish(BatchSummary summary) {
    summary.seconds_left.reset();
    for (OpRow& op : summary.ops) {
      const bool says_nothing = op.reason.empty() || op.reason.starts_with(interrupt_words);
      if (op.is_unfinished() && says_nothing && !summary.stop.empty()) op.reason = summary.stop;
    }
    publish(summary);
    return summary;
  }

 private:
  void publish(BatchSummary& summary) {
    summary.name = file_.name;
    summary.night = night_.number;
    summary.started = night_.started;
    summary.updated = utc_timestamp();
    summary.totals = count(summary.ops);
    summary.totals.seconds = earlier_seconds_ + clock_.seconds();
    summary.regressions = find_regressions(night_.before, summary.ops, file_.tolerance);
    display_.show(summary);
    write_json(summary_file_, summary);
  }

  const BatchFile& file_;
  const Night& night_;
  fs::path summary_file_;
  Display display_;
  Stopwatch clock_;
  double earlier_seconds_ = 0;
  bool has_warned_ = false;
};

/// The folder may hold other things, such as a log, but nothing that a batch would overwrite.
fs::path checked_folder(const BatchRequest& request) {
  const fs::path& dir = request.dir;
  if (fs::exists(dir) && !fs::is_directory(dir)) throw InputError({dir}, "is not a folder");
  const bool is_ours = fs::exists(lock_file(dir)) || fs::exists(dir / "night.json");
  for (const char* name :
       {BatchSummary::file_name, markdown_name, junit_name, "report.html", "jobs", "nights", "slurm"}) {
    if (!is_ours && fs::exists(dir / name))
      throw InputError({dir}, fmt::format("has a {} that no batch made. Name another folder with --out", name));
  }
  for (const std::string& pattern : request.retry.names) {
    const auto is_named = [&](const Entry& entry) { return matches_any({pattern}, entry.name); };
    if (std::ranges::none_of(request.file.entries, is_named))
      throw InputError(fmt::format("--again: no job's name matches '{}'", pattern));
  }
  return fs::weakly_canonical(fs::absolute(dir));
}

FileLock lock_batch(const fs::path& dir, bool on_slurm) {
  FileLock lock = FileLock::try_lock_patiently(lock_file(dir));
  if (!lock) throw SurroundingsError(fmt::format("the batch in {} is in use by another opsmith", dir.string()));
  if (!on_slurm && fs::exists(task_lock_file(dir)) && !FileLock::try_lock(task_lock_file(dir)))
    throw SurroundingsError(
        fmt::format("Slurm's tasks are at work in {}; follow them with --executor slurm", dir.string()));
  return lock;
}

/// Last night's documents go, so that no reader takes them for tonight's.
void clear_away(const fs::path& dir, const Night& night) {
  for (const char* name : {markdown_name, junit_name}) fs::remove(dir / name);
  if (!is_batch_folder(dir)) return;
  BatchSummary last = read_summary(dir / BatchSummary::file_name);
  mark_killed(last);
  if (last.night != night.number) write_json(dir / "nights" / fmt::format("{}.json", last.night), last);
}

/// What `run` would refuse before it compiles anything.
void try_plan(const Entry& entry, Decision& decision) {
  RunRequest request = entry.request;
  request.workspace = decision.place.workspace();
  try {
    make_plan(request);
  } catch (const InputError& error) {
    decision.step = Step::keep;
    blame_row(decision.row, error);
  }
}

}  // namespace

BatchSummary plan_batch(const BatchRequest& request) {
  const BatchFile& file = request.file;
  const fs::path dir = checked_folder(request);
  const Night night = tonight(dir, file, request.new_night);
  LanePool pool(request.on_slurm ? Strings{} : file.lanes, {});
  std::vector<Decision> plan = Planner(dir, night, request.retry, pool).decide(file.entries);
  parallel_for(plan.size(), usable_cores().size(), [&](size_t index) {
    throw_if_interrupted();
    if (plan[index].step == Step::run) try_plan(file.entries[index], plan[index]);
  });
  BatchSummary summary{.name = file.name, .night = night.number, .started = night.started, .lanes = pool.rows()};
  for (Decision& decision : plan) {
    decision.row.step = decision.step;
    decision.row.step_why = decision.why;
    summary.ops.push_back(std::move(decision.row));
  }
  summary.totals = count(summary.ops);
  return summary;
}

BatchSummary run_batch(const BatchRequest& request) {
  const fs::path dir = checked_folder(request);
  const FileLock lock = lock_batch(dir, request.on_slurm);
  if (dir.parent_path().filename() == default_runs_folder) write_file(dir.parent_path() / ".gitignore", "*\n");
  Night night = tonight(dir, request.file, request.new_night);
  clear_away(dir, night);
  write_night(dir, night);

  Publisher publisher(request.file, night, dir / BatchSummary::file_name);
  const auto execute = request.on_slurm ? execute_on_slurm : execute_here;
  BatchSummary summary = publisher.finish(execute({request.file, dir, night, request.retry}, std::ref(publisher)));
  end_halt();
  save_file(dir / markdown_name, markdown_summary(summary));
  save_file(dir / junit_name, junit_summary(summary));
  night.ended = summary.totals.unfinished == 0;
  write_night(dir, night);
  return summary;
}

BatchSummary run_task(const BatchRequest& request, int task) {
  const fs::path dir = fs::weakly_canonical(fs::absolute(request.dir));
  const Night night = read_night(dir);
  const FileLock lock(task_lock_file(dir), FileLock::Kind::shared);
  Publisher publisher(request.file, night, task_summary_file(dir, task));
  return publisher.finish(execute_here({request.file, dir, night, request.retry}, std::ref(publisher)));
}

}  // namespace opsmith::batch
