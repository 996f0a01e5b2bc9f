#include "workflow/event.h"

#include "util/data/json.h"

namespace opsmith {

OPSMITH_DEFINE_JSON(Cost, input_tokens, output_tokens, dollars, seconds)
OPSMITH_DEFINE_JSON(Assignment, role, approach)
OPSMITH_DEFINE_JSON(Submission, backend, outcome, handoff, summary, source_sha256, refusal)
OPSMITH_DEFINE_JSON(Score, status, final, gates, reasons, us, speedup, share_of_ceiling, at_ceiling, gain, wins,
                    rechecked, same_as, revealed_cases, evidence_sha256)
OPSMITH_DEFINE_JSON_ENUM(Event::Kind, "phase_started", "transition", "round_started", "attempt_started",
                         "agent_waiting", "agent_finished", "attempt_withdrawn", "over_budget", "measured", "promoted",
                         "asked", "decided", "delivered", "withheld", "archived", "phase_ended", "reopened", "paused",
                         "resumed")
OPSMITH_DEFINE_JSON(Event, format, ts, event, phase, from_state, to_state, why, elapsed, facts, stop, attempt, parent,
                    assignment, submission, cost, score, free, choices, choice, commit, accepted)

}  // namespace opsmith
