#pragma once

// What a run's attempts tell the knowledge base. Each call has a key that is the same when the run is resumed, so a
// step that is repeated counts nothing twice.

#include <string>

#include "knowledge/lesson.h"
#include "plugin/action.h"

namespace opsmith::kb {

/// Names the attempt as a witness. `occasion` tells its testimonies apart.
Testimony testimony_of(const PhaseContext& phase, int attempt, const std::string& occasion);

/// Files an agent's `lesson`, and returns the one that now holds it. `number` tells an attempt's lessons apart.
Lesson file_proposal(const PhaseContext& phase, int attempt, size_t number, Lesson lesson);

}  // namespace opsmith::kb
