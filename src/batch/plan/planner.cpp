#include "batch/plan/planner.h"

#include <fmt/core.h>

#include <algorithm>

#include "batch/plan/reverify.h"
#include "engine/drive.h"
#include "engine/workspace/pins.h"
#include "measure/lane/worker_bundle.h"
#include "plugin/mode.h"
#include "util/base/hash.h"
#include "util/base/interrupt.h"
#include "util/base/parallel.h"
#include "util/data/json.h"
#include "util/fs/paths.h"

namespace opsmith::batch {
namespace {

Hashes further_inputs(const RunRequest& request) {
  Strings workflows;
  for (const auto& [mode, file] : request.workflows) workflows.insert(workflows.end(), {mode, read_file(file)});
  return {{"starting kernel", request.kernel.empty() ? "" : tree_sha256(read_tree(request.kernel))},
          {"workflow", sha256_of_parts(workflows)}};
}

/// An input that only one side has a hash of counts as unchanged.
Strings changes_between(const Hashes& before, const Hashes& now) {
  Strings changed;
  for (const auto& [what, hash] : now) {
    if (before.contains(what) && before.at(what) != hash) changed.push_back("the " + what);
  }
  return changed;
}

Strings changed_inputs(const RunRequest& request, const Operator& op, const Job& job, const RunNote& note) {
  Strings changed = changes_between(note.inputs, further_inputs(request));
  const Strings had = job.modes();
  if (op.sha256 != job.op_sha256) changed.emplace_back("the operator");
  if (std::ranges::mismatch(had, request.modes).in1 != had.end()) changed.emplace_back("the modes");
  if (request.target != job.target) changed.emplace_back("the target");
  if (request.hw != job.hw) changed.emplace_back("the hardware");
  if (request.language != job.language.value_or("")) changed.emplace_back("the language");
  if (request.threads != job.threads) changed.emplace_back("the threads");
  return changed;
}

/// A mode that improves a kernel measures against its start, so only one that writes a kernel gets a draft.
fs::path draft_from(const Workspace& workspace, const RunRequest& request) {
  const Mode first = load_mode(request.modes.front());
  if (first.needs_kernel || !request.kernel.empty() || request.target != workspace.job.target) return {};
  fs::path draft;
  for (const PhaseHistory& phase : workspace.history.phases) {
    const fs::path kernel = workspace.phase_folder(phase.number) / stored::kernel;
    const bool fits = workspace.job.phases[phase.number - 1].direction == first.direction.value_or(Direction::forward);
    if (fits && phase.written && fs::exists(kernel)) draft = kernel;
  }
  return draft;
}

std::string why_resume(const Entry& entry, Workspace& workspace, const OpRow& row) {
  const Amendments& settings = entry.request.settings;
  Job& job = workspace.job;
  job.budget = settings.budget;
  if (row.status == Standing::interrupted) return "it is unfinished";
  if (state_to_reopen(workspace)) return "its own budget was raised";
  if (!is_accepted(row.status)) return "";
  if (entry.request.modes.size() > job.phases.size()) return "a mode was added";
  if (settings.archive.empty()) return "";
  const auto is_unarchived = [&](int phase) {
    return settings.archive != job.archive || workspace.history.phases[phase - 1].archive_commit.empty();
  };
  return std::ranges::any_of(workspace.delivering_phases(), is_unarchived) ? "it is not archived yet" : "";
}

std::string why_keep(const OpRow& row) {
  if (row.status == Standing::waiting) return "it waits for a person";
  return row.passed ? "nothing has changed" : "nothing has changed since it failed; --retry-failed tries again";
}

/// A night may take several steps for one operator. Its row reports the first.
void set_step(Decision& decision, Step step, std::string why, const Night& night) {
  decision.step = step;
  decision.why = std::move(why);
  if (decision.note.night != night.number) {
    decision.row.step = decision.note.step = step;
    decision.row.step_why = decision.note.why = decision.why;
  }
  if (step == Step::keep) return;
  decision.note.night = night.number;
  decision.row.status = step == Step::resume ? Standing::interrupted : Standing::not_started;
  decision.row.passed = false;
  decision.row.reason.clear();
}

bool was_asked_tonight(const RunPlace& place, const Night& night) {
  try {
    return place.note().asked_in == night.number;
  } catch (const InputError&) {
    return false;  // a new run is the way out of a damaged one
  }
}

}  // namespace

Decision Planner::decide(const Entry& entry) {
  RunPlace place{dir_, entry.name};
  try {
    place = RunPlace::latest(dir_, entry.name);
    return for_latest(entry, place);
  } catch (const std::exception& error) {
    throw_if_interrupted();
    place.number = std::max(place.number, 1);
    Decision decision{.why = "its files cannot be read", .place = place, .row = empty_row(entry, place, night_)};
    decision.row.step_why = decision.why;
    blame_row(decision.row, error);
    return decision;
  }
}

std::vector<Decision> Planner::decide(const std::vector<Entry>& entries) {
  std::vector<Decision> decisions(entries.size());
  parallel_for(entries.size(), usable_cores().size(), [&](size_t index) {
    throw_if_interrupted();
    decisions[index] = decide(entries[index]);
  });
  return decisions;
}

Decision Planner::for_latest(const Entry& entry, const RunPlace& place) {
  const Operator op = load_operator(entry.request.op);
  const bool is_named = matches_any(retry_.names, entry.name) && !was_asked_tonight(place, night_);
  if (place.number == 0 || is_named) {
    Decision decision = new_run(entry, place, place.number == 0 ? "it has not run yet" : "--again names it");
    if (is_named) decision.note.asked_in = night_.number;
    return decision;
  }
  Workspace workspace = Workspace::open(place.workspace());
  const Strings changed = changed_inputs(entry.request, op, workspace.job, place.note());
  if (changed.empty()) return for_same_inputs(entry, place, std::move(workspace));
  Decision decision = new_run(entry, place, join(changed, " and ") + " changed");
  decision.draft = draft_from(workspace, entry.request);
  return decision;
}

Decision Planner::new_run(const Entry& entry, const RunPlace& last, std::string why) {
  Decision decision{
      .place = last.next(),
      .note = {.inputs = further_inputs(entry.request), .judges = judges(entry.request), .agent = entry.agent},
      .row = empty_row(entry, last.next(), night_)};
  if (retry_.failed) decision.note.asked_in = night_.number;
  set_step(decision, Step::run, std::move(why), night_);
  return decision;
}

Decision Planner::for_same_inputs(const Entry& entry, const RunPlace& place, Workspace workspace) {
  Decision decision{.place = place, .note = place.note(), .row = row_of(entry, place, night_, workspace)};
  RunNote& note = decision.note;
  const bool has_failed = decision.row.is_judged() && !decision.row.passed;
  const bool is_asked = retry_.failed && note.asked_in != night_.number;
  if (std::string why = why_resume(entry, workspace, decision.row); !why.empty()) {
    note.agent = entry.agent;
    note.judges.merge(judges(entry.request));
    if (retry_.failed) note.asked_in = night_.number;
    set_step(decision, Step::resume, std::move(why), night_);
  } else if (has_failed && (is_asked || (!note.agent.empty() && note.agent != entry.agent))) {
    decision =
        new_run(entry, place, is_asked ? "it failed, and --retry-failed is given" : "it failed, and the agent changed");
    decision.draft = draft_from(workspace, entry.request);
  } else if (why = why_reverify(entry, workspace, note); !why.empty()) {
    set_step(decision, Step::reverify, std::move(why), night_);
  } else {
    set_step(decision, Step::keep, why_keep(decision.row), night_);
  }
  return decision;
}

std::string Planner::why_reverify(const Entry& entry, const Workspace& workspace, const RunNote& note) {
  if (!can_verify_again(workspace)) return "";
  if (note.judges.empty()) return "what it was judged with is not known";
  const Strings changed = changes_between(note.judges, judges(entry.request));
  if (!changed.empty()) return join(changed, " and ") + " changed";

  const RunRequest& request = entry.request;
  const auto toolchains = pool_.toolchains(
      {.target = request.target, .hw = request.hw, .threads = request.threads, .sandbox = *request.settings.sandbox});
  for (const int phase : workspace.delivering_phases()) {
    const Verification verdict = latest_verdict(workspace, phase);
    const std::string& had = verdict.provenance.toolchain;
    // Its own lane decides. If that is gone, any lane with the same toolchain will do.
    auto lane = toolchains.find(verdict.lane.value_or("local"));
    if (lane == toolchains.end())
      lane = std::ranges::find_if(toolchains, [&](const auto& one) { return one.second == had; });
    if (lane == toolchains.end()) lane = toolchains.begin();
    if (lane != toolchains.end() && lane->second != had)
      return fmt::format("the toolchain changed from {} to {}", had, lane->second);
  }
  return "";
}

Hashes Planner::judges(const RunRequest& request) {
  const std::scoped_lock held(mutex_);
  Hashes& known = judges_[{request.target, request.hw, join(request.modes, ",")}];
  if (!known.empty()) return known;
  Job job{.target = request.target};
  for (const std::string& mode : request.modes) job.phases.push_back({mode});
  Hashes hashes = current_pins(job);
  // The core's gates are compiled in, so any other build may judge otherwise.
  static const std::string library = sha256(read_file(resource_dir() / "libopsmith.so"));
  hashes["build of opsmith"] = sha256_of_parts({library, release_fingerprint("")});
  if (!request.hw.empty()) hashes["hardware's profile"] = sha256(dump_json(mfu::load_profile(request.hw)));
  return known = hashes;
}

}  // namespace opsmith::batch
