#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "agent/brief/brief.h"
#include "agent/config/roster.h"
#include "agent/turn/handoff.h"
#include "agent/turn/pacer.h"

namespace opsmith {

struct TurnRequest {
  AgentChoice agent;
  BriefFacts facts;   ///< gives the operator, direction, mode, role and attempt
  std::string brief;  ///< rendered
  FileTree kernel;    ///< to start from; may be empty
  FileTree reading;   ///< further files for the scratch folder, such as forward/kernel.cpp
  int phase = 1;
  /// The attempt's own. It gains brief.md, stream.log and, until the turn has ended, scratch/.
  fs::path folder;
  fs::path recording;            ///< WORKSPACE/recording, which gains this turn; empty: none is kept
  std::vector<fs::path> hidden;  ///< the workspace and the archive
  SandboxKind sandbox = SandboxKind::bubblewrap;
  CheckKernel check;
  std::string lane = "local";  ///< with `hw`, for `opsmith check` while the run waits for a person
  std::string hw;
  std::optional<double> seconds_left;  ///< of the run's budget; bounds the turn and any wait for a quota
  std::optional<double> dollars_left;
};

struct TurnResult {
  Envelope envelope;  ///< summed over all tries; never `unavailable` or `rejected`
  Handoff handoff;    ///< its summary falls back to the agent's last words
  /// Frozen, and perhaps unchanged. Nothing if the outcome is `waiting` or `exhausted`, or on a refusal.
  std::optional<FileTree> kernel;
  std::string refusal;  ///< why kernel/ cannot be taken, such as a link that leads out of it
};

/// The model's service stayed down, or refused the key. Journal `usage`, charge no attempt, and exit 3.
class BackendUnavailable : public SurroundingsError {
 public:
  BackendUnavailable(std::string message, const Usage& usage) : SurroundingsError(std::move(message)), usage_(usage) {}
  const Usage& usage() const { return usage_; }

 private:
  Usage usage_;
};

/// Lays out the scratch folder, runs the backend with retries, and freezes what it left. Called again
/// with the same `folder`, after `waiting`, an error or a kill, it goes on from the edits that are there.
/// A turn that has ended leaves result.json there, with kernel/ unless it was refused, and is not paid twice.
/// Turns with different folders may run in different threads.
TurnResult take_turn(const TurnRequest& request, Pacer& pacer);
TurnResult take_turn(const TurnRequest& request);

}  // namespace opsmith
