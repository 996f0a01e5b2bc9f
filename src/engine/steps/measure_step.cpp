#include <fmt/core.h>

#include <algorithm>

#include "engine/steps/lessons.h"
#include "engine/steps/phase.h"
#include "engine/steps/search.h"
#include "engine/workspace/pins.h"
#include "engine/workspace/summary.h"
#include "util/base/hash.h"
#include "util/base/parallel.h"
#include "util/data/json.h"
#include "util/fs/durable.h"

namespace opsmith {
namespace {

/// Measures and judges candidates against the best kernel. It reads the history only when it is made, so
/// several threads may use it.
class Examiner {
 public:
  explicit Examiner(const Phase& phase) : phase_(phase), request_(phase.request(Depth::full)) {
    require_pinned_plugins(phase.workspace.job);
    if (const Attempt* best = phase.history().best_attempt()) {
      best_ = best->score;
      rival_ = phase.kernel_of(best->id);
    }
  }

  /// Stores the evidence and the verdict in the attempt's folder.
  Score examine(int attempt, const FileTree& kernel, Depth depth) const {
    Request request = request_;
    request.kernel = kernel;
    request.depth = depth;
    if (depth == Depth::full) request.rival = rival_;
    const Evidence evidence = phase_.measure(request);
    const Verification verification = phase_.gates.judge(phase_.op, kernel, evidence);

    const fs::path folder = phase_.folder_of(attempt);
    Json record = evidence;
    record["lessons_shown"] = lessons_shown(phase_, attempt);
    const std::string evidence_text = dump_json(record, 1) + "\n";
    save_file(folder / stored::build_log, evidence.build ? evidence.build->log : "");
    save_file(folder / stored::evidence, evidence_text);
    write_json(folder / stored::verification, verification);

    Score score = score_of(verification);
    score.wins = best_ ? beats(verification, *best_) : verification.correct();
    score.revealed_cases = request.revealed_cases + (verification.reveals_held_back ? 1 : 0);
    score.evidence_sha256 = sha256(evidence_text);
    return score;
  }

 private:
  const Phase& phase_;
  Request request_;
  std::optional<Score> best_;
  std::optional<FileTree> rival_;
};

void record_score(const Phase& phase, const Attempt& attempt, const Score& score) {
  const auto status = Json(score.status).get<std::string>();
  phase.record({.event = Event::Kind::measured,
                .why = score.same_as ? fmt::format("the same kernel as attempt {}", *score.same_as)
                                     : std::string(trim(status + " " + join(score.reasons, " "))),
                .attempt = attempt.id,
                .parent = attempt.parent,
                .score = score});
}

void announce(const Phase& phase, int id) {
  write_meta(phase, id);
  phase.say(fmt::format("{}: {}", id == 0 ? "the starting kernel" : fmt::format("attempt {}", id),
                        outcome_words(phase.history(), phase.history().attempts.at(id))));
}

void refuse_unread(const Phase& phase, const Attempt& attempt) {
  Verification verification{
      .op = phase.op.name, .mode = phase.mode.name, .target = phase.workspace.job.target, .final = true};
  verification.gates["delivery"] = Verdict::fail("KERNEL_UNREADABLE", attempt.submission->refusal);
  write_json(phase.folder_of(attempt.id) / stored::verification, verification);
  record_score(phase, attempt, score_of(verification));
}

/// The first attempt with the same kernel, which may be this one.
const Attempt& original_of(const PhaseHistory& history, const Attempt& attempt) {
  for (const auto& [id, other] : history.attempts) {
    const bool will_be_judged = other.score || std::ranges::count(history.rounds.back().attempts, id) > 0;
    if (other.has_kernel() && will_be_judged && other.submission->source_sha256 == attempt.submission->source_sha256)
      return other;
  }
  return history.attempts.at(attempt.id);
}

void copy_verdict(const Phase& phase, const Attempt& attempt) {
  const Attempt& original = original_of(phase.history(), attempt);
  for (const char* name : {stored::build_log, stored::evidence, stored::verification})
    save_file(phase.folder_of(attempt.id) / name, read_file(phase.folder_of(original.id) / name));
  Score score = *original.score;
  score.same_as = original.id;
  score.wins = false;
  record_score(phase, attempt, score);
}

/// Among several, a candidate that fails the quick verdict never takes the lane for a full one.
void measure_candidates(const Phase& phase, const std::vector<Attempt>& candidates) {
  if (candidates.empty()) return;
  const Examiner examiner(phase);
  const bool screen = phase.history().rounds.back().attempts.size() > 1;
  std::vector<FileTree> kernels;
  kernels.reserve(candidates.size());
  for (const Attempt& attempt : candidates) kernels.push_back(phase.kernel_of(attempt.id));
  parallel_for(candidates.size(), usable_cores().size(), [&](size_t index) {
    const int id = candidates[index].id;
    phase.say(fmt::format("measuring attempt {}", id));
    Score score = examiner.examine(id, kernels[index], screen ? Depth::quick : Depth::full);
    if (screen && score.correct()) score = examiner.examine(id, kernels[index], Depth::full);
    record_score(phase, candidates[index], score);
  });
}

void promote(const Phase& phase, const Attempt& attempt) {
  phase.record({.event = Event::Kind::promoted,
                .why = phase.history().best ? "it beat the best twice" : "the first correct kernel",
                .attempt = attempt.id,
                .parent = attempt.parent});
}

/// The luckiest of several timings wins too often, so a winner must win again in a fresh measurement.
void settle_contest(const Phase& phase) {
  while (const Attempt* contender = next_contender(phase.history())) {
    if (!phase.history().best || contender->score->rechecked) return promote(phase, *contender);
    phase.say(fmt::format("attempt {} leads; measuring it afresh", contender->id));
    const fs::path folder = phase.folder_of(contender->id);
    if (!fs::exists(folder / stored::first_evidence))
      save_file(folder / stored::first_evidence, read_file(folder / stored::evidence));
    Score score = Examiner(phase).examine(contender->id, phase.kernel_of(contender->id), Depth::full);
    score.rechecked = true;
    record_score(phase, *contender, score);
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
  if (!start.score) record_score(phase, start, Examiner(phase).examine(0, phase.kernel_of(0), Depth::full));
  if (start.correct() && !history.best) promote(phase, start);
  announce(phase, 0);
  if (!start.correct()) phase.say(describe(read_verification(phase.folder_of(0) / stored::verification)));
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
      refuse_unread(phase, attempt);
    }
  }
  measure_candidates(phase, candidates);
  settle_contest(phase);
  for (const Attempt& attempt : repeats) copy_verdict(phase, attempt);
  for (const int id : history.rounds.back().attempts) announce(phase, id);
}

}  // namespace opsmith
