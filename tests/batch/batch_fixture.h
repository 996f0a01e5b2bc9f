#pragma once

#include <memory>

#include "batch/output/summary.h"
#include "engine/run_fixture.h"
#include "remote/ssh_server.h"

namespace opsmith::test {

/// A line for an agent's script.
std::string costs(double dollars);

/// Runs nightly.yaml into out/, with the tiny operator under any number of names.
class BatchTest : public RunTest {
 protected:
  /// `ops` are items of the list, and `more` is further lines at the top level.
  void batch_file(const Strings& ops, const std::string& more = "") const;
  /// An item for the tiny operator. With `script` it gets an agent of its own, which runs outside the sandbox.
  std::string job(const std::string& name, const std::string& script = "", const std::string& more = "") const;

  static Strings batch_arguments(const Strings& more = {});
  CliResult run_batch(const Strings& more = {}, const Environment& environment = {}) const;
  /// In the background, printing into batch.log.
  std::unique_ptr<Process> start(Command command) const;

  /// summary.json, which must fit its schema.
  batch::BatchSummary summary() const;
  batch::OpRow row(const std::string& name) const;
  /// For an agent outside the sandbox: a line that adds its name to the file `calls`, and one that waits for a file.
  std::string calls_in(const std::string& name) const;
  std::string awaits(const std::string& file) const;
  Strings calls() const { return fs::exists(path("calls")) ? split(text("calls"), '\n') : Strings{}; }
  void expect_schema(const std::string& file, const std::string& schema) const;
};

}  // namespace opsmith::test
