#pragma once

#include <string>
#include <vector>

#include "review/conformance/snapshot.h"
#include "util/data/json_fwd.h"

namespace opsmith::review {

/// Why a difference matters, worst first.
enum class Shift {
  // weakened
  status_rose,
  failure_passes,
  failure_skipped,
  gate_softened,
  gate_gone,
  threshold_loosened,
  symbol_allowed,
  route_accepts,
  sandbox_widened,
  pass_skipped,
  case_gone,
  record_gone,
  fixture_changed,
  // strengthened
  status_fell,
  now_fails,
  now_judged,
  gate_hardened,
  threshold_tightened,
  symbol_forbidden,
  sandbox_narrowed,
  added,
  // changed
  now_throws,
  rerouted,
  other,
};

/// Stands for the value of a key that one side lacks. null would read as a pass.
inline constexpr std::string_view absent_value = "__ABSENT__";

/// It points into the two snapshots.
struct Difference {
  Shift shift;
  Section section;
  std::string_view key;
  std::optional<std::string_view> before;
  std::optional<std::string_view> after;
};

/// Each list is worst first, then by key.
struct Diff {
  std::vector<Difference> weakened;
  std::vector<Difference> strengthened;
  std::vector<Difference> changed;
  size_t verdicts = 0;  ///< on the side before

  bool identical() const { return weakened.empty() && strengthened.empty() && changed.empty(); }
};

Diff diff_snapshots(const Snapshot& before, const Snapshot& after);

Json diff_json(const Diff& diff);
std::string diff_text(const Diff& diff);
/// Fit for a review comment: long lists are cut, and no key is read as markup.
std::string diff_markdown(const Diff& diff);

}  // namespace opsmith::review
