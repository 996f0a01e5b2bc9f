#include "engine/engine.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "engine/drive.h"
#include "engine/plan.h"
#include "engine/steps/phase.h"
#include "util/base/hash.h"
#include "util/base/log.h"
#include "util/data/enum_name.h"
#include "util/data/json.h"
#include "util/fs/durable.h"

namespace opsmith {
namespace {

bool has_work_left(const Workspace& workspace) {
  const Standing standing = summarize(workspace, false).status;
  return standing == Standing::interrupted || standing == Standing::waiting || state_to_reopen(workspace);
}

void require_surroundings(const Job& job) {
  require_sandbox(job.sandbox);
  require_ready(job.roster);
}

/// Every phase's reference is tried now, so that a fault in the last is found before the first is paid for.
std::set<Direction> prepare_references(const Plan& plan, const std::string& seed, RunHost& host) {
  const Job& job = plan.workspace.job;
  std::set<Direction> prepared;
  for (const NewPhase& phase : plan.phases) {
    const Direction direction = job.phases[phase.number - 1].direction;
    if (phase.mode.delivers || !prepared.insert(direction).second) continue;
    log::info("{}: preparing the {} truth", job.op, enum_name(direction));
    try {
      Request request = job_request(job, plan.op, direction, seed);
      request.task = Task::prepare;
      host.measure(job, request);
    } catch (SurroundingsError& error) {
      error.add_advice("preparing. Nothing is lost; to go on, give the same command again");
      throw;
    }
  }
  return prepared;
}

/// workspace.json comes last: until it lists a phase, what was written for that phase does not count.
void freeze(const Plan& plan, const std::string& seed) {
  const Workspace& workspace = plan.workspace;
  if (plan.earlier_phases == 0) {
    const fs::path secrets = workspace.seed_file().parent_path();
    save_folder(secrets);
    fs::permissions(secrets, fs::perms::owner_all);
    save_file(workspace.seed_file(), seed);
    save_tree(workspace.op_folder(), plan.op.files);
    const fs::path parent = workspace.root.parent_path();
    if (parent.filename() == default_runs_folder) save_file(parent / ".gitignore", "*\n");
  }
  for (const NewPhase& phase : plan.phases) {
    fs::remove_all(workspace.given_kernel_folder(phase.number));
    save_file(workspace.workflow_file(phase.number), phase.workflow_text);
    if (phase.kernel) save_tree(workspace.given_kernel_folder(phase.number), *phase.kernel);
  }
  write_json(workspace.job_file(), workspace.job);
}

/// Phases of one direction share a folder in the archive, so only the last of them is archived.
void finalize_phases(Recorder& recorder) {
  const Workspace& workspace = recorder.workspace();
  std::map<Direction, int> latest;
  for (int number = 1; number <= std::ssize(workspace.history.phases); ++number) {
    if (workspace.job.phases[number - 1].delivers) continue;
    const Phase phase(recorder, number);
    deliver_best(phase);
    if (phase.history().best) latest[phase.direction] = number;
  }
  for (const auto& [direction, number] : latest) archive_delivery(Phase(recorder, number));
}

/// Tells the journal why the run has stopped, and the user how to go on.
void note_pause(Recorder& recorder, Error& cause) {
  const Workspace& workspace = recorder.workspace();
  try {
    if (!workspace.history.phases.empty()) recorder.record({.event = Event::Kind::paused, .why = cause.what()});
  } catch (const Error& error) {
    log::warn("{}", error.what());  // the first failure is the one to report
  }
  cause.add_advice("running. Nothing is lost; to go on: opsmith resume " + shell_word(workspace.root));
}

Summary work_on(Workspace workspace, const std::set<Direction>& prepared, RunHost& host) {
  Recorder recorder(std::move(workspace), host);
  const Workspace& current = recorder.workspace();
  try {
    if (!has_work_left(current)) {
      log::info("{}: the run in {} has ended already", current.job.op, current.root.string());
      finalize_phases(recorder);
    } else {
      if (summarize(current, false).status == Standing::interrupted && !current.history.phases.empty())
        recorder.record({.event = Event::Kind::resumed, .why = "an engine took the run up again"});
      drive(recorder, prepared);
      // An archive that was named late also gets the phases that had ended by then.
      const auto lacks_commit = [](const PhaseHistory& phase) {
        return phase.delivered && phase.archive_commit.empty();
      };
      if (!current.job.archive.empty() && std::ranges::any_of(current.history.phases, lacks_commit))
        finalize_phases(recorder);
    }
  } catch (Error& error) {
    note_pause(recorder, error);
    throw;
  } catch (const fs::filesystem_error& failure) {
    SurroundingsError error(fmt::format("cannot use {}: {}", failure.path1().string(), failure.code().message()));
    note_pause(recorder, error);
    throw error;
  }
  return summarize(current, false);
}

Workspace abandon_attempts(Workspace workspace, const std::vector<int>& attempts) {
  if (workspace.history.phases.empty()) throw InputError("--abandon: this run has no attempt yet");
  Recorder recorder(std::move(workspace));
  const Phase phase(recorder, recorder.workspace().history.phases.back().number);
  for (const int id : attempts) abandon_attempt(phase, id);
  return recorder.workspace();
}

/// The lock comes first, or the history could be stale by the time it is used.
std::pair<FileLock, Workspace> open_locked(const fs::path& root, const Amendments& changes) {
  FileLock lock = Workspace::exists(root) ? lock_workspace(root) : FileLock();
  Workspace workspace = Workspace::open(root);
  amend(workspace.job, changes);
  return {std::move(lock), std::move(workspace)};
}

}  // namespace

Summary start_run(const RunRequest& request, RunHost& host) {
  Plan plan = make_plan(request);
  const fs::path root = plan.workspace.root;
  FileLock lock;
  if (plan.earlier_phases > 0) {
    lock = lock_workspace(root);
    RunRequest settled = request;
    settled.workspace = root;
    plan = make_plan(settled);
  }
  if (has_work_left(plan.workspace)) require_surroundings(plan.workspace.job);
  const std::string seed = lock ? read_file(plan.workspace.seed_file()) : random_token();
  const std::set<Direction> prepared = prepare_references(plan, seed, host);
  if (!lock) {
    lock = lock_workspace(root);
    if (Workspace::exists(root))
      throw SurroundingsError(fmt::format("another opsmith has just made the workspace {}", root.string()));
  }
  freeze(plan, seed);
  log::info("{}: the workspace is {}", plan.op.name, root.string());
  return work_on(std::move(plan.workspace), prepared, host);
}

Summary resume_run(const fs::path& workspace, const Amendments& changes, const std::vector<int>& abandoned) {
  auto [lock, opened] = open_locked(workspace, changes);
  if (has_work_left(opened)) require_surroundings(opened.job);
  if (!abandoned.empty()) opened = abandon_attempts(std::move(opened), abandoned);
  write_json(opened.job_file(), opened.job);
  return work_on(std::move(opened), {}, lone_host());
}

void decide_run(const fs::path& workspace, const std::string& choice, const std::string& note) {
  auto [lock, opened] = open_locked(workspace, {});
  const Strings choices = summarize(opened, false).choices.value_or(Strings{});
  if (choices.empty()) throw InputError({workspace}, "is not waiting for a decision");
  if (!std::ranges::contains(choices, choice)) throw InputError(unknown_name("choice", choice, choices));
  Recorder(std::move(opened))
      .record({.event = Event::Kind::decided, .why = note.empty() ? choice : choice + ": " + note, .choice = choice});
}

Summary finalize_run(const fs::path& workspace, const Amendments& changes) {
  auto [lock, opened] = open_locked(workspace, changes);
  write_json(opened.job_file(), opened.job);
  Recorder recorder(std::move(opened));
  finalize_phases(recorder);
  return summarize(recorder.workspace(), false);
}

}  // namespace opsmith
