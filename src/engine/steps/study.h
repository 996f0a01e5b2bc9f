#pragma once

// A phase whose mode delivers lessons. Its agents read a source, so all that they write and say is sealed: it is kept
// in the cache, which no agent's sandbox shows, and only lessons that pass the scan reach the workspace.

#include "agent/turn/turn.h"
#include "engine/steps/phase.h"

namespace opsmith {

/// With its paths made absolute. An InputError unless `mode` can read it.
Study checked_study(Study study, const Mode& mode);

/// Gives a turn the source to read, the scan as its check, and a sealed folder.
void make_study_turn(const Phase& phase, TurnRequest& request);

/// What the journal may know of such a turn.
TurnResult seal_turn(const TurnRequest& request, const TurnResult& result);

/// `measure` scans the latest round's candidates, and `finalize` files those that passed. The rest do nothing.
void perform_study(const Phase& phase, Action action);

/// Whether `finalize` has filed a lesson.
bool has_delivered_lessons(const Phase& phase);

}  // namespace opsmith
