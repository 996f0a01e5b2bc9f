#include "knowledge/retrieval.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "knowledge/words.h"

namespace opsmith::kb {
namespace {

constexpr size_t max_shown_bytes = 1600;
/// A brief reserves this many places each for candidates, for the user's promoted lessons and for bundled ones.
/// Otherwise proven lessons would crowd out the candidates, which can be proved only by being shown.
constexpr size_t sure_places = 2;

bool is_cause(const Verdict& gate) { return gate.refuses() && gate.reason != Verdict::no_evidence; }

/// A gate's message without its numbers, for use as a query. They differ in every failure, match no lesson, and would
/// use up the query's limit of words.
std::string without_figures(const std::string& detail) {
  std::string kept;
  for (const std::string& line : split(detail, '\n')) {
    for (const std::string& written : split(line, ' ')) {
      const std::string word = matches_any({"*=[0-9]*"}, written) ? written.substr(0, written.find('=')) : written;
      if (!matches_any({"*[0-9].[0-9]*", "*[0-9]e[-+][0-9]*", "*\\[[0-9]*", "*[0-9]]*", "0x*"}, word))
        kept += word + " ";
    }
  }
  return kept;
}

/// A word for the query that tells lost precision from a wrong formula. The gate describes both in the same words, and
/// only the size of the error differs.
std::string size_of_error(const PrecisionReport& precision) {
  double worst = 0;
  for (const PrecisionCase& each : precision.cases) {
    if (each.status == Status::fail) worst = std::max(worst, each.mean_error);
  }
  if (worst == 0) return "";
  constexpr double most_from_rounding = 0.01;
  return worst < most_from_rounding ? "small_error" : "large_error";
}

Query query_for(const Situation& situation) {
  const Operator& op = situation.op;
  const std::optional<Verification>& verdict = situation.verdict;
  Query query{.target = situation.target, .op_class = op.op_class, .limit = brief_lessons};
  if (verdict) query.codes = symptoms_of(*verdict);
  Strings parts = verdict ? query.codes : Strings{"FIRST_ATTEMPT"};
  parts.push_back(op.op_class);
  if (situation.direction == Direction::gradient) parts.emplace_back("gradient");
  if (verdict && !verdict->correct()) {
    parts.push_back(size_of_error(verdict->precision));
    for (const auto& [name, gate] : verdict->gates) {
      if (is_cause(gate)) parts.push_back(without_figures(head(gate.detail, 1500)));
    }
    query.codes = codes_in(join(parts, "\n"));  // a compiler's or a runtime's own codes too
  } else {
    for (const Dtype dtype : op.dtypes) parts.emplace_back(dtype == Dtype::fp32 ? "" : traits(dtype).name);
    parts.insert(parts.end(), {op.name, situation.approach, op.description});
  }
  query.text = join(parts, "\n");
  return query;
}

/// Keeps the order of `ranked`.
std::vector<Lesson> within_budget(const std::vector<Lesson>& ranked) {
  std::set<size_t> chosen;
  size_t bytes = 0;
  const auto choose = [&](size_t index) {
    const size_t size = brief_text(ranked[index]).size();
    if (chosen.size() < brief_lessons && bytes + size <= brief_bytes && chosen.insert(index).second) bytes += size;
  };
  std::map<std::pair<LessonStatus, bool>, size_t> seen;
  for (size_t index = 0; index < ranked.size(); ++index) {
    const Lesson& lesson = ranked[index];
    const bool is_bundled_and_promoted = lesson.bundled && lesson.status == LessonStatus::promoted;
    const size_t place_in_its_kind = ++seen[{lesson.status, is_bundled_and_promoted}];
    if (place_in_its_kind <= sure_places) choose(index);
  }
  for (size_t index = 0; index < ranked.size(); ++index) choose(index);
  std::vector<Lesson> lessons;
  lessons.reserve(chosen.size());
  for (const size_t index : chosen) lessons.push_back(ranked[index]);
  return lessons;
}

}  // namespace

Strings symptoms_of(const Verification& verdict) {
  std::set<std::string> codes;
  for (const auto& [name, gate] : verdict.gates) {
    if (is_cause(gate)) codes.insert(gate.reason);
  }
  if (!verdict.correct()) return {codes.begin(), codes.end()};
  for (const auto& [name, ceiling] : verdict.mfu_ceiling.per_case) {
    codes.insert(ceiling.bottleneck == "memory" ? "MEMORY_BOUND" : "COMPUTE_BOUND");
    if (ceiling.overhead_bound) codes.insert("OVERHEAD_BOUND");
  }
  if (verdict.mfu_ceiling.per_case.empty()) codes.insert({"MEMORY_BOUND", "COMPUTE_BOUND"});
  return {codes.begin(), codes.end()};
}

Found lessons_for(const Situation& situation, bool thorough) {
  Query query = query_for(situation);
  query.thorough = thorough;
  Found found = find_lessons(query);
  found.lessons = within_budget(found.lessons);
  return found;
}

std::string brief_text(const Lesson& lesson) {
  return fmt::format("[{}]{} {}", lesson.id, lesson.status == LessonStatus::promoted ? "" : " (unproven)",
                     head(lesson.text(), max_shown_bytes));
}

}  // namespace opsmith::kb
