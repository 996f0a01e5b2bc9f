#pragma once

#include <map>
#include <string>
#include <vector>

#include "plugin/backend.h"

namespace opsmith {

/// A backend and the options that were given for it, with paths made absolute. It holds no key, so a
/// workspace may store it.
struct AgentChoice {
  std::string backend;
  BackendOptions options;
  bool operator==(const AgentChoice&) const = default;
};
OPSMITH_DECLARE_JSON(AgentChoice);

/// Who plays each role.
struct Roster {
  AgentChoice usual;
  std::map<std::string, AgentChoice> roles;

  const AgentChoice& for_role(const std::string& role) const;
};
OPSMITH_DECLARE_JSON(Roster);

/// What the user typed.
struct RosterFlags {
  std::string backend;  ///< --backend; empty: the configured one
  Strings options;      ///< each -B key=value
  fs::path config;      ///< --config; empty: OPSMITH_CONFIG, else config.yaml in config_dir() if it exists
};

/// Flags win over the configuration. An unknown backend, key or value is an InputError, and so is having
/// no backend at all: that message lists those that are ready.
Roster choose_roster(const RosterFlags& flags);

/// A stored roster under the flags of a later command. --backend chooses afresh; -B alone amends.
Roster amend_roster(Roster roster, const RosterFlags& flags);

/// One backend with checked options, as when a workflow's state names its own.
AgentChoice choose_agent(const std::string& backend, const BackendOptions& options);

/// Call before the first turn, and not for --plan. A missing program or key is a SurroundingsError.
void require_ready(const Roster& roster);

/// What a backend's manifest says of it.
struct BackendTraits {
  bool parallel = true;  ///< it can take several turns at once; if not, give it one at a time
};
BackendTraits backend_traits(const std::string& backend);

struct BackendReadiness {
  std::string name;
  std::string description;
  std::string problem;  ///< empty if it could start now, with the configured options; else the remedy
};

/// Every backend, by name. It starts no agent.
std::vector<BackendReadiness> survey_backends(const fs::path& config = {});

}  // namespace opsmith
