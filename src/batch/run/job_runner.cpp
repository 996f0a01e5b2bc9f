#include "batch/run/job_runner.h"

#include "batch/plan/reverify.h"

namespace opsmith::batch {

OpRow JobRunner::work() {
  decision_ = commons_.planner.decide(entry_);
  if (decision_.step == Step::keep) return decision_.row;
  if (const std::string why = commons_.throttle.why_spent(); decision_.step == Step::run && !why.empty()) {
    decision_.row.reason = why;
    return decision_.row;
  }
  OpRow row = decision_.row;
  try {
    try {
      take_steps();
    } catch (const std::exception&) {
      row = stored_row();
      throw;
    }
    row = stored_row();
  } catch (const std::exception& error) {
    blame_row(row, error);
  }
  return row;
}

void JobRunner::take_steps() {
  if (decision_.step != Step::reverify) {
    run_agents();
    if (decision_.step == Step::run) return;
    // A run that went over several nights may have verdicts from before a change.
    Decision after = commons_.planner.decide(entry_);
    if (after.step != Step::reverify) return;
    decision_ = std::move(after);
  }
  reverify();
}

void JobRunner::begin_step(const std::string& doing) {
  decision_.place.write(decision_.note);
  OpRow row = decision_.row;
  row.status = Standing::running;
  row.reason = doing;
  show_(row);
}

void JobRunner::run_agents() {
  begin_step("preparing");
  RunRequest request = entry_.request;
  request.workspace = decision_.place.workspace();
  request.settings.lane = commons_.file.lanes.front();  // for whoever takes the workspace up by hand
  request.settings.accept_changes = decision_.step == Step::resume;
  request.settings.replace_budget = true;
  if (!decision_.draft.empty()) request.kernel = decision_.draft;
  if (decision_.step == Step::resume) request.kernel.clear();
  start_run(request, *this);
}

void JobRunner::reverify() {
  begin_step("verifying again");
  RunNote& note = decision_.note;
  const auto measure_anywhere = [&](const Request& request) {
    try {
      return measure({}, request);
    } catch (const NoLikeHardware&) {
      note.hardware.clear();
      return measure({}, request);
    }
  };
  verify_again(decision_.place.workspace(), *entry_.request.settings.sandbox, commons_.file.tolerance.speed,
               measure_anywhere);
  note.judges = commons_.planner.judges(entry_.request);
  decision_.place.write(note);
}

std::string JobRunner::pinned_hardware() {
  const std::scoped_lock held(note_mutex_);
  return decision_.note.hardware;
}

/// The first times pin the run to their hardware. Measurements that were under way elsewhere are taken again.
Evidence JobRunner::measure(const Job& /*job*/, const Request& request) {
  while (true) {
    Evidence evidence = commons_.pool.measure(request, pinned_hardware());
    const std::string hardware = timed_hardware(evidence);
    const std::scoped_lock held(note_mutex_);
    RunNote& note = decision_.note;
    if (note.hardware.empty() && !hardware.empty()) {
      note.hardware = hardware;
      decision_.place.write(note);
    }
    if (hardware.empty() || hardware == note.hardware) return evidence;
  }
}

std::unique_ptr<Pacer> JobRunner::pacer_for(const AgentChoice& agent) {
  return commons_.throttle.pacer(entry_.name, entry_.priority, agent);
}

void JobRunner::observe(const Workspace& workspace) {
  OpRow row = decision_.row;
  fill_row(row, summarize(workspace, true));
  row.status = Standing::running;
  row.passed = false;
  row.dollars_tonight += row.dollars - decision_.row.dollars;
  show_(row);
}

OpRow JobRunner::stored_row() const {
  const fs::path root = decision_.place.workspace();
  return Workspace::exists(root) ? row_of(entry_, decision_.place, commons_.night, Workspace::open(root))
                                 : decision_.row;
}

}  // namespace opsmith::batch
