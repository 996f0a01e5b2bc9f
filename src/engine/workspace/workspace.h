#pragma once

#include <string>
#include <vector>

#include "engine/workspace/job.h"
#include "workflow/history.h"
#include "workflow/workflow.h"

namespace opsmith {

/// The names in an attempt's folder. A phase's folder has the first three for its accepted attempt.
namespace stored {
inline constexpr const char* kernel = "kernel";
inline constexpr const char* evidence = "evidence.json";
inline constexpr const char* verification = "verification.json";
inline constexpr const char* first_evidence = "first-evidence.json";  ///< of a kernel that was measured again
inline constexpr const char* build_log = "build.log";
inline constexpr const char* meta = "meta.json";
}  // namespace stored

/// A workspace as its files describe it. Reading one changes nothing and needs no lock, plugin or git.
/// No file in it names its own place, so it can be moved. Phases count from 1.
struct Workspace {
  fs::path root;
  Job job;
  History history;

  static bool exists(const fs::path& root);
  /// A folder that is no workspace, or one of a newer format, is an InputError.
  static Workspace open(const fs::path& root);

  /// The copies that the run began with.
  Operator op() const;
  Workflow workflow(int phase) const;

  /// The phases whose kernels speak for the run: of each direction the last that has delivered, in their order.
  /// One whose delivery was taken back is among them, since the older kernel that it replaced is no better proven.
  std::vector<int> delivering_phases() const;
  /// An InputError if the kernel of one of those has been refused since it was delivered.
  void require_standing_deliveries() const;

  std::vector<Event> events() const;
  /// Whether an engine is at work here now.
  bool in_use() const;

  /// "2-optimize".
  std::string phase_name(int phase) const;
  fs::path phase_folder(int phase) const { return root / "phases" / phase_name(phase); }
  /// "001", or "start" for attempt 0.
  static std::string attempt_name(int attempt);
  /// It has no evidence.json until the attempt is measured, nor ever if its kernel was refused unread.
  fs::path attempt_folder(int phase, int attempt) const;
  FileTree attempt_kernel(int phase, int attempt) const;
  /// Holds the evidence and the verdict of a phase's re-verification, by Reverification::number.
  fs::path reverification_folder(int phase, int number) const;
  /// Why a delivery is taken back, for a re-verification that has failed.
  std::string revocation_words(int phase, const Reverification& failed) const;
  /// The folder with the latest evidence on a phase's best kernel.
  fs::path best_evidence_folder(int phase) const;

  fs::path job_file() const { return root / "workspace.json"; }
  fs::path journal_file() const { return root / "state_transitions.jsonl"; }
  fs::path lock_file() const { return root / ".opsmith-lock"; }
  fs::path seed_file() const { return root / "private" / "seed"; }
  fs::path op_folder() const { return root / "frozen" / "op"; }
  fs::path workflow_file(int phase) const { return root / "frozen" / phase_name(phase) / "workflow.yaml"; }
  /// Where --kernel is kept. It exists only for the phase that was given one.
  fs::path given_kernel_folder(int phase) const { return root / "frozen" / phase_name(phase) / stored::kernel; }
};

}  // namespace opsmith
