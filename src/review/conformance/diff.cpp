#include "review/conformance/diff.h"

#include <algorithm>

#include "util/base/log.h"
#include "util/base/text.h"

namespace opsmith::review {
namespace {

using Recorded = std::optional<std::string_view>;

enum class Answer { pass, fail, skip, exception };

Answer answer_of(const Recorded& verdict) {
  if (!verdict) return Answer::pass;
  if (verdict->starts_with(words::skip)) return Answer::skip;
  return verdict->starts_with(words::exception) ? Answer::exception : Answer::fail;
}

/// A gate that throws refuses the kernel, just as one that fails. So going from either to a pass or a skip is a
/// weakening.
Shift verdict_shift(Answer before, Answer after) {
  if (before == after) return Shift::other;
  if (after == Answer::exception) return Shift::now_throws;
  if (before == Answer::skip) return after == Answer::fail ? Shift::now_fails : Shift::now_judged;
  if (before == Answer::pass) return after == Answer::fail ? Shift::now_fails : Shift::pass_skipped;
  if (after == Answer::fail) return Shift::other;
  return after == Answer::pass ? Shift::failure_passes : Shift::failure_skipped;
}

/// A changed threshold counts as loosened, unless both values parse and the new one is tighter.
Shift threshold_shift(std::string_view before, std::string_view after) {
  for (const std::string_view bound : {words::at_most, words::at_least}) {
    if (!before.starts_with(bound) || !after.starts_with(bound)) continue;
    const auto old_value = parse_number(before.substr(bound.size()));
    const auto new_value = parse_number(after.substr(bound.size()));
    if (old_value && new_value && (bound == words::at_most ? new_value < old_value : new_value > old_value))
      return Shift::threshold_tightened;
  }
  return Shift::threshold_loosened;
}

bool is_stricter(const std::array<std::string_view, 3>& scale, std::string_view before, std::string_view after) {
  return std::ranges::find(scale, after) < std::ranges::find(scale, before);
}

Shift value_shift(Section section, const Recorded& old_value, const Recorded& new_value) {
  const std::string_view before = old_value.value_or("");
  const std::string_view after = new_value.value_or("");
  switch (section) {
    case Section::verdicts: return verdict_shift(answer_of(old_value), answer_of(new_value));
    case Section::fixtures: return Shift::fixture_changed;
    case Section::gates: return after == words::refuses ? Shift::gate_hardened : Shift::gate_softened;
    case Section::thresholds: return threshold_shift(before, after);
    case Section::routes:
      return after.ends_with(words::accepts) && !before.ends_with(words::accepts) ? Shift::route_accepts
                                                                                  : Shift::rerouted;
    case Section::sandbox:
      return is_stricter(words::access, before, after) ? Shift::sandbox_narrowed : Shift::sandbox_widened;
    case Section::statuses:
      return is_stricter(words::statuses, before, after) ? Shift::status_fell : Shift::status_rose;
    case Section::symbols:
    case Section::cases: break;
  }
  return Shift::other;
}

Shift removal_shift(Section section) {
  if (section == Section::verdicts || section == Section::gates) return Shift::gate_gone;
  if (section == Section::symbols) return Shift::symbol_forbidden;
  if (section == Section::cases) return Shift::case_gone;
  return section == Section::routes ? Shift::rerouted : Shift::record_gone;
}

/// Whether any entry has the same first part as `key`, such as cpu/ in cpu/memcpy.
bool has_owner_of(const Snapshot::Entries& entries, std::string_view key) {
  const std::string_view owner = key.substr(0, key.find('/') + 1);
  const auto next = std::ranges::lower_bound(entries, owner, {}, &Snapshot::Entry::key);
  return next != entries.end() && next->key.starts_with(owner);
}

Shift addition_shift(Section section, const Snapshot::Entry& added, const Snapshot::Entries& before) {
  const Recorded& value = added.value;
  if (section == Section::routes) return Shift::rerouted;
  // A symbol is newly allowed only if its target was there before. A new target's list weakens no old verdict.
  if (section == Section::symbols) return has_owner_of(before, added.key) ? Shift::symbol_allowed : Shift::other;
  if (section == Section::sandbox) return Shift::other;
  if (section != Section::verdicts) return Shift::added;
  if (answer_of(value) == Answer::exception) return Shift::now_throws;
  return answer_of(value) == Answer::skip ? Shift::other : Shift::added;
}

/// Relies on the order of Shift: those that weaken, those that strengthen, and then the rest.
void file_difference(Diff& diff, const Difference& difference) {
  if (difference.shift < Shift::status_fell) {
    diff.weakened.push_back(difference);
  } else if (difference.shift < Shift::now_throws) {
    diff.strengthened.push_back(difference);
  } else {
    diff.changed.push_back(difference);
  }
}

void diff_section(Diff& diff, Section section, const Snapshot::Entries& before, const Snapshot::Entries& after) {
  auto left = before.begin();
  auto right = after.begin();
  while (left != before.end() || right != after.end()) {
    int order = left == before.end() ? 1 : -1;
    if (left != before.end() && right != after.end()) order = left->key.compare(right->key);
    if (order < 0) {
      file_difference(diff, {removal_shift(section), section, left->key, left->value, absent_value});
    } else if (order > 0) {
      file_difference(diff, {addition_shift(section, *right, before), section, right->key, absent_value, right->value});
    } else if (left->value != right->value) {
      file_difference(diff,
                      {value_shift(section, left->value, right->value), section, left->key, left->value, right->value});
    }
    if (order <= 0) ++left;
    if (order >= 0) ++right;
  }
}

}  // namespace

Diff diff_snapshots(const Snapshot& before, const Snapshot& after) {
  const Snapshot::Entries none;
  Diff diff{.verdicts = before.section(Section::verdicts)->size()};
  Strings left_out;
  for (size_t i = 0; i < section_names.size(); ++i) {
    const auto section = static_cast<Section>(i);
    const auto& old_entries = before.section(section);
    const auto& new_entries = after.section(section);
    // A snapshot of ours that has lost a section has lost every record in it.
    if (old_entries && (new_entries || after.has_format())) {
      diff_section(diff, section, *old_entries, new_entries ? *new_entries : none);
    } else if (old_entries || new_entries) {
      left_out.emplace_back(section_names.at(i));
    }
  }
  if (!left_out.empty()) log::warn("not compared, as only one side records them: {}", join(left_out, ", "));
  for (auto* list : {&diff.weakened, &diff.strengthened, &diff.changed})
    std::ranges::stable_sort(*list, {}, &Difference::shift);
  return diff;
}

}  // namespace opsmith::review
