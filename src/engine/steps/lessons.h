#pragma once

// A run's dealings with the knowledge base. Each attempt's lessons.json keeps them, so a step that is run again
// shows the same lessons and counts nothing twice. A knowledge base that cannot be used is a warning, and never
// stops a run.

#include "agent/brief/brief.h"
#include "agent/turn/handoff.h"
#include "engine/steps/phase.h"

namespace opsmith {

/// Renders the template `file` with the lessons that fit `facts`, and notes those that the brief really shows.
std::string brief_with_lessons(const Phase& phase, const fs::path& file, BriefFacts facts);

/// The ids of those.
Strings lessons_shown(const Phase& phase, int attempt);

/// Keeps what the agent cited and proposed until its kernel is measured.
void note_handoff(const Phase& phase, int attempt, const Handoff& handoff);

/// Turns the measurements of the latest round into evidence, and files its proposals.
void learn_from_round(const Phase& phase);

}  // namespace opsmith
