#pragma once

#include <condition_variable>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "batch/output/summary.h"
#include "evidence/evidence.h"
#include "util/base/clock.h"
#include "util/base/error.h"

namespace opsmith::batch {

/// What the evidence's times were taken on, in words. Empty if it has no times.
std::string timed_hardware(const Evidence& evidence);

/// Every lane has shown itself to be of other hardware than was asked for.
class NoLikeHardware : public SurroundingsError {
 public:
  using SurroundingsError::SurroundingsError;
};

/// Gives each measurement a lane, in the order of asking. It only keeps queues short and away from faulty lanes: the
/// worker's lease is what guards a timing, also against other processes. Any number of threads may use it.
class LanePool {
 public:
  using Measure = std::function<Evidence(const std::string& lane, const Request&)>;

  struct Settings {
    /// With every lane parked, a request waits for one that has worked before, and does not fail.
    bool patient = false;
    double first_park_seconds = 60;  ///< doubles with each failed probe, up to ten times as long
    Measure measure;                 ///< empty: a worker on that lane
  };

  LanePool(const Strings& addresses, Settings settings);

  /// Any times in the result are of `hardware`, unless that is empty. After a fault the lane is probed with a tiny
  /// operator. If that fails too the lane is parked, and otherwise the fault is the request's own, so one operator
  /// cannot park the lanes of the others. Either way the request moves on while there is a lane left to try.
  Evidence measure(const Request& request, const std::string& hardware);

  /// The toolchain for the request's target, by lane. Each lane is asked once, and left out if it does not answer.
  std::map<std::string, std::string> toolchains(const Request& request);

  std::vector<LaneRow> rows() const;
  /// The requests that have no lane yet.
  size_t queue_length() const;

 private:
  /// Of one lane with one target.
  struct Health {
    std::string fault;  ///< not empty while it is parked
    Stopwatch since;
    double park_seconds = 0;
    int strikes = 0;  ///< requests in a row that failed here and then worked elsewhere
    bool has_worked = false;
  };
  struct Member {
    LaneRow row;
    int room = 0;
    int load = 0;
    Stopwatch busy;
    std::map<std::string, Health> health;         ///< by target
    std::map<std::string, std::string> hardware;  ///< by Ticket::subject
  };
  struct Ticket {
    uint64_t number = 0;
    std::string target;
    std::string subject;  ///< all but the lane that timed_hardware depends on
    std::string hardware;
    std::vector<size_t> failed_on;  ///< lanes that passed their probe afterwards
    std::string fault;
    std::optional<size_t> lane;
    bool must_probe = false;
  };

  std::optional<Evidence> try_lane(Ticket& ticket, const Request& request);
  std::optional<Evidence> probe(size_t lane, const Request& like);
  void take_lane(Ticket& ticket);
  void give_back(Ticket& ticket);

  // These need the mutex held.
  void deal();
  std::vector<size_t> fit_lanes(const Ticket& ticket) const;
  std::vector<size_t> open_lanes(const Ticket& ticket);
  void require_hope(const Ticket& ticket);
  void park(size_t lane, const std::string& target, const std::string& fault);
  void note_served(const Ticket& ticket, Task task, const Evidence& evidence);

  Settings settings_;
  mutable std::mutex mutex_;
  std::condition_variable dealt_;
  std::vector<Member> lanes_;
  std::map<uint64_t, Ticket*> waiting_;
  uint64_t tickets_ = 0;
  std::mutex asking_;
  std::map<std::string, std::map<std::string, std::string>> toolchains_;  ///< by target
};

}  // namespace opsmith::batch
