#pragma once

#include <vector>

#include "util/proc/sandbox.h"

namespace opsmith {

/// Where things appear inside an agent's sandbox.
namespace inside {
inline constexpr const char* scratch = "/task";
inline constexpr const char* home = "/home/agent";
inline constexpr const char* tools = "/opt/opsmith";
inline constexpr const char* socket_folder = "/run/opsmith";
}  // namespace inside

/// The places on the host that decide one agent's sandbox. An empty one is left out.
struct AgentPlaces {
  fs::path scratch;
  Strings given;  ///< names in `scratch` that are only read
  fs::path home;  ///< private, and new for each start
  fs::path temporary;
  fs::path accounts;  ///< stands in for /etc/passwd
  fs::path socket_folder;
  fs::path installation;           ///< the build tree or the prefix, for `opsmith check`
  fs::path command = "opsmith";    ///< inside it
  std::vector<fs::path> readable;  ///< the agent's own program, and what the user adds
  std::vector<fs::path> hidden;    ///< stay unseen even if they lie in a system folder or a readable one
  bool network = true;
};

/// A pure function: it looks at no file and no variable.
SandboxPolicy agent_policy(const AgentPlaces& places);

/// The most that a process under `policy` can do to a path of the host, by its spelling alone.
Access access_to(const SandboxPolicy& policy, const fs::path& host_path);

}  // namespace opsmith
