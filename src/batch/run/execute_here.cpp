#include <poll.h>
#include <sys/resource.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <future>

#include "batch/run/board.h"
#include "batch/run/executor.h"
#include "batch/run/job_runner.h"
#include "util/base/halt.h"
#include "util/base/interrupt.h"
#include "util/base/parallel.h"

namespace opsmith::batch {
namespace {

/// Each turn holds a dozen descriptors, and the usual soft limit is 1024.
constexpr rlim_t wanted_descriptors = 65536;

/// Writing a report takes longer as the batch grows, so the pause after one is a multiple of what it took.
constexpr double pause_per_reporting_second = 30;
constexpr double shortest_pause_seconds = 0.5;

void allow_many_files() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = std::max(limit.rlim_cur, std::min(limit.rlim_max, wanted_descriptors));
  setrlimit(RLIMIT_NOFILE, &limit);
}

Throttle::Limits limits_of(const BatchFile& file, const std::vector<Decision>& plan) {
  Throttle::Limits limits{.dollars = file.dollars, .turns_per_minute = file.turns_per_minute};
  double dollars = 0;
  int spawns = 0;
  for (const Decision& decision : plan) {
    limits.spent += decision.row.dollars_tonight;
    dollars += decision.row.dollars;
    spawns += decision.row.spawns;
  }
  if (spawns > 0) limits.dollars_a_turn = dollars / spawns;
  return limits;
}

class Dispatcher {
 public:
  explicit Dispatcher(const Commission& commission)
      : file_(commission.file),
        night_(commission.night),
        pool_(file_.lanes, {.patient = night_.ends_at.has_value()}),
        planner_(commission.dir, night_, commission.retry, pool_),
        plan_(planner_.decide(file_.entries)),
        throttle_(limits_of(file_, plan_)),
        board_(plan_, night_, file_.jobs) {}

  BatchSummary run(const Progress& progress) {
    progress(snapshot());
    Pipe done;
    auto jobs = std::async(std::launch::async, [&] {
      const Fd closed_at_the_end = std::move(done.write_end);
      work_through(work_order(file_, plan_));
    });
    std::string stop = watch(done.read_end, progress);
    try {
      jobs.get();
    } catch (const Interrupted&) {
      if (stop.empty()) stop = interrupt_words;
    }
    BatchSummary summary = snapshot();
    if (std::ranges::any_of(summary.ops, &OpRow::is_unfinished))
      summary.stop = stop.empty() ? throttle_.why_spent() : stop;
    return summary;
  }

 private:
  void work_through(const std::vector<size_t>& order) {
    const Commons commons{file_, night_, planner_, pool_, throttle_};
    parallel_for(order.size(), file_.jobs, [&](size_t turn) {
      throw_if_interrupted();
      const auto post = [this, index = order[turn]](const OpRow& row) { board_.post(index, row); };
      post(JobRunner(commons, file_.entries[order[turn]], post).work());
    });
  }

  /// Reports until the jobs are done or must stop, and returns why they must.
  std::string watch(const Fd& done, const Progress& progress) const {
    std::array<pollfd, 1> ended{{{done.get(), POLLIN, 0}}};
    try {
      double pause = shortest_pause_seconds;
      while (!night_.is_past_deadline()) {
        const double until_deadline = night_.ends_at.value_or(INFINITY) - seconds_since_1970();
        if (wait_for_fds(ended, std::min(pause, until_deadline))) return "";
        const Stopwatch reporting;
        progress(snapshot());
        pause = std::max(shortest_pause_seconds, pause_per_reporting_second * reporting.seconds());
      }
    } catch (const Interrupted&) {
      return interrupt_words;
    }
    // Every thread unwinds as it does for Ctrl-C, so a turn that is cut short goes on from its edits.
    halt_work();
    return deadline_words;
  }

  BatchSummary snapshot() const {
    return {.seconds_left = board_.seconds_left(),
            .lanes = pool_.rows(),
            .queued = pool_.queue_length(),
            .held = throttle_.queue_length(),
            .ops = board_.rows()};
  }

  const BatchFile& file_;
  const Night& night_;
  LanePool pool_;
  Planner planner_;
  std::vector<Decision> plan_;
  Throttle throttle_;
  Board board_;
};

}  // namespace

std::vector<size_t> work_order(const BatchFile& file, const std::vector<Decision>& plan) {
  std::vector<size_t> order;
  for (size_t index = 0; index < plan.size(); ++index) {
    if (plan[index].step != Step::keep) order.push_back(index);
  }
  // At equal priority, runs that have begun come before new ones, so that short nights finish something.
  std::ranges::stable_sort(
      order, {}, [&](size_t index) { return std::pair(-file.entries[index].priority, plan[index].step == Step::run); });
  return order;
}

BatchSummary execute_here(const Commission& commission, const Progress& progress) {
  allow_many_files();
  return Dispatcher(commission).run(progress);
}

}  // namespace opsmith::batch
