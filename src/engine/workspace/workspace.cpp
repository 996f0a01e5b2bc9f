#include "engine/workspace/workspace.h"

#include <fmt/core.h>

#include "engine/workspace/release_0_1.h"
#include "util/data/json.h"
#include "workflow/journal.h"

namespace opsmith {

bool Workspace::exists(const fs::path& root) { return fs::exists(Workspace{root}.job_file()); }

Workspace Workspace::open(const fs::path& root) {
  if (!exists(root)) throw InputError({root}, "is not a workspace: it has no workspace.json");
  Workspace workspace{fs::weakly_canonical(fs::absolute(root))};
  const std::string origin = workspace.job_file();
  workspace.job = read_stored<Job>(origin);
  if (workspace.job.phases.empty()) throw InputError({origin}, "lists no phases");
  for (const PlannedPhase& phase : workspace.job.phases) {
    if (phase.mode.contains('/')) throw InputError({origin}, "a mode's name has a slash");
  }
  read_journal(workspace.journal_file(), [&](const Event& event) {
    if (event.phase > std::ssize(workspace.job.phases)) throw InputError("workspace.json has no such phase");
    workspace.history.apply(event);
  });
  adopt_unjournalled_reverifications(workspace);
  name_old_baselines(workspace);
  return workspace;
}

Operator Workspace::op() const { return load_operator(op_folder()); }

Workflow Workspace::workflow(int phase) const { return Workflow::load(workflow_file(phase)); }

std::vector<int> Workspace::delivering_phases() const {
  const auto direction_of = [&](int phase) { return job.phases.at(phase - 1).direction; };
  std::vector<int> numbers;
  for (const PhaseHistory& phase : history.phases) {
    if (!phase.written) continue;
    std::erase_if(numbers, [&](int earlier) { return direction_of(earlier) == direction_of(phase.number); });
    numbers.push_back(phase.number);
  }
  return numbers;
}

void Workspace::require_standing_deliveries() const {
  for (const int number : delivering_phases()) {
    const PhaseHistory& phase = history.phases[number - 1];
    if (!phase.delivered)
      throw InputError({root}, fmt::format("{} has no accepted kernel: {}", phase_name(number), phase.withheld));
  }
}

std::vector<Event> Workspace::events() const {
  std::vector<Event> all;
  read_journal(journal_file(), [&](const Event& event) { all.push_back(event); });
  return all;
}

bool Workspace::in_use() const { return FileLock::is_held(lock_file()); }

std::string Workspace::phase_name(int phase) const {
  return fmt::format("{}-{}", phase, job.phases.at(phase - 1).mode);
}

std::string Workspace::attempt_name(int attempt) { return attempt == 0 ? "start" : fmt::format("{:03}", attempt); }

fs::path Workspace::attempt_folder(int phase, int attempt) const {
  return (attempt == 0 ? phase_folder(phase) : phase_folder(phase) / "attempts") / attempt_name(attempt);
}

fs::path Workspace::reverification_folder(int phase, int number) const {
  const fs::path all = phase_folder(phase) / "reverified";
  return number == 0 ? all : all / fmt::format("{:03}", number);
}

std::string Workspace::revocation_words(int phase, const Reverification& failed) const {
  const fs::path verdict = reverification_folder(phase, failed.number) / stored::verification;
  return fmt::format("the delivered kernel now gets {}; see {}", join(failed.score.reasons, " "),
                     verdict.lexically_relative(root).string());
}

fs::path Workspace::best_evidence_folder(int phase) const {
  const PhaseHistory& past = history.phases.at(phase - 1);
  if (past.reverification) return reverification_folder(phase, past.reverification->number);
  return attempt_folder(phase, past.best.value());
}

FileTree Workspace::attempt_kernel(int phase, int attempt) const {
  // git and some archivers drop an empty folder.
  const fs::path folder = attempt_folder(phase, attempt) / stored::kernel;
  return fs::exists(folder) ? read_tree(folder) : FileTree{};
}

}  // namespace opsmith
