#include <fmt/core.h>

#include "engine/deliver/archive.h"
#include "engine/steps/phase.h"
#include "engine/steps/search.h"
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
Verification judge_delivery(const Phase& phase, const Attempt& best, const fs::path& kernel_folder) {
  const fs::path evidence_file = phase.folder_of(best.id) / stored::evidence;
  FileTree kernel;
  std::string unreadable;
  try {
    kernel = read_tree(kernel_folder);
  } catch (const InputError& error) {
    unreadable = error.what();
  }
  Verification verification = phase.gates.judge(phase.op, kernel, read_evidence(evidence_file));
  if (!unreadable.empty()) refuse_delivery(verification, "delivery", Verdict::fail("KERNEL_UNREADABLE", unreadable));
  if (sha256(read_file(evidence_file)) != best.score->evidence_sha256) {
    refuse_delivery(verification, "provenance",
                    Verdict::fail("EVIDENCE_CHANGED", "evidence.json is not the one that the journal recorded"));
  }
  return verification;
}

}  // namespace

void deliver_best(const Phase& phase) {
  const PhaseHistory& history = phase.history();
  const Attempt* best = history.best_attempt();
  const fs::path folder = phase.workspace.phase_folder(phase.number);
  // Whatever is there was not put there by the engine, or not to the end.
  if (!history.written) fs::remove(folder / stored::verification);
  if (best == nullptr) return;
  const bool in_place = history.written == best->id && fs::exists(folder / stored::kernel);
  const Verification verification =
      judge_delivery(phase, *best, (in_place ? folder : phase.folder_of(best->id)) / stored::kernel);

  if (!verification.correct()) {
    if (in_place) write_json(folder / stored::verification, verification);
    const std::string why = "finalize refused the kernel: " + join(score_of(verification).reasons, " ");
    if (history.withheld != why) phase.record({.event = Event::Kind::withheld, .why = why, .attempt = best->id});
    phase.say(describe(verification));
    return;
  }
  if (!in_place) save_tree(folder / stored::kernel, phase.kernel_of(best->id));
  save_file(folder / stored::evidence, read_file(phase.folder_of(best->id) / stored::evidence));
  write_json(folder / stored::verification, verification);
  if (history.delivered != best->id)
    phase.record({.event = Event::Kind::delivered, .why = "every gate accepts it", .attempt = best->id});
}

void archive_delivery(const Phase& phase) {
  const Job& job = phase.workspace.job;
  if (job.archive.empty() || !phase.history().delivered) return;
  const std::string commit = archive_phase(phase.workspace, phase.number);
  if (commit == phase.history().archive_commit) return;
  phase.record({.event = Event::Kind::archived, .why = "committed to " + job.archive, .commit = commit});
  phase.say(fmt::format("archived in {} as {}", job.archive, commit.substr(0, 12)));
}

}  // namespace opsmith
