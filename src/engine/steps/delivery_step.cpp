#include <fmt/core.h>

#include "engine/deliver/archive.h"
#include "engine/steps/examiner.h"
#include "engine/steps/phase.h"
#include "engine/workspace/summary.h"
#include "util/base/hash.h"
#include "util/data/json.h"
#include "util/fs/durable.h"

namespace opsmith {
namespace {

void refuse_delivery(Verification& verification, const char* gate, Verdict verdict) {
  verification.status = Status::fail;
  verification.gates[gate] = std::move(verdict);
}

/// Judges the files that a user would take, so an edit made after the measurement is caught.
Verification judge_delivery(const Phase& phase, const fs::path& kernel_folder, const fs::path& evidence_file) {
  FileTree kernel;
  std::string unreadable;
  try {
    kernel = read_tree(kernel_folder);
  } catch (const InputError& error) {
    unreadable = error.what();
  }
  Verification verification = phase.gates.judge(phase.op, kernel, read_evidence(evidence_file));
  if (!unreadable.empty()) refuse_delivery(verification, "delivery", Verdict::fail("KERNEL_UNREADABLE", unreadable));
  const std::string& journalled =
      phase.history().best_score().evidence_sha256;  // release 0.1 kept none when it re-verified
  if (!journalled.empty() && sha256(read_file(evidence_file)) != journalled) {
    refuse_delivery(verification, "provenance",
                    Verdict::fail("EVIDENCE_CHANGED", "evidence.json is not the one that the journal recorded"));
  }
  // These very files have passed before, so a gate that throws now is no fault of theirs.
  if (unreadable.empty() && !verification.gates.at("provenance").refuses()) require_conclusive(verification);
  return verification;
}

/// The phase's folder shows the latest verdict on the kernel in it, also one that has taken the delivery back.
void show_revocation(const Phase& phase) {
  const fs::path latest = phase.workspace.best_evidence_folder(phase.number);
  for (const char* name : {stored::evidence, stored::verification})
    save_file(phase.workspace.phase_folder(phase.number) / name, read_file(latest / name));
  phase.say(phase.history().withheld);
}

}  // namespace

void deliver_best(const Phase& phase) {
  const PhaseHistory& history = phase.history();
  const Attempt* best = history.best_attempt();
  const fs::path folder = phase.workspace.phase_folder(phase.number);
  // Until the journal has a delivery, a verdict in the phase's folder is a stranger's, or that of a killed engine.
  if (!history.written) fs::remove(folder / stored::verification);
  if (best == nullptr) return;
  if (history.is_revoked()) return show_revocation(phase);
  const fs::path evidence_file = phase.workspace.best_evidence_folder(phase.number) / stored::evidence;
  const bool in_place = history.written == best->id && fs::exists(folder / stored::kernel);
  const Verification verification =
      judge_delivery(phase, (in_place ? folder : phase.folder_of(best->id)) / stored::kernel, evidence_file);

  if (!verification.correct()) {
    if (in_place) write_json(folder / stored::verification, verification);
    const std::string why = "finalize refused the kernel: " + join(score_of(verification).reasons, " ");
    if (history.withheld != why) phase.record({.event = Event::Kind::withheld, .why = why, .attempt = best->id});
    phase.say(describe(verification));
    return;
  }
  if (!in_place) save_tree(folder / stored::kernel, phase.kernel_of(best->id));
  save_file(folder / stored::evidence, read_file(evidence_file));
  write_json(folder / stored::verification, verification);
  if (history.delivered != best->id)
    phase.record({.event = Event::Kind::delivered, .why = "every gate accepts it", .attempt = best->id});
}

void archive_delivery(const Phase& phase) {
  const Job& job = phase.workspace.job;
  if (job.archive.empty() || !phase.history().delivered) return;
  const auto [commit, folder] = archive_phase(phase.workspace, phase.number);
  if (commit == phase.history().archive_commit) return;
  phase.record(
      {.event = Event::Kind::archived, .why = "committed to " + job.archive, .commit = commit, .folder = folder});
  phase.say(fmt::format("archived in {} as {}, commit {}", job.archive, folder, short_commit(commit)));
}

}  // namespace opsmith
