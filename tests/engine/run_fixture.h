#pragma once

#include <map>
#include <string>

#include "engine/workspace/workspace.h"
#include "support/testing.h"
#include "util/data/json.h"

namespace opsmith::test {

/// Kernels of the fixture's operator. `delay` is a number of idle steps, so that kernels can differ in speed
/// by a factor that no noise hides.
std::string scale_kernel(int delay = 0);
std::string wrong_kernel(const std::string& remark = "");
std::string broken_kernel(const std::string& remark = "");

/// Lines for an agent's script.
std::string writes(const std::string& kernel);
std::string hands_off(const std::string& status, const std::string& summary = "");

/// Has a tiny operator in op/, and runs it in the workspace ws/ with a script as the agent.
class RunTest : public FolderTest {
 protected:
  void SetUp() override;

  /// Each key is a shell pattern for MODE-ATTEMPT, such as "port-1" or "port-*".
  void agent(const std::vector<std::pair<std::string, std::string>>& turns) const;
  Strings run_arguments(const std::string& modes, const Strings& more = {}) const;
  CliResult run(const std::string& modes, const Strings& more = {}, const Environment& environment = {}) const;

  Workspace workspace() const { return Workspace::open(path("ws")); }
  /// The roles of a phase's attempts, in order.
  Strings roles(int phase = 1) const;
  std::string text(const std::string& relative) const { return read_file(path(relative)); }
  std::string git(const std::string& repository, const Strings& arguments) const;
};

}  // namespace opsmith::test
