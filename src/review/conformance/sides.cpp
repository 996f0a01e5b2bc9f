#include "review/conformance/sides.h"

#include "engine/deliver/git.h"
#include "review/conformance/capture.h"
#include "util/base/error.h"
#include "util/base/parallel.h"

namespace opsmith::review {
namespace {

struct Side {
  explicit Side(const std::string& spec) : spec(spec), path(spec) {
    std::error_code unreadable;
    if (!fs::exists(path, unreadable) && spec.contains(':'))
      path = git().export_revision(spec, exported.emplace().path());
    if (fs::is_directory(path, unreadable))
      fixtures = with_context("reading " + spec, [&] { return find_fixtures(path); });
  }

  Snapshot load() const { return {fixtures.empty() ? read_file(path) : capture(fixtures).text(), spec}; }

  std::string spec;
  std::optional<TempDir> exported;
  fs::path path;
  std::vector<Fixture> fixtures;
};

}  // namespace

std::pair<Snapshot, Snapshot> load_sides(const std::string& before, const std::string& after) {
  std::array<Side, 2> sides{Side(before), Side(after)};
  // Two single workspaces are compared with each other, whatever their folders are called.
  if (sides[0].fixtures.size() == 1 && sides[1].fixtures.size() == 1)
    sides[1].fixtures[0].name = sides[0].fixtures[0].name;
  std::array<std::optional<Snapshot>, 2> snapshots;
  parallel_for(2, 2, [&](size_t i) { snapshots.at(i) = sides.at(i).load(); });
  return {std::move(*snapshots[0]), std::move(*snapshots[1])};
}

}  // namespace opsmith::review
