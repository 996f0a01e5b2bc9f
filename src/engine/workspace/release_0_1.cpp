#include "engine/workspace/release_0_1.h"

#include "util/data/json.h"

namespace opsmith {
namespace {

std::string old_baseline_name(const Workspace& workspace, const PhaseHistory& phase, const fs::path& verdict_folder) {
  constexpr const char* unknown = "unrecorded baseline";
  const fs::path file = verdict_folder / stored::verification;
  std::error_code missing;
  if (!is_within(fs::canonical(file, missing), workspace.root) || !fs::is_regular_file(file, missing)) return unknown;
  try {
    const PerformanceReport performance = read_verification(file).performance;
    const bool was_its_start = performance.baseline == BaselineKind::kernel && !performance.min_ratio &&
                               phase.number > 1 && phase.attempts.contains(0);
    if (was_its_start) return "start of " + workspace.phase_name(phase.number);
    return performance.ratio ? performance.against() : unknown;
  } catch (const InputError&) {
    return unknown;  // whoever needs that verdict reports it
  }
}

}  // namespace

void adopt_old_options(const Json& stored, PlannedPhase& phase) {
  const Json old = stored.value("study", Json());
  if (old.is_null()) return;
  phase.delivers = "lessons";
  phase.options["source"] = {old.value("source", "")};
  if (const Strings folders = old.value("public_folders", Strings{}); !folders.empty())
    phase.options["public"] = folders;
  if (const std::string topic = old.value("topic", ""); !topic.empty()) phase.options["topic"] = {topic};
}

void adopt_unjournalled_reverifications(Workspace& workspace) {
  for (PhaseHistory& phase : workspace.history.phases) {
    if (!phase.written || phase.reverifications > 0) continue;
    const fs::path file = workspace.reverification_folder(phase.number, 0) / stored::verification;
    // The report's server opens workspaces too, and must follow no link out of one.
    if (!fs::exists(file) || !is_within(fs::canonical(file), workspace.root)) continue;
    const Verification verdict = read_verification(file);
    const std::optional<Submission>& best = phase.best_attempt()->submission;
    if (verdict.provenance.source_sha256 != best->source_sha256) continue;
    Reverification latest{.number = 0, .score = score_of(verdict)};
    latest.score.against.reset();  // name_old_baselines knows better
    phase.reverify(latest, workspace.revocation_words(phase.number, latest));
  }
}

void name_old_baselines(Workspace& workspace) {
  for (PhaseHistory& phase : workspace.history.phases) {
    std::optional<std::string> name;  // one phase had one baseline
    const auto add_name = [&](Score& score, const fs::path& verdict_folder) {
      if (!score.speedup || score.against) return;
      if (!name) name = old_baseline_name(workspace, phase, verdict_folder);
      score.against = name;
    };
    for (auto& [id, attempt] : phase.attempts) {
      if (attempt.score) add_name(*attempt.score, workspace.attempt_folder(phase.number, id));
    }
    if (phase.reverification) add_name(phase.reverification->score, workspace.best_evidence_folder(phase.number));
  }
}

}  // namespace opsmith
