#pragma once

// How a manifest's `spawn` section becomes a command and a sandbox.

#include <vector>

#include "agent/brief/template.h"
#include "agent/program/login.h"
#include "agent/program/policy.h"
#include "plugin/plugin.h"

namespace opsmith {

/// The variables of ours that the program gets: those that the manifest and -B env name, and the
/// settings of a proxy.
Environment passed_environment(const Document& spawn, const BackendOptions& options);

/// What the manifest's templates may name: each option, it again as a JSON string under NAME_json, and
/// has_KEY for each key variable, has_login and dollars_left.
TemplateValues launch_values(const Document& spawn, const BackendOptions& options, std::optional<double> dollars_left);

/// The real path of the program. A missing one is a SurroundingsError.
fs::path locate_program(const Plugin& plugin, const TemplateValues& values);

std::vector<LoginFile> login_files(const Document& spawn);

/// One start of an agent's program, with a private home that is removed afterwards.
class AgentLaunch {
 public:
  AgentLaunch(const Plugin& plugin, const Turn& turn);
  AgentLaunch(const AgentLaunch&) = delete;
  AgentLaunch& operator=(const AgentLaunch&) = delete;
  ~AgentLaunch();

  const Command& command() const { return command_; }
  SandboxPolicy policy() const { return agent_policy(places_); }
  /// On the host.
  fs::path socket() const;

 private:
  void furnish_home(const Document& spawn, const TemplateValues& values);
  void set_environment(const Document& spawn, const Turn& turn, const TemplateValues& values);

  TempDir folder_;
  std::vector<LoginFile> logins_;
  AgentPlaces places_;
  Command command_;
};

}  // namespace opsmith
