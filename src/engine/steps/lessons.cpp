#include "engine/steps/lessons.h"

#include <fmt/core.h>

#include <algorithm>

#include "knowledge/keeper.h"
#include "knowledge/proposals.h"
#include "knowledge/retrieval.h"
#include "knowledge/scan.h"
#include "util/base/clock.h"
#include "util/base/interrupt.h"
#include "util/base/log.h"
#include "util/data/json.h"

namespace opsmith {
namespace {

constexpr size_t most_proposals = 3;

struct ShownLesson {
  std::string id;
  std::string text;
};
OPSMITH_DEFINE_JSON(ShownLesson, id, text)

/// lessons.json.
struct AttemptLessons {
  int format = 1;
  std::vector<ShownLesson> shown;
  Strings cited;  ///< of those that were shown
  Strings proposed;
};
OPSMITH_DEFINE_JSON(AttemptLessons, format, shown, cited, proposed)

fs::path lessons_file(const Phase& phase, int attempt) { return phase.folder_of(attempt) / "lessons.json"; }

std::optional<AttemptLessons> stored_lessons(const Phase& phase, int attempt) {
  const fs::path file = lessons_file(phase, attempt);
  if (!fs::exists(file)) return std::nullopt;
  return read_stored<AttemptLessons>(file);
}

void warn_on_failure(const std::string& consequence, const std::function<void()>& work) {
  try {
    work();
  } catch (const Interrupted&) {
    throw;
  } catch (const std::exception& error) {
    log::warn("{}: {}", consequence, printable(error.what()));
  }
}

/// Only a phase's first brief looks at every file, and names the malformed ones.
AttemptLessons retrieve_lessons(const BriefFacts& facts) {
  const bool is_first = facts.attempt == 1;
  AttemptLessons lessons;
  warn_on_failure("the brief has no lessons", [&] {
    const Stopwatch watch;
    // What holds for a target's own language seldom does for another, so that has lessons under its own name.
    const std::string& subject = facts.language.empty() ? facts.target.name : facts.language;
    const kb::Found found = kb::lessons_for({facts.op, subject, facts.direction, facts.last, facts.approach}, is_first);
    log::debug("attempt {}: {} lessons found in {:.2f} ms", facts.attempt, found.lessons.size(), 1e3 * watch.seconds());
    for (const kb::Lesson& lesson : found.lessons) lessons.shown.push_back({lesson.id, kb::brief_text(lesson)});
    for (const std::string& problem : is_first ? found.problems : Strings{}) log::warn("{}", printable(problem));
  });
  return lessons;
}

Verification stored_verdict(const Phase& phase, int attempt) {
  return read_verification(phase.folder_of(attempt) / stored::verification);
}

struct MeasuredEffect {
  kb::Testimony::Effect effect;
  std::string detail;
};

/// An attempt is timed against the best kernel of the rounds before, which need not be its parent.
bool started_from_the_best(const PhaseHistory& history, const Attempt& attempt) {
  std::optional<int> best;
  for (const auto& [id, other] : history.attempts) {
    if (other.promoted && id < history.rounds.back().attempts.front()) best = id;
  }
  return best && best == attempt.parent;
}

/// A refused kernel speaks against the lessons that it cited if it broke a correct parent, or kept a fault of a wrong
/// one. One that was never built, or that got as far as another fault, has not tried them out.
bool counts_against_lessons(const Score& parent, const Score& refused) {
  if (!parent.correct()) return std::ranges::find_first_of(refused.reasons, parent.reasons) != refused.reasons.end();
  const auto build = refused.gates.find("build");
  return build != refused.gates.end() && build->second == Verdict::Kind::pass;
}

/// Nothing where the measurement speaks neither for nor against what the attempt cited.
std::optional<MeasuredEffect> measured_effect(const Phase& phase, const Attempt& attempt) {
  using enum kb::Testimony::Effect;
  if (!attempt.parent || !attempt.has_kernel() || attempt.is_repeat()) return std::nullopt;
  const std::optional<Score>& before = phase.history().attempts.at(*attempt.parent).score;
  const Score& after = *attempt.score;
  if (!before || before->is_inconclusive() || after.is_inconclusive()) return std::nullopt;
  if (!after.correct()) {
    if (!counts_against_lessons(*before, after)) return std::nullopt;
    return MeasuredEffect{failed, join(after.reasons, " ")};
  }
  if (!before->correct()) return MeasuredEffect{mended, join(before->reasons, " ")};
  const std::string gain = fmt::format("{:.2f}x", after.gain.value_or(1));
  if (attempt.promoted) return MeasuredEffect{gained, gain};
  const std::optional<Speedup> versus = stored_verdict(phase, attempt.id).performance.versus_rival;
  if (versus && versus->call == Speedup::Call::slower && started_from_the_best(phase.history(), attempt))
    return MeasuredEffect{slowed, gain};
  return std::nullopt;
}

void judge_citations(const Phase& phase, const std::vector<int>& attempts) {
  std::vector<std::pair<std::string, kb::Testimony>> verdicts;
  for (const int id : attempts) {
    const Attempt& attempt = phase.history().attempts.at(id);
    for (const std::string& lesson : stored_lessons(phase, id).value_or(AttemptLessons{}).cited) {
      const auto measured = measured_effect(phase, attempt);
      if (!measured) continue;
      kb::Testimony& testimony = verdicts.emplace_back(lesson, kb::testimony_of(phase, id, "cited")).second;
      testimony.effect = measured->effect;
      testimony.detail += ": " + measured->detail;
    }
  }
  // Only an operator's latest testimony on a lesson counts. Successes go last, as one shows that the lesson can work.
  std::ranges::stable_partition(verdicts, [](const auto& verdict) { return verdict.second.is_against(); });
  for (const auto& verdict : verdicts) {
    warn_on_failure("the evidence on a lesson is not recorded", [&] {
      const kb::Lesson lesson = kb::testify(verdict.first, verdict.second);
      phase.say(fmt::format("evidence {} the lesson {}, which is {}", verdict.second.is_against() ? "against" : "for",
                            lesson.id, kb::status_name(lesson.status)));
    });
  }
}

void file_proposals(const Phase& phase, const Attempt& attempt, const Strings& texts) {
  std::vector<FileTree> own_files{phase.op.files, phase.starting_kernel()};
  if (attempt.has_kernel()) own_files.push_back(phase.kernel_of(attempt.id));
  if (attempt.parent) own_files.push_back(phase.kernel_of(*attempt.parent));
  if (texts.size() > most_proposals) phase.say(fmt::format("only a turn's first {} lessons are filed", most_proposals));
  for (size_t number = 0; number < std::min(texts.size(), most_proposals); ++number) {
    warn_on_failure("a proposed lesson is not filed", [&] {
      const std::string origin = fmt::format("lesson {} of attempt {}", number + 1, attempt.id);
      const Job& job = phase.workspace.job;
      kb::Lesson lesson = kb::proposal(texts[number], origin, job.language.value_or(job.target), own_files);
      if (lesson.symptoms.empty() && attempt.parent && phase.history().attempts.at(*attempt.parent).score)
        lesson.symptoms = kb::symptoms_of(stored_verdict(phase, *attempt.parent));
      kb::file_proposal(phase, attempt.id, number, std::move(lesson));
    });
  }
}

}  // namespace

std::string brief_with_lessons(const Phase& phase, const fs::path& file, BriefFacts facts) {
  const std::optional<AttemptLessons> earlier = stored_lessons(phase, facts.attempt);
  AttemptLessons lessons = earlier ? *earlier : retrieve_lessons(facts);
  const std::string text = read_file(file);
  const std::string without_lessons = render_brief(text, file, facts);
  for (const ShownLesson& lesson : lessons.shown) facts.lessons.push_back(lesson.text);
  std::string brief = render_brief(text, file, facts);
  // A mode's own template may have no place for lessons.
  if (brief == without_lessons) lessons.shown.clear();
  if (!earlier) write_json(lessons_file(phase, facts.attempt), lessons);
  return brief;
}

Strings lessons_shown(const Phase& phase, int attempt) {
  Strings ids;
  for (const ShownLesson& lesson : stored_lessons(phase, attempt).value_or(AttemptLessons{}).shown)
    ids.push_back(lesson.id);
  return ids;
}

void note_handoff(const Phase& phase, int attempt, const Handoff& handoff) {
  std::optional<AttemptLessons> lessons = stored_lessons(phase, attempt);
  if (!lessons || (handoff.cited.empty() && handoff.lessons.empty())) return;
  lessons->proposed = handoff.lessons;
  lessons->cited.clear();
  for (const ShownLesson& lesson : lessons->shown) {
    const auto names_it = [&](const std::string& name) {
      return name == lesson.id || name.starts_with("[" + lesson.id + "]");
    };
    if (std::ranges::any_of(handoff.cited, names_it)) lessons->cited.push_back(lesson.id);
  }
  write_json(lessons_file(phase, attempt), *lessons);
}

void learn_from_round(const Phase& phase) {
  if (phase.history().rounds.empty()) return;
  const std::vector<int>& attempts = phase.history().rounds.back().attempts;
  judge_citations(phase, attempts);
  for (const int id : attempts) {
    const Strings proposed = stored_lessons(phase, id).value_or(AttemptLessons{}).proposed;
    if (!proposed.empty()) file_proposals(phase, phase.history().attempts.at(id), proposed);
  }
}

}  // namespace opsmith
