#pragma once

#include <map>
#include <set>
#include <string>

#include "engine/run_fixture.h"
#include "op/random.h"
#include "support/effort.h"

namespace opsmith::test {

/// For runs that are cut short, over and over. It adopts the processes that they leave, and notes each turn that an
/// agent has finished.
class MishapTest : public RunTest {
 protected:
  MishapTest();
  ~MishapTest() override;

  /// Lines for an agent that hands in `kernel` with a summary that no other start of it would write.
  static std::string signs(const std::string& kernel, const std::string& status = "done");

  /// `first` if there is no workspace yet, and else `resume`.
  Strings going_on(const Strings& first) const;
  Environment environment() const { return {{"TMPDIR", path("tmp")}}; }

  /// Runs a command until the journal has `events` more lines and `seconds` more have passed, then signals it and
  /// waits for all its processes. A command that has ended by then is not signalled.
  struct Ending {
    bool signalled = false;
    ExitStatus status;
    std::string printed;
  };
  Ending cut_short(const Strings& arguments, size_t events, double seconds, int signal);

  /// Every stored file can be read. Notes the finished turns.
  void expect_whole_files();
  /// The run is accepted with `kernel`, each noted turn is the one that counted, and nothing is left lying about.
  void expect_complete(const std::string& kernel, int spawns);
  void expect_archived(const std::string& repository, const std::string& kernel, int commits) const;

  /// Takes this process into a mount namespace of its own. False if it may not.
  static bool can_mount();
  void shell(const std::string& script) const;

  std::string journal() const;

  Random random{{test_seed()}};

 private:
  void await_orphans() const;

  std::set<pid_t> own_children_;
  std::map<fs::path, std::string> finished_turns_;  ///< their summaries, by folder
};

}  // namespace opsmith::test
