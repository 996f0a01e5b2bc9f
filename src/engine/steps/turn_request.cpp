#include "engine/steps/turn_request.h"

#include <algorithm>

#include "engine/steps/lessons.h"
#include "engine/workspace/summary.h"
#include "knowledge/shelves.h"

namespace opsmith {
namespace {

std::optional<Verification> verdict_on(const Phase& phase, std::optional<int> attempt) {
  if (!attempt || !phase.history().attempts.at(*attempt).score) return std::nullopt;
  return read_verification(phase.folder_of(*attempt) / stored::verification);
}

std::vector<Tried> already_tried(const PhaseHistory& history) {
  std::vector<Tried> tried;
  for (const auto& [id, attempt] : history.attempts) {
    if (id == 0 || !attempt.score) continue;
    const std::string& summary = attempt.submission->summary;
    tried.push_back({id, attempt.assignment.role, summary.empty() ? attempt.assignment.approach : summary,
                     outcome_words(history, attempt)});
  }
  return tried;
}

/// What the verdict on the parent does not tell.
std::string notice_for(const PhaseHistory& history) {
  Strings notices;
  const Attempt* last = nullptr;
  for (const Round& round : history.rounds) {
    if (!round.open && !round.free && !round.attempts.empty()) last = history.leader(round);
  }
  if (last != nullptr && !last->submission->refusal.empty())
    notices.push_back("The last turn's kernel/ was refused unread: " + last->submission->refusal);
  if (last != nullptr && last->is_repeat())
    notices.emplace_back("The last turn handed in a kernel that had been judged already. Change the files in kernel/.");
  if (last != nullptr && last->score && last->score->is_inconclusive())
    notices.emplace_back("The last verdict may be the machine's fault. The same kernel would be measured again.");
  if (!history.note.empty()) notices.push_back("A person answered: " + history.note);
  return join(notices, "\n");
}

BriefFacts brief_facts(const Phase& phase, const Attempt& attempt) {
  const PhaseHistory& history = phase.history();
  return {.op = phase.op,
          .target = phase.gates.target(),
          .language = phase.workspace.job.language.value_or(""),
          .direction = phase.direction,
          .mode = phase.mode.name,
          .mode_brief = phase.mode.task,
          .role = attempt.assignment.role,
          .attempt = attempt.id,
          .last = verdict_on(phase, attempt.parent),
          .best = history.best != attempt.parent ? verdict_on(phase, history.best) : std::nullopt,
          .history = already_tried(history),
          .approach = attempt.assignment.approach,
          .notice = notice_for(history)};
}

FileTree forward_reading(const Phase& phase) {
  FileTree reading;
  const PhaseHistory* forward =
      phase.direction == Direction::gradient ? phase.earlier_phase(Direction::forward) : nullptr;
  if (forward == nullptr) return reading;
  for (const auto& [name, bytes] : phase.workspace.attempt_kernel(forward->number, *forward->best))
    reading["forward/" + name] = bytes;
  return reading;
}

CheckKernel quick_check(const Phase& phase) {
  return [&phase, quick = phase.request(Depth::quick)](const FileTree& kernel) {
    Request request = quick;
    request.kernel = kernel;
    Evidence evidence = phase.measure(request);
    phase.baseline.label(evidence);
    return phase.gates.judge(phase.op, kernel, evidence);
  };
}

std::optional<Seal> apply_setup(TurnSetup setup, TurnRequest& request) {
  if (!setup.task.empty()) request.facts.mode_brief += "\n" + setup.task;
  request.reading = std::move(setup.reading);
  if (setup.start) request.kernel = std::move(*setup.start);
  if (setup.last) request.facts.last = std::move(setup.last);
  request.check = std::move(setup.check);
  if (!request.check) {
    request.check = [](const FileTree& /*written*/) -> Verification {
      throw InputError("this mode has no check; its verdict comes when the turn has ended");
    };
  }
  if (setup.seal) {
    request.folder = setup.seal->folder;
    request.recording.clear();
  }
  return std::move(setup.seal);
}

}  // namespace

PreparedTurn prepare_turn(const Phase& phase, const Spawn& spawn, const AgentChoice& agent, const Attempt& attempt,
                          size_t sharers) {
  const Job& job = phase.workspace.job;
  TurnRequest request{.agent = agent,
                      .facts = brief_facts(phase, attempt),
                      .kernel = attempt.parent ? phase.kernel_of(*attempt.parent) : phase.starting_kernel(),
                      .reading = forward_reading(phase),
                      .phase = phase.number,
                      .folder = phase.folder_of(attempt.id),
                      .recording = phase.workspace.root / "recording",
                      .hidden = {phase.workspace.root, kb::own_folder()},
                      .sandbox = job.sandbox,
                      .check = quick_check(phase),
                      .lane = job.lane,
                      .hw = job.hw};
  if (job.threads > 0) request.facts.op.threads = job.threads;
  const fs::path brief = phase.mode.brief_file(spawn.brief);
  std::optional<Seal> seal;
  if (const Product* product = phase.mode.product())
    seal = apply_setup(product->set_up_turn(phase, attempt.id), request);
  request.brief = spawn.free ? render_brief(read_file(brief), brief, request.facts)
                             : brief_with_lessons(phase, brief, request.facts);
  if (!job.archive.empty()) request.hidden.emplace_back(job.archive);
  const Spend spend = phase.recorder.spend();
  if (job.budget.hours) request.seconds_left = std::max(1.0, (*job.budget.hours - spend.hours) * seconds_per_hour);
  if (job.budget.dollars)
    request.dollars_left = std::max(0.0, *job.budget.dollars - spend.dollars) / static_cast<double>(sharers);
  return {std::move(request), std::move(seal)};
}

}  // namespace opsmith
