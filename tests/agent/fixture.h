#pragma once

#include <atomic>
#include <string>

#include "agent/turn/turn.h"
#include "support/testing.h"

namespace opsmith::test {

using Outcome = Envelope::Outcome;

inline constexpr const char* dummy_key = "dummy-key-0123456789abcdef";

/// Takes turns in this process, whose environment is emptied meanwhile, so that no backend can find a real
/// key or login. The check passes a kernel whose kernel.cpp holds "good".
class AgentTest : public FolderTest {
 protected:
  AgentTest();
  ~AgentTest() override;

  /// A new attempt, on a copy of the rmsnorm example, from a kernel.cpp that holds "start".
  TurnRequest request(const std::string& backend, const BackendOptions& options = {});
  /// The same, for an agent that is this shell script.
  TurnRequest script(const std::string& body, BackendOptions options = {});

  /// The message of the BackendUnavailable that the turn must throw.
  static std::string unavailable(const TurnRequest& request);
  /// All files under a folder, as one text.
  static std::string everything_in(const fs::path& folder);

  int checks() const { return checks_; }

 private:
  Environment saved_;
  int attempts_ = 0;
  std::atomic<int> checks_{0};
};

/// `check`, which first waits as if others held the lane.
CheckKernel behind_a_queue(CheckKernel check, double seconds);

/// The requests that mock_model.py has logged.
Json model_requests(const fs::path& log);

}  // namespace opsmith::test
