#include "report/site.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <set>

#include "batch/plan/op_row.h"
#include "util/base/parallel.h"
#include "util/data/json.h"

namespace opsmith::report {
namespace {

Index index_of_batch(const Confined& confined) {
  confined.inside(confined.root() / batch::BatchSummary::file_name);
  confined.inside(batch::lock_file(confined.root()));
  Index index{Index::Kind::batch, batch::load_summary(confined.root())};
  for (const batch::OpRow& op : index.summary.ops) index.places.push_back({confined, confined.root() / op.workspace});
  return index;
}

/// The folder itself, or else the workspaces in it.
std::vector<fs::path> workspaces_of(const fs::path& folder) {
  if (Workspace::exists(folder)) return {folder};
  std::vector<fs::path> found;
  for (const auto& entry : fs::directory_iterator(folder)) {
    std::error_code unreadable;
    if (fs::exists(Workspace{entry.path()}.job_file(), unreadable)) found.push_back(entry.path());
  }
  std::ranges::sort(found);
  return found;
}

batch::OpRow row_of_workspace(const Workspace& workspace) {
  batch::OpRow row{.modes = workspace.job.modes(), .target = workspace.job.target};
  batch::fill_row(row, summarize(workspace, workspace.in_use()));
  row.dollars_tonight = row.dollars;
  return row;
}

/// Changes whenever a workspace's row may have.
std::string stamp_of(const Index::Place& place) {
  const Workspace names{place.confined.inside(place.folder)};
  place.confined.inside(names.lock_file());
  std::string stamp = names.in_use() ? "in use" : "idle";
  for (const fs::path& file : {names.job_file(), names.journal_file()}) {
    std::error_code absent;
    stamp += fmt::format(" {} {}", fs::file_size(file, absent),
                         fs::last_write_time(file, absent).time_since_epoch().count());
  }
  return stamp;
}

}  // namespace

std::string index_document(const Index& index) {
  return dump_json({{"kind", std::array{"one_run", "runs", "batch"}.at(static_cast<size_t>(index.kind))},
                    {"summary", index.summary}});
}

RunDocument run_document(const Index::Place& place, Allowance allowance) {
  try {
    if (!Workspace::exists(place.confined.inside(place.folder))) return {"{}"};
    return {dump_json(read_run_page(place.confined, place.folder, allowance))};
  } catch (const std::exception& error) {
    return {dump_json({{"problem", place.confined.without_place(error.what())}}), error.what()};
  }
}

Site::Site(const std::vector<fs::path>& folders) {
  for (const fs::path& folder : folders) {
    folders_.emplace_back(folder);
    if (folders.size() == 1) break;
    if (batch::is_batch_folder(folder)) throw InputError({folder}, "is a batch, which needs a report of its own");
    if (workspaces_of(folder).empty()) throw InputError({folder}, "is not a workspace, and holds none");
  }
}

Index Site::index() const {
  const Confined& first = folders_.front();
  if (Workspace::exists(first.root()) || !batch::is_batch_folder(first.root())) return index_of_runs();
  return index_of_batch(first);
}

Index Site::index_of_runs() const {
  Index index;
  for (const Confined& confined : folders_) {
    for (const fs::path& folder : workspaces_of(confined.root())) index.places.push_back({confined, folder});
  }
  if (index.places.size() == 1 && index.places.front().folder == folders_.front().root()) {
    index.kind = Index::Kind::one_run;
    // Among many, a damaged workspace becomes a row that says so. As the only one, it must fail the command.
    open_workspace(folders_.front(), folders_.front().root());
  }
  std::vector<batch::OpRow>& rows = index.summary.ops;
  rows.resize(index.places.size());
  parallel_for(rows.size(), usable_cores().size(), [&](size_t i) { rows[i] = row_of(index.places[i]); });
  std::set<std::string> taken;
  for (size_t i = 0; i < rows.size(); ++i) {
    rows[i].name = rows[i].workspace = index.places[i].folder.filename();
    for (int copy = 2; !taken.insert(rows[i].name).second; ++copy)
      rows[i].name = fmt::format("{} ({})", rows[i].workspace, copy);
  }
  index.summary.name = folders_.size() == 1 ? folders_.front().root().filename() : "Workspaces";
  index.summary.totals = batch::count(rows);
  for (const batch::OpRow& row : rows) index.summary.totals.seconds += row.seconds;
  return index;
}

batch::OpRow Site::row_of(const Index::Place& place) const {
  try {
    std::string stamp = stamp_of(place);
    {
      const std::scoped_lock lock(mutex_);
      const auto known = known_.find(place.folder);
      if (known != known_.end() && known->second.stamp == stamp) return known->second.row;
    }
    batch::OpRow row = row_of_workspace(open_workspace(place.confined, place.folder));
    const std::scoped_lock lock(mutex_);
    known_[place.folder] = {std::move(stamp), row};
    return row;
  } catch (const std::exception& error) {
    return {.status = Standing::error, .reason = place.confined.without_place(error.what())};
  }
}

}  // namespace opsmith::report
