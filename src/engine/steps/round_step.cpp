#include <fmt/core.h>

#include <algorithm>
#include <atomic>

#include "engine/steps/lessons.h"
#include "engine/steps/phase.h"
#include "engine/steps/search.h"
#include "engine/steps/turn_request.h"
#include "engine/workspace/pins.h"
#include "util/base/parallel.h"
#include "util/data/enum_name.h"
#include "util/fs/durable.h"

namespace opsmith {
namespace {

constexpr size_t max_summary_bytes = 2000;
/// Of an agent's words in a line of progress.
constexpr size_t max_progress_bytes = 160;

std::vector<Attempt> unfinished_attempts(const PhaseHistory& history) {
  std::vector<Attempt> unfinished;
  for (const int id : history.rounds.back().attempts) {
    if (!history.attempts.at(id).submission) unfinished.push_back(history.attempts.at(id));
  }
  return unfinished;
}

/// The directions are dealt on from where the last round stopped, so even a beam of one tries each in time.
std::string next_approach(const PhaseHistory& history, const Spawn& spawn) {
  if (spawn.directions.empty()) return "";
  size_t dealt = 0;
  for (const Round& round : history.rounds) dealt += round.state == history.state ? round.slots : 0;
  return spawn.directions[dealt % spawn.directions.size()];
}

/// Numbers the round's next turns in order, before any of them runs, until `at_once` are unfinished.
void hand_out_turns(const Phase& phase, const Spawn& spawn, const std::vector<std::optional<int>>& parents,
                    size_t at_once) {
  const PhaseHistory& history = phase.history();
  const Round& round = history.rounds.back();
  while (!round.over_budget && round.slots < std::ssize(parents) && unfinished_attempts(history).size() < at_once) {
    Spend spend = phase.recorder.spend();
    spend.spawns += static_cast<int>(unfinished_attempts(history).size());
    if (const auto limit = phase.workspace.job.budget.reached(spend, spawn.free)) {
      phase.record({.event = Event::Kind::over_budget, .why = *limit});
      phase.say(*limit);
      return;
    }
    const int id = history.attempts.empty() ? 1 : history.attempts.rbegin()->first + 1;
    phase.record({.event = Event::Kind::attempt_started,
                  .why = "a turn for the " + spawn.role,
                  .attempt = id,
                  .parent = parents[round.slots],
                  .assignment = Assignment{spawn.role, next_approach(history, spawn)}});
  }
}

Submission submission_of(const TurnRequest& request, const TurnResult& result) {
  return {.backend = request.agent.backend,
          .outcome = enum_name(result.envelope.outcome),
          .handoff = enum_name(result.handoff.status),
          .summary = head(result.handoff.summary, max_summary_bytes),
          .source_sha256 = result.kernel ? tree_sha256(*result.kernel) : "",
          .refusal = result.refusal};
}

/// Hands a sealed turn's work to its mode, and returns the little that the journal may know of it.
TurnResult seal_result(const Seal& seal, const TurnResult& result) {
  using enum Envelope::Outcome;
  // No agent has run then, so the words are the backend's own.
  if (result.envelope.outcome == waiting || result.envelope.outcome == exhausted) return result;
  if (seal.keep) seal.keep(result.kernel.value_or(FileTree{}), result.handoff.lessons);
  TurnResult sealed{.envelope = result.envelope, .handoff = Handoff{.status = result.handoff.status}};
  sealed.envelope.text.clear();
  return sealed;
}

/// The message of a backend that gave up may end with the agent's last words, so it is sealed like the rest.
TurnResult take_prepared_turn(const PreparedTurn& turn, Pacer& pacer) {
  if (!turn.seal) return take_turn(turn.request, pacer);
  try {
    return seal_result(*turn.seal, take_turn(turn.request, pacer));
  } catch (const BackendUnavailable& error) {
    const fs::path file = turn.seal->folder / "unavailable.txt";
    save_file(file, error.what());
    throw BackendUnavailable(
        fmt::format("the {} backend is unavailable, or cannot work as it is set up. Its message is sealed in {}",
                    turn.request.agent.backend, file.string()),
        error.usage());
  }
}

/// A turn that the backend gave up on is no attempt, but what it cost is journalled.
TurnResult take_paid_turn(const Phase& phase, const Spawn& spawn, const Attempt& attempt, const PreparedTurn& turn) {
  const auto pacer = spawn.free ? std::make_unique<Pacer>() : phase.recorder.host().pacer_for(turn.request.agent);
  try {
    return take_prepared_turn(turn, *pacer);
  } catch (const BackendUnavailable& error) {
    phase.record({.event = Event::Kind::paused,
                  .why = error.what(),
                  .attempt = attempt.id,
                  .parent = attempt.parent,
                  .cost = Cost{error.usage()}});
    throw;
  }
}

/// "attempt 2: the worker's turn timed out after 60.0 s", and the agent's summary or what went wrong.
std::string turn_words(const Attempt& attempt, const TurnResult& result) {
  const Envelope& envelope = result.envelope;
  const std::string line =
      fmt::format("attempt {}: the {}'s turn {} after {:.1f} s", attempt.id, attempt.assignment.role,
                  replace_all(enum_name(envelope.outcome), "_", " "), envelope.seconds);
  const std::string& said = envelope.outcome == Envelope::Outcome::finished ? result.handoff.summary : envelope.text;
  return said.empty() ? line : line + ": " + head(replace_all(said, "\n", " "), max_progress_bytes);
}

/// False if the turn waits for a person.
bool play_turn(const Phase& phase, const Spawn& spawn, const Attempt& attempt, const PreparedTurn& turn) {
  const TurnResult result = take_paid_turn(phase, spawn, attempt, turn);
  note_handoff(phase, attempt.id, result.handoff);
  const Envelope& envelope = result.envelope;
  Event event{.why = head(envelope.text, max_summary_bytes),
              .attempt = attempt.id,
              .parent = attempt.parent,
              .cost = Cost{envelope.usage, envelope.seconds}};
  if (envelope.outcome == Envelope::Outcome::waiting) {
    event.event = Event::Kind::agent_waiting;
  } else if (envelope.outcome == Envelope::Outcome::exhausted) {
    event.event = Event::Kind::attempt_withdrawn;
    for (const fs::path& folder : {turn.request.folder, phase.folder_of(attempt.id)}) fs::remove_all(folder);
    if (!spawn.free) phase.say(fmt::format("attempt {} is withdrawn: {}", attempt.id, event.why));
  } else {
    event.event = Event::Kind::agent_finished;
    event.submission = submission_of(turn.request, result);
    event.why = event.submission->outcome;
    phase.say(turn_words(attempt, result));
  }
  phase.record(event);
  return event.event != Event::Kind::agent_waiting;
}

bool play_turns(const Phase& phase, const Spawn& spawn, const AgentChoice& agent, std::vector<Attempt> attempts,
                size_t at_once) {
  attempts.resize(std::min(attempts.size(), at_once));
  std::vector<PreparedTurn> turns;
  for (const Attempt& attempt : attempts) {
    turns.push_back(prepare_turn(phase, spawn, agent, attempt, attempts.size()));
    if (!spawn.free) phase.say(fmt::format("attempt {}: asking the {} ({})", attempt.id, spawn.role, agent.backend));
  }
  std::atomic<bool> finished = true;
  parallel_for(attempts.size(), attempts.size(), [&](size_t index) {
    if (!play_turn(phase, spawn, attempts[index], turns[index])) finished = false;
  });
  return finished;
}

}  // namespace

bool run_round(const Phase& phase, const State& state) {
  const Spawn& spawn = state.spawn;
  const PhaseHistory& history = phase.history();
  require_pinned_plugins(phase.workspace.job);
  if (history.rounds.empty() || !history.rounds.back().open)
    phase.record({.event = Event::Kind::round_started, .why = "a round for the " + spawn.role, .free = spawn.free});

  const AgentChoice agent = spawn.backend.empty() ? phase.workspace.job.roster.for_role(spawn.role)
                                                  : choose_agent(spawn.backend, spawn.options);
  const int width = backend_traits(agent.backend).parallel ? spawn.width : 1;
  const auto parents = choose_parents(history, spawn, width);
  while (true) {
    hand_out_turns(phase, spawn, parents, width);
    const std::vector<Attempt> unfinished = unfinished_attempts(history);
    if (unfinished.empty()) break;
    if (!play_turns(phase, spawn, agent, unfinished, width)) return false;
  }
  for (const int id : history.rounds.back().attempts) {
    commit_attempt(phase, id);
    write_meta(phase, id);
  }
  return true;
}

}  // namespace opsmith
