#include "batch/output/regressions.h"

#include <fmt/core.h>

#include <algorithm>

#include "batch/output/wording.h"
#include "util/data/enum_name.h"

namespace opsmith::batch {
namespace {

constexpr double least_dollars_to_tell = 0.05;

/// FAIL and ERROR are equally bad.
Standing badness(const OpRow& row) { return std::min(row.status, Standing::fail); }

bool is_slower(const OpRow& old, const OpRow& row, double tolerance) {
  const bool is_like = old.hardware == row.hardware && old.cases == row.cases && old.target == row.target;
  const bool are_correct = badness(old) != Standing::fail && badness(row) != Standing::fail;
  return is_like && are_correct && old.us && row.us && *row.us > *old.us * (1 + tolerance);
}

bool is_dearer(const OpRow& old, const OpRow& row, double tolerance) {
  return old.workspace != row.workspace && old.modes == row.modes && old.spawns > 0 &&
         row.dollars > old.dollars * (1 + tolerance) && row.dollars - old.dollars >= least_dollars_to_tell;
}

}  // namespace

std::vector<Regression> find_regressions(const std::map<std::string, OpRow>& before, const std::vector<OpRow>& now,
                                         const Tolerance& tolerance) {
  using enum Regression::Kind;
  std::vector<Regression> found;
  for (const OpRow& row : now) {
    if (!row.is_judged() || !before.contains(row.name)) continue;
    const OpRow& old = before.at(row.name);
    if (badness(row) > badness(old))
      found.push_back({row.name, verdict, enum_name(old.status), enum_name(row.status), row.reason});
    if (is_slower(old, row, tolerance.speed)) {
      found.push_back({row.name, speed, format_microseconds(*old.us), format_microseconds(*row.us),
                       fmt::format("{:.2f}x the time; {}", *row.us / *old.us, row.step_why)});
    }
    if (is_dearer(old, row, tolerance.cost)) {
      found.push_back({row.name, cost, dollars_text(old.dollars), dollars_text(row.dollars),
                       fmt::format("{} turns, against {} before", row.spawns, old.spawns)});
    }
  }
  std::ranges::stable_sort(found, {}, &Regression::kind);
  return found;
}

}  // namespace opsmith::batch
