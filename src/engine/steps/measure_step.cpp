#include <fmt/core.h>

#include <algorithm>

#include "engine/steps/examiner.h"
#include "engine/steps/lessons.h"
#include "engine/steps/phase.h"
#include "engine/steps/search.h"
#include "engine/workspace/pins.h"
#include "engine/workspace/summary.h"
#include "util/base/interrupt.h"
#include "util/base/parallel.h"
#include "util/data/enum_name.h"
#include "util/data/json.h"
#include "util/fs/durable.h"

namespace opsmith {
namespace {

std::string attempt_words(int id) { return id == 0 ? "the starting kernel" : fmt::format("attempt {}", id); }

/// Measures and judges candidates against the best kernel. It reads the history only when it is made, so
/// several threads may use it.
class Referee {
 public:
  explicit Referee(const Phase& phase) : phase_(phase), request_(phase.request(Depth::full)) {
    require_pinned_plugins(phase.workspace.job);
    if (const Attempt* best = phase.history().best_attempt()) {
      best_ = phase.history().best_score();
      rival_ = phase.kernel_of(best->id);
    }
  }

  /// Stores the evidence and the verdict in the attempt's folder.
  Score score(int attempt, const FileTree& kernel, Depth depth) const {
    Request request = request_;
    request.kernel = kernel;
    request.depth = depth;
    if (depth == Depth::full) request.rival = rival_;
    const Examination examination = examine_attempt(attempt, request);
    Score result = store_examination(examination, phase_.folder_of(attempt), lessons_shown(phase_, attempt));
    result.wins = best_ ? beats(examination.verification, *best_) : result.correct();
    if (best_ && is_unsure_gain(examination.verification, *best_)) result.unsure = true;
    return result;
  }

 private:
  Examination examine_attempt(int attempt, const Request& request) const {
    try {
      Examination examination = examine(phase_, request, [&](const Request& asked) { return phase_.measure(asked); });
      // Nobody can hand the starting kernel in again, so its one verdict has to be sure.
      if (attempt == 0) require_conclusive(examination.verification);
      return examination;
    } catch (const Interrupted&) {
      throw;
    } catch (SurroundingsError& error) {
      error.add_context(fmt::format("measuring {}. If that kernel causes this every time, resume with --abandon {}",
                                    attempt_words(attempt), attempt));
      throw;
    }
  }

  const Phase& phase_;
  Request request_;
  std::optional<Score> best_;
  std::optional<FileTree> rival_;
};

void record_score(const Phase& phase, const Attempt& attempt, const Score& score) {
  const std::string status = enum_name(score.status);
  phase.record({.event = Event::Kind::measured,
                .why = score.same_as ? fmt::format("the same kernel as attempt {}", *score.same_as)
                                     : std::string(trim(status + " " + join(score.reasons, " "))),
                .attempt = attempt.id,
                .parent = attempt.parent,
                .score = score});
}

void announce(const Phase& phase, int id) {
  write_meta(phase, id);
  phase.say(fmt::format("{}: {}", attempt_words(id), outcome_words(phase.history(), phase.history().attempts.at(id))));
}

void refuse_unmeasured(const Phase& phase, const Attempt& attempt, Verdict refusal) {
  Verification verification{
      .op = phase.op.name, .mode = phase.mode.name, .target = phase.workspace.job.target, .final = true};
  verification.gates["delivery"] = std::move(refusal);
  write_json(phase.folder_of(attempt.id) / stored::verification, verification);
  record_score(phase, attempt, score_of(verification));
}

/// The attempt whose verdict stands for this kernel: the first with the same source, which may be this one. An
/// inconclusive verdict of an earlier round stands for nothing, so its source is measured again.
const Attempt& original_of(const PhaseHistory& history, const Attempt& attempt) {
  for (const auto& [id, other] : history.attempts) {
    if (!other.has_kernel() || other.submission->source_sha256 != attempt.submission->source_sha256) continue;
    const bool is_of_this_round = std::ranges::contains(history.rounds.back().attempts, id);
    if (is_of_this_round || (other.score && !other.score->is_inconclusive())) return other;
  }
  return history.attempts.at(attempt.id);
}

void copy_verdict(const Phase& phase, const Attempt& attempt) {
  const Attempt& original = original_of(phase.history(), attempt);
  for (const char* name : {stored::build_log, stored::evidence, stored::verification}) {
    const fs::path file = phase.folder_of(original.id) / name;
    if (fs::exists(file)) save_file(phase.folder_of(attempt.id) / name, read_file(file));  // none if it was abandoned
  }
  Score score = *original.score;
  score.same_as = original.id;
  score.wins = false;
  record_score(phase, attempt, score);
}

/// Among several, a candidate that fails the quick verdict never takes the lane for a full one.
void measure_candidates(const Phase& phase, const std::vector<Attempt>& candidates) {
  if (candidates.empty()) return;
  const Referee referee(phase);
  const bool screen = phase.history().rounds.back().attempts.size() > 1;
  std::vector<FileTree> kernels;
  kernels.reserve(candidates.size());
  for (const Attempt& attempt : candidates) kernels.push_back(phase.kernel_of(attempt.id));
  parallel_for(candidates.size(), usable_cores().size(), [&](size_t index) {
    const int id = candidates[index].id;
    phase.say(fmt::format("measuring attempt {}", id));
    Score score = referee.score(id, kernels[index], screen ? Depth::quick : Depth::full);
    if (screen && score.correct()) score = referee.score(id, kernels[index], Depth::full);
    record_score(phase, candidates[index], score);
  });
}

bool awaits_measuring(const PhaseHistory& history, const Attempt& attempt) {
  if (!attempt.has_kernel() || history.accepted.has_value()) return false;
  if (!attempt.score) return true;
  if (!history.rounds.empty() && next_to_retake(history) == &attempt) return true;
  const bool is_contender = !history.rounds.empty() && next_contender(history) == &attempt;
  return is_contender && history.best && !attempt.score->rechecked;
}

void promote(const Phase& phase, const Attempt& attempt) {
  phase.record({.event = Event::Kind::promoted,
                .why = phase.history().best ? "it beat the best twice" : "the first correct kernel",
                .attempt = attempt.id,
                .parent = attempt.parent});
}

/// A new verdict on an attempt that has one, with the counts of how it was measured so far.
Score measure_afresh(const Phase& phase, const Attempt& attempt) {
  const fs::path folder = phase.folder_of(attempt.id);
  if (!fs::exists(folder / stored::first_evidence))
    save_file(folder / stored::first_evidence, read_file(folder / stored::evidence));
  Score score = Referee(phase).score(attempt.id, phase.kernel_of(attempt.id), Depth::full);
  score.rechecked = attempt.score->rechecked;
  score.retakes = attempt.score->retakes;
  return score;
}

/// Noise can hide a real gain, which cost a turn to make. Measuring again is far cheaper than finding it again.
void retake_unsure_gains(const Phase& phase) {
  while (const Attempt* unsure = next_to_retake(phase.history())) {
    phase.say(fmt::format("attempt {} seems {:.2f}x as fast as the best, but not surely; measuring it again",
                          unsure->id, *unsure->score->gain));
    Score score = measure_afresh(phase, *unsure);
    score.retakes = score.retakes.value_or(0) + 1;
    record_score(phase, *unsure, score);
  }
}

/// The luckiest of several timings wins too often, so a winner must win again in a fresh measurement.
void settle_contest(const Phase& phase) {
  retake_unsure_gains(phase);
  while (const Attempt* contender = next_contender(phase.history())) {
    if (!phase.history().best || contender->score->rechecked) return promote(phase, *contender);
    phase.say(fmt::format("attempt {} leads; measuring it afresh", contender->id));
    Score score = measure_afresh(phase, *contender);
    score.rechecked = true;
    record_score(phase, *contender, score);
    retake_unsure_gains(phase);
  }
}

}  // namespace

void measure_start(const Phase& phase) {
  const PhaseHistory& history = phase.history();
  if (!history.attempts.contains(0)) {
    const FileTree kernel = phase.starting_kernel();
    save_tree(phase.folder_of(0) / stored::kernel, kernel);
    phase.record({.event = Event::Kind::attempt_started,
                  .why = "the starting kernel",
                  .attempt = 0,
                  .assignment = Assignment{},
                  .submission = Submission{.source_sha256 = tree_sha256(kernel)}});
  }
  const Attempt& start = history.attempts.at(0);
  commit_attempt(phase, 0);
  if (!start.score) record_score(phase, start, Referee(phase).score(0, phase.kernel_of(0), Depth::full));
  if (start.correct() && !history.best) promote(phase, start);
  announce(phase, 0);
  if (!start.correct()) phase.say(describe(read_verification(phase.folder_of(0) / stored::verification)));
}

void abandon_attempt(const Phase& phase, int id) {
  const PhaseHistory& history = phase.history();
  const auto found = history.attempts.find(id);
  if (found == history.attempts.end() || !awaits_measuring(history, found->second)) {
    throw InputError(fmt::format("--abandon: {} of {} is not waiting to be measured", attempt_words(id),
                                 phase.workspace.phase_name(phase.number)));
  }
  refuse_unmeasured(phase, found->second,
                    Verdict::fail("ABANDONED",
                                  "A person gave this kernel up, because measuring it kept failing, as when a kernel "
                                  "hangs the device. Look for endless loops, barriers that not all threads reach, and "
                                  "accesses out of bounds."));
  announce(phase, id);
}

void measure_round(const Phase& phase) {
  const PhaseHistory& history = phase.history();
  if (history.rounds.empty()) return;
  std::vector<Attempt> candidates;
  std::vector<Attempt> repeats;
  for (const int id : history.rounds.back().attempts) {
    const Attempt& attempt = history.attempts.at(id);
    if (attempt.score) continue;
    if (attempt.has_kernel()) {
      (original_of(history, attempt).id == id ? candidates : repeats).push_back(attempt);
    } else {
      refuse_unmeasured(phase, attempt, Verdict::fail("KERNEL_UNREADABLE", attempt.submission->refusal));
    }
  }
  measure_candidates(phase, candidates);
  settle_contest(phase);
  for (const Attempt& attempt : repeats) copy_verdict(phase, attempt);
  for (const int id : history.rounds.back().attempts) announce(phase, id);
}

}  // namespace opsmith
