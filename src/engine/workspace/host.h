#pragma once

#include <memory>

#include "agent/turn/pacer.h"
#include "engine/workspace/workspace.h"
#include "evidence/evidence.h"

namespace opsmith {

/// What a run may share with other runs. This base shares nothing: it measures on the job's own lane. Any of the
/// run's threads may call it.
class RunHost {
 public:
  virtual ~RunHost() = default;

  virtual Evidence measure(const Job& job, const Request& request);
  /// For one turn that counts as a spawn.
  virtual std::unique_ptr<Pacer> pacer_for(const AgentChoice& agent);
  /// After each event, one call at a time.
  virtual void observe(const Workspace& /*workspace*/) {}
};

/// For a run on its own.
RunHost& lone_host();

}  // namespace opsmith
