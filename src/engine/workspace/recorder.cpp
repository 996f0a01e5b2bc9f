#include "engine/workspace/recorder.h"

#include <fmt/core.h>

#include <cmath>

#include "util/fs/durable.h"

namespace opsmith {

FileLock lock_workspace(const fs::path& root) {
  save_folder(root);
  FileLock lock = FileLock::try_lock_patiently(Workspace{root}.lock_file());
  if (!lock) throw SurroundingsError(fmt::format("the workspace {} is in use by another opsmith", root.string()));
  sync_path(root);  // until workspace.json is there, the lock's file marks the folder as ours
  remove_drafts(root);
  return lock;
}

Recorder::Recorder(Workspace workspace, RunHost& host)
    : workspace_(std::move(workspace)),
      host_(host),
      journal_(workspace_.journal_file()),
      earlier_seconds_(workspace_.history.spend.hours * seconds_per_hour) {}

void Recorder::record(Event event) {
  const std::scoped_lock lock(mutex_);
  const std::vector<PhaseHistory>& phases = workspace_.history.phases;
  event.ts = utc_timestamp();
  event.elapsed = std::round(elapsed() * 1000) / 1000;
  if (event.phase == 0) event.phase = static_cast<int>(phases.size());
  if (!phases.empty()) event.from_state = phases.back().state;
  if (event.to_state.empty()) event.to_state = event.from_state;
  // One bad line would make the workspace unreadable for good, so a copy of the history takes the event first.
  with_context("checking an event for the journal: " + event.why, [&] {
    event = as_journalled(event);
    History(workspace_.history).apply(event);
  });
  journal_.append(event);
  workspace_.history.apply(event);
  host_.observe(workspace_);
}

Spend Recorder::spend() const {
  Spend spend = workspace_.history.spend;
  spend.hours = elapsed() / seconds_per_hour;
  return spend;
}

}  // namespace opsmith
