#pragma once

#include <condition_variable>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "agent/config/roster.h"
#include "agent/turn/pacer.h"
#include "util/base/clock.h"

namespace opsmith::batch {

/// What all turns of a night respect together: its dollars, its rate, and a service's plea to wait. Turns that wait
/// go by priority, and then in the order in which they came.
class Throttle {
 public:
  struct Limits {
    std::optional<double> dollars;
    std::optional<double> turns_per_minute;
    double spent = 0;  ///< earlier in the night
    /// Set aside for each turn under way, so that many at once cannot overrun the budget. Once a turn has finished,
    /// tonight's mean takes its place.
    double dollars_a_turn = 5;
  };

  explicit Throttle(const Limits& limits) : limits_(limits), spent_(limits.spent) {}

  /// Its wait_to_try throws a SurroundingsError once the budget is spent, or this agent has failed three jobs in a
  /// row. It must not outlive the throttle.
  std::unique_ptr<Pacer> pacer(const std::string& job, int priority, const AgentChoice& agent);

  /// In words, or empty if dollars are left.
  std::string why_spent() const;
  /// The turns that are held back.
  size_t queue_length() const;

 private:
  class Turn;
  struct Outage {
    std::set<std::string> jobs;
    std::string why;
  };

  // These need the mutex held.
  std::string why_spent_locked() const;
  bool has_dollars_for_another() const;
  bool is_next(const Turn& turn);

  Limits limits_;
  Stopwatch clock_;
  mutable std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<Turn*> turns_;  ///< in the order of service
  double spent_;
  double finished_dollars_ = 0;
  int finished_turns_ = 0;
  double next_start_ = 0;
  std::map<std::string, double> held_until_;  ///< by backend
  std::map<std::string, Outage> outages_;     ///< by backend and options
  bool warned_of_no_cost_ = false;
};

}  // namespace opsmith::batch
