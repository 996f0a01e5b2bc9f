#pragma once

#include <functional>
#include <mutex>

#include "batch/plan/planner.h"
#include "batch/run/throttle.h"
#include "engine/workspace/host.h"

namespace opsmith::batch {

/// What all jobs of a dispatcher use.
struct Commons {
  const BatchFile& file;
  const Night& night;
  Planner& planner;
  LanePool& pool;
  Throttle& throttle;
};

/// Takes one operator through its step, as the host of its run.
class JobRunner : public RunHost {
 public:
  /// `show` gets the row whenever the run moves.
  JobRunner(const Commons& commons, const Entry& entry, std::function<void(const OpRow&)> show)
      : commons_(commons), entry_(entry), show_(std::move(show)) {}

  /// Decides afresh, since hours may have passed since the plan. Whatever goes wrong ends up in the row.
  OpRow work();

  Evidence measure(const Job& job, const Request& request) override;
  std::unique_ptr<Pacer> pacer_for(const AgentChoice& agent) override;
  void observe(const Workspace& workspace) override;

 private:
  void take_steps();
  void begin_step(const std::string& doing);
  void run_agents();
  void reverify();
  std::string pinned_hardware();
  OpRow stored_row() const;

  const Commons& commons_;
  const Entry& entry_;
  std::function<void(const OpRow&)> show_;
  Decision decision_;
  std::mutex note_mutex_;
};

}  // namespace opsmith::batch
