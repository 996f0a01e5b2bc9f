#pragma once

// A recording is a plain folder: recording.yaml, and N-MODE/NNN/ for each turn, with the whole kernel/,
// handoff.json and turn.json. All three are optional in a turn that a person writes.

#include <optional>
#include <string>
#include <vector>

#include "agent/turn/handoff.h"
#include "plugin/backend.h"

namespace opsmith {

struct RecordedTurn {
  int phase = 0;
  std::string mode;
  int attempt = 0;
  std::optional<Direction> direction;  ///< nothing: it fits either
  fs::path folder;
};

/// Adds a turn to the recording, or replaces it. Threads may add different turns at once.
void record_turn(const fs::path& recording, const std::string& op, const std::string& backend, const Turn& turn,
                 const FileTree& kernel, const Handoff& handoff);

/// The turns of a recording, or of the one in a workspace, in order. A malformed one is an InputError.
std::vector<RecordedTurn> read_recording(const fs::path& folder);

/// The recorded turn that answers `turn`: the same attempt, or else the next, of the phase with the same
/// mode and direction. Roles are ignored, because live timings may route the run another way.
std::optional<RecordedTurn> matching_turn(const std::vector<RecordedTurn>& turns, const Turn& turn);

}  // namespace opsmith
