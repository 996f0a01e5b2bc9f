#include "engine/steps/search.h"

#include <algorithm>
#include <limits>
#include <ranges>
#include <tuple>

#include "evidence/statistics.h"

namespace opsmith {
namespace {

/// Whether the kernel takes less time than its rival over all cases together. A case on which it seems slower counts
/// only by the part that lies outside that case's noise.
bool saves_time(const PerformanceReport& performance) {
  double saved = 0;
  for (const PerformanceCase& timed : performance.cases) {
    if (!timed.rival_us) continue;
    saved += std::max(0.0, *timed.rival_us - timed.us) - std::max(0.0, timed.us_low - *timed.rival_us);
  }
  return saved > 0;
}

double time_of(const Attempt& attempt) { return attempt.score->us.value_or(std::numeric_limits<double>::max()); }

bool is_new_and_correct(const Attempt& attempt) { return attempt.correct() && !attempt.is_repeat(); }

/// The latest round that made attempts, before the open one.
const Round* previous_round(const PhaseHistory& phase) {
  for (const Round& round : std::views::reverse(phase.rounds)) {
    if (!round.open && !round.attempts.empty()) return &round;
  }
  return nullptr;
}

std::optional<int> last_kernel(const PhaseHistory& phase) {
  const Round* round = previous_round(phase);
  if (round == nullptr) return phase.attempts.contains(0) ? std::optional(0) : std::nullopt;
  const Attempt& leader = *phase.leader(*round);
  return leader.has_kernel() ? leader.id : leader.parent;
}

/// The best, then the fastest of the other verified attempts. Its own ancestors are left out, since
/// starting from one would only repeat the way to the best.
std::vector<int> beam_of(const PhaseHistory& phase, int keep) {
  std::vector<int> ancestors;
  for (auto id = phase.best; id; id = phase.attempts.at(*id).parent) ancestors.push_back(*id);
  std::vector<int> beam;
  for (const auto& [id, attempt] : phase.attempts) {
    if (is_new_and_correct(attempt) && !std::ranges::contains(ancestors, id)) beam.push_back(id);
  }
  std::ranges::stable_sort(beam, {}, [&](int id) { return time_of(phase.attempts.at(id)); });
  beam.insert(beam.begin(), *phase.best);
  beam.resize(std::min(beam.size(), static_cast<size_t>(keep)));
  return beam;
}

}  // namespace

bool beats(const Verification& candidate, const Score& best) {
  if (!candidate.correct() || !candidate.final) return false;
  const std::optional<Speedup>& versus = candidate.performance.versus_rival;
  const Speedup::Call call = versus ? versus->call : Speedup::Call::same;
  // Meeting min_ratio where the best misses it is a gain in itself, unless the two in turns show otherwise.
  if (candidate.status != best.status) return candidate.status == Status::pass && call != Speedup::Call::slower;
  return call == Speedup::Call::faster && saves_time(candidate.performance);
}

bool is_unsure_gain(const Verification& candidate, const Score& best) {
  const std::optional<Speedup>& versus = candidate.performance.versus_rival;
  if (!candidate.correct() || !candidate.final || !versus || beats(candidate, best)) return false;
  return versus->call == Speedup::Call::same && versus->ratio > 1 + smallest_called_gain;
}

std::vector<std::optional<int>> choose_parents(const PhaseHistory& phase, const Spawn& spawn, int width) {
  std::vector<std::optional<int>> parents;
  if (spawn.from == Parentage::each) {
    const Round* round = previous_round(phase);
    for (const int id : round != nullptr ? round->attempts : std::vector<int>{}) {
      if (is_new_and_correct(phase.attempts.at(id))) parents.emplace_back(id);
    }
  } else if (spawn.from == Parentage::best && phase.best) {
    const std::vector<int> beam = beam_of(phase, std::min(spawn.keep, width));
    for (int slot = 0; slot < width; ++slot) parents.emplace_back(beam[slot * beam.size() / width]);
  } else {
    parents.assign(width, last_kernel(phase));
  }
  return parents;
}

const Attempt* next_contender(const PhaseHistory& phase) {
  const Attempt* strongest = nullptr;
  const auto claim = [](const Attempt& attempt) {
    const Score& score = *attempt.score;
    return std::tuple(score.rechecked, score.status == Status::pass, score.gain.value_or(0), -time_of(attempt));
  };
  for (const int id : phase.rounds.back().attempts) {
    const Attempt& attempt = phase.attempts.at(id);
    if (attempt.promoted) return nullptr;
    if (is_new_and_correct(attempt) && attempt.score->wins &&
        (strongest == nullptr || claim(attempt) > claim(*strongest)))
      strongest = &attempt;
  }
  return strongest;
}

const Attempt* next_to_retake(const PhaseHistory& phase) {
  const Attempt* contender = next_contender(phase);
  double gain_to_pass = contender != nullptr ? contender->score->gain.value_or(0) : 0;
  const Attempt* most_promising = nullptr;
  for (const int id : phase.rounds.back().attempts) {
    const Attempt& attempt = phase.attempts.at(id);
    if (attempt.promoted) return nullptr;
    if (!is_new_and_correct(attempt)) continue;
    const Score& score = *attempt.score;
    const bool has_retake_left = score.unsure.value_or(false) && score.retakes.value_or(0) < max_retakes;
    if (!has_retake_left || score.gain.value_or(0) <= gain_to_pass) continue;
    most_promising = &attempt;
    gain_to_pass = *score.gain;
  }
  return most_promising;
}

}  // namespace opsmith
