#include "engine/deliver/archive.h"

#include <fmt/core.h>

#include <algorithm>

#include "engine/deliver/archive_place.h"
#include "engine/deliver/git.h"
#include "plugin/mode.h"
#include "util/data/json.h"

namespace opsmith {
namespace {

/// Holds the profile of a run whose --hw named a file.
constexpr const char* profile_file = "hardware.json";

/// Indented, so that Markdown reads none of it.
std::string indented(const std::string& text) {
  return "    " + replace_all(std::string(trim(printable(text))), "\n", "\n    ") + "\n";
}

/// `verify` takes the direction from the mode. For a mode that has none of its own, such as one that improves a
/// gradient, this is the earlier mode that set the direction.
std::string mode_to_verify(const Job& job, int phase) {
  for (; phase > 1; --phase) {
    const PlannedPhase& plan = job.phases[phase - 1];
    if (load_mode(plan.mode).direction.value_or(Direction::forward) == plan.direction) break;
  }
  return job.phases[phase - 1].mode;
}

/// A job keeps a profile's file by its absolute path, and any other by its name.
bool has_own_profile(const Job& job) { return fs::path(job.hw).is_absolute(); }

/// Judges the kernel as the run did, from inside its folder in the archive.
std::string verify_command(const Job& job, int phase) {
  std::string command =
      fmt::format("opsmith verify op --kernel kernel --mode {} --target {}", mode_to_verify(job, phase), job.target);
  if (!job.hw.empty())
    command += " --hw " + (has_own_profile(job) ? std::string("./") + profile_file : shell_word(job.hw));
  if (job.threads > 0) command += fmt::format(" --threads {}", job.threads);
  return command;
}

std::string archive_readme(const Workspace& workspace, int phase, const Verification& verification) {
  const Job& job = workspace.job;
  const PhaseHistory& history = workspace.history.phases[phase - 1];
  const Attempt& attempt = history.attempts.at(*history.delivered);
  const std::string author = attempt.id == 0 ? "the kernel that the phase started from"
                                             : fmt::format("attempt {}, by the {} through the backend {}", attempt.id,
                                                           attempt.assignment.role, attempt.submission->backend);
  return fmt::format(
      "# `{0}` on `{1}`\n\n{2}\n"
      "`kernel/` was accepted by opsmith in the mode `{3}`. `evidence.json` is what was measured, `verification.json` "
      "is what the gates made of it, and `op/` is the operator that it was judged against.\n\n{4}\n"
      "To judge it again:\n\n    {5}\n",
      job.op, job.target, indented(author), job.phases[phase - 1].mode, indented(describe(verification)),
      verify_command(job, phase));
}

}  // namespace

void require_archive(const fs::path& folder) {
  // A temporary folder holds a repository that is being made, or was until a power cut.
  const auto is_ours = [](const fs::path& entry) { return matches_any({"opsmith-??????"}, entry.filename()); };
  if (!fs::exists(folder)) return;
  const bool is_empty = fs::is_directory(folder) && std::ranges::all_of(fs::directory_iterator(folder), is_ours);
  if (is_empty || git().is_repository(folder)) return;
  throw InputError({folder}, "cannot be the archive: it is neither the top of a git repository nor an empty folder");
}

Archived archive_phase(const Workspace& workspace, int phase) {
  const Job& job = workspace.job;
  const fs::path delivery = workspace.phase_folder(phase);
  const Verification verification = read_verification(delivery / stored::verification);
  FileTree files = {{"README.md", archive_readme(workspace, phase, verification)}};
  for (const char* name : {stored::verification, stored::evidence}) files[name] = read_file(delivery / name);
  for (const auto& [name, bytes] : read_tree(delivery / stored::kernel)) files[fs::path(stored::kernel) / name] = bytes;
  for (const auto& [name, bytes] : workspace.op().files) files["op/" + name] = bytes;

  const Evidence evidence = read_evidence(delivery / stored::evidence);
  if (has_own_profile(job) && evidence.hardware) files[profile_file] = dump_json(*evidence.hardware, 1) + "\n";

  const PlannedPhase& plan = job.phases[phase - 1];
  const std::string message =
      fmt::format("{}: {} on {}\n\n{}\n", job.op, plan.mode, job.target, trim(printable(describe(verification))));
  Archived archived;
  const auto choose_folder = [&](const Git::CommittedFile& committed) {
    return archived.folder = archive_place(job, plan.direction, evidence, committed);
  };
  with_context("archiving to " + job.archive, [&] {
    require_archive(job.archive);
    archived.commit = git().commit_folder(job.archive, choose_folder, files, message);
  });
  return archived;
}

}  // namespace opsmith
