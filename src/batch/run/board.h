#pragma once

#include <mutex>
#include <optional>
#include <vector>

#include "batch/plan/night.h"
#include "batch/plan/planner.h"
#include "util/base/clock.h"

namespace opsmith::batch {

/// Every operator's row, as the jobs' threads report them, and an estimate of the time that is left.
class Board {
 public:
  Board(const std::vector<Decision>& plan, const Night& night, int jobs);

  /// A row that is not running is that operator's last.
  void post(size_t index, const OpRow& row);

  std::vector<OpRow> rows() const;

  /// From the steps that have ended, or else from earlier nights. Nothing while there is neither.
  std::optional<double> seconds_left() const;

 private:
  struct Place {
    OpRow row;
    bool uses_agents = false;
    bool is_done = false;
    std::optional<Stopwatch> at_work;
    Stopwatch posted;
  };
  struct Mean {
    double sum = 0;
    int count = 0;
    void add(double value);
    std::optional<double> value() const;
  };

  int jobs_;
  mutable std::mutex mutex_;
  std::vector<Place> places_;
  Mean earlier_runs_;
  Mean runs_;
  Mean checks_;
};

}  // namespace opsmith::batch
