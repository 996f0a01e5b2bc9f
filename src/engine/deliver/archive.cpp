#include "engine/deliver/archive.h"

#include <fmt/core.h>

#include <algorithm>

#include "engine/deliver/git.h"
#include "plugin/mode.h"
#include "util/data/json.h"

namespace opsmith {
namespace {

/// Indented, so that Markdown reads none of it.
std::string indented(const std::string& text) {
  return "    " + replace_all(std::string(trim(printable(text))), "\n", "\n    ") + "\n";
}

/// A mode that takes its direction from the phase before would be judged as forward by itself.
std::string mode_to_verify(const Job& job, int phase) {
  const PlannedPhase& plan = job.phases[phase - 1];
  return phase == 1 || load_mode(plan.mode).direction.value_or(Direction::forward) == plan.direction
             ? plan.mode
             : mode_to_verify(job, phase - 1);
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
      "To judge it again:\n\n    opsmith verify op --kernel kernel --mode {5} --target {1}\n",
      job.op, job.target, indented(author), job.phases[phase - 1].mode, indented(describe(verification)),
      mode_to_verify(job, phase));
}

}  // namespace

void require_archive(const fs::path& folder) {
  // A temporary folder holds a repository that is being made, or was until a power cut.
  const auto is_ours = [](const fs::path& entry) { return matches_any({"opsmith-??????"}, entry.filename()); };
  if (!fs::exists(folder) ||
      (fs::is_directory(folder) && std::ranges::all_of(fs::directory_iterator(folder), is_ours)) ||
      git().is_repository(folder))
    return;
  throw InputError({folder}, "cannot be the archive: it is neither the top of a git repository nor an empty folder");
}

std::string archive_phase(const Workspace& workspace, int phase) {
  const Job& job = workspace.job;
  const fs::path delivery = workspace.phase_folder(phase);
  const Verification verification = read_verification(delivery / stored::verification);
  FileTree files = {{"README.md", archive_readme(workspace, phase, verification)}};
  for (const char* name : {stored::verification, stored::evidence}) files[name] = read_file(delivery / name);
  for (const auto& [name, bytes] : read_tree(delivery / stored::kernel)) files[fs::path(stored::kernel) / name] = bytes;
  for (const auto& [name, bytes] : workspace.op().files) files["op/" + name] = bytes;

  const PlannedPhase& plan = job.phases[phase - 1];
  const std::string folder = fmt::format("{}/{}/{}", job.op, job.target, Json(plan.direction).get<std::string>());
  const std::string message =
      fmt::format("{}: {} on {}\n\n{}\n", job.op, plan.mode, job.target, trim(printable(describe(verification))));
  return with_context("archiving to " + job.archive, [&] {
    require_archive(job.archive);
    return git().commit_folder(job.archive, folder, files, message);
  });
}

}  // namespace opsmith
