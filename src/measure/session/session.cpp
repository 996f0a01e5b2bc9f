#include "measure/session/session.h"

#include "plugin/device.h"

namespace opsmith {

std::unique_ptr<Session> start_session(const SessionSetup& setup, Arena& arena) {
  const Target& target = setup.builder->target();
  if (setup.interpreter != nullptr) return start_interpreted_session(setup, arena);
  if (target.device) return start_device_session(setup, arena);
  return target.launcher.empty() ? start_host_session(setup, arena) : start_emulated_session(setup, arena);
}

std::vector<Tool> sanitizer_tools(const Target& target) {
  if (!target.device || target.device->sanitizers.empty()) return {Tool{}};
  std::vector<Tool> tools;
  for (const Strings& command : target.device->sanitizers) tools.push_back({command});
  return tools;
}

}  // namespace opsmith
