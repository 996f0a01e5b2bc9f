#include "engine/workspace/host.h"

#include "measure/lane/lane.h"

namespace opsmith {

Evidence RunHost::measure(const Job& job, const Request& request) { return Lane(job.lane).measure(request); }

std::unique_ptr<Pacer> RunHost::pacer_for(const AgentChoice& /*agent*/) { return std::make_unique<Pacer>(); }

RunHost& lone_host() {
  static RunHost host;
  return host;
}

}  // namespace opsmith
