#include "engine/workspace/release_0_1.h"

#include "util/data/json.h"

namespace opsmith {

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
    const Reverification latest{.number = 0, .score = score_of(verdict)};
    phase.reverify(latest, workspace.revocation_words(phase.number, latest));
  }
}

}  // namespace opsmith
