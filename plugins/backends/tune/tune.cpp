#include <algorithm>
#include <cmath>
#include <fstream>
#include <mutex>

#include "agent/turn/handoff.h"
#include "marks.h"
#include "plugin/plugin.h"
#include "search.h"
#include "util/base/clock.h"
#include "util/base/log.h"
#include "util/data/json.h"

namespace opsmith::tune {
namespace {

/// Shares of the turn's time. What exploring leaves is for the play-off, and the rest for a last slow check.
constexpr double share_for_exploring = 0.7;
constexpr double share_for_all_trials = 0.9;
/// A variant that takes more than this times the best one's time is out of the play-off: noise is smaller.
constexpr double slowest_leader = 1.25;

std::optional<int64_t> integer_option(const BackendOptions& options, const std::string& name) {
  const auto found = options.find(name);
  return found == options.end() ? std::nullopt : parse_integer(found->second);
}

/// A quick verdict has few samples, and a busy machine only ever adds to them. So variants are ranked by the
/// low end of each case's interval, which other processes move least.
std::optional<double> undisturbed_time(const PerformanceReport& performance) {
  if (!performance.us) return std::nullopt;
  double us = *performance.us;
  for (const PerformanceCase& timed : performance.cases)
    us *= std::pow(timed.us_low / timed.us, 1 / static_cast<double>(performance.cases.size()));
  return us;
}

/// A Python kernel may leave choices to its language's own tuner. Only a build can tell how many there are.
FileTree with_open_choices_marked(const Turn& turn) {
  FileTree kernel = turn.start;
  if (std::ranges::none_of(keys_of(kernel), is_python)) return kernel;
  for (const OpenChoice& choice : turn.check(kernel).open_choices.value_or(std::vector<OpenChoice>{}))
    kernel.at(choice.file) += "\n" + choice.mark + "\n";
  return kernel;
}

/// What earlier turns learned of one kernel's variants.
struct History {
  MarkedKernel kernel;
  Search search;
  /// Handed to the engine already. If the next turn does not start from one, the full verdict turned it down.
  std::set<Point> offered;
};

/// A search goes on through the turns of one phase of one run, for as long as only the marked values change.
struct HistoryKey {
  std::string phase;
  std::string kernel_family;
  auto operator<=>(const HistoryKey&) const = default;
};

/// One turn: explore, then let the leaders play off.
class Tuning {
 public:
  Tuning(const Turn& turn, History& history, Point start)
      : turn_(turn),
        kernel_(history.kernel),
        search_(history.search),
        offered_(history.offered),
        start_(std::move(start)) {}

  /// A variant that beats the start, if there is one.
  std::optional<Point> run() {
    const size_t known = search_.tried();
    explore();
    Point winner = search_.tried() > known ? play_off() : leaders(1).front();
    // Below this, a difference is noise.
    constexpr double least_gain = 1.01;
    if (!(search_.time_of(winner) * least_gain < search_.time_of(start_))) return std::nullopt;
    offered_.insert(winner);
    return winner;
  }

 private:
  /// Checks are all that this backend does, so their time counts, and it ends before the engine would refuse one.
  bool has_time(double share) const {
    return clock_.seconds() < share * std::min(turn_.limits.wall, turn_.limits.checks);
  }

  void explore() {
    const auto usual = static_cast<int64_t>(std::clamp(search_.combinations() / 4, 16.0, 40.0));
    int64_t trials = integer_option(turn_.options, "trials").value_or(usual);
    if (!search_.knows(start_)) {
      measure(start_);
      --trials;
    }
    for (; trials > 0 && has_time(share_for_exploring); --trials) {
      const auto point = search_.propose();
      if (!point) return;
      measure(*point);
    }
  }

  /// The fastest that may still be offered, and none that is far behind. Never empty.
  std::vector<Point> leaders(size_t count) const {
    std::vector<Point> best = search_.ranking();
    std::erase_if(best, [&](const Point& point) { return point != start_ && offered_.contains(point); });
    if (best.empty()) return {start_};
    const double limit = slowest_leader * search_.time_of(best.front());
    std::erase_if(best, [&](const Point& point) { return search_.time_of(point) > limit; });
    best.resize(std::min(count, best.size()));
    return best;
  }

  /// The fastest of many noisy times is partly luck, so the leaders are timed again, in turns.
  Point play_off() {
    std::set<Point> confirmed;
    for (const size_t count : {4, 3, 2}) {
      const std::vector<Point> round = leaders(count);
      if (round.size() == 1 && confirmed.contains(round.front())) break;
      for (const Point& point : round) {
        if (has_time(share_for_all_trials) && std::isfinite(search_.time_of(point))) measure(point);
        confirmed.insert(point);
      }
    }
    return leaders(1).front();
  }

  void measure(const Point& point) {
    const Verification verdict = turn_.check(kernel_.variant(point));
    const auto us = verdict.correct() ? undisturbed_time(verdict.performance) : std::nullopt;
    const auto before = search_.ranking();
    const double best_before = before.empty() ? INFINITY : search_.time_of(before.front());
    const bool leads = us && !search_.knows(point) && *us < best_before;
    search_.record(point, us);

    Strings reasons;
    for (const auto& [gate, answer] : verdict.gates) {
      if (answer.refuses()) reasons.push_back(answer.reason);
    }
    const Json line{{"choices", kernel_.describe(point)},
                    {"us", us ? Json(*verdict.performance.us) : Json()},
                    {"us_low", us ? Json(*us) : Json()},
                    {"refused", reasons}};
    std::ofstream(turn_.stream, std::ios::app) << dump_json(line) << '\n';
    log::write(leads ? log::Level::info : log::Level::debug,
               fmt::format("tune: trial {}, {}: {}", search_.tried(), printable(kernel_.describe(point)),
                           us ? format_microseconds(*verdict.performance.us) : "refused"));
  }

  const Turn& turn_;
  const MarkedKernel& kernel_;
  Search& search_;
  std::set<Point>& offered_;
  Point start_;
  Stopwatch clock_;
};

class TuneBackend : public Backend {
 public:
  void require_ready(const BackendOptions& options) const override {
    if (integer_option(options, "trials").value_or(2) < 2) throw InputError("tune needs -B trials=2 or more");
  }

  Envelope run(const Turn& turn) const override {
    const MarkedKernel kernel(with_open_choices_marked(turn));
    for (const std::string& fault : kernel.faults()) log::warn("{}", printable(fault));
    if (kernel.marks().empty()) {
      return {Envelope::Outcome::exhausted,
              "the kernel marks nothing to tune; a mark reads `constexpr int tile = 8;  // tune: 4 8 16`"};
    }
    const HistoryKey key{turn.phase_key, kernel.family()};
    History history = take_history(key, turn, kernel);
    const auto winner = Tuning(turn, history, *history.kernel.locate(kernel)).run();
    Envelope envelope = conclude(turn, history, winner);
    const std::lock_guard lock(mutex_);
    histories_.insert_or_assign(key, std::move(history));
    return envelope;
  }

 private:
  History take_history(const HistoryKey& key, const Turn& turn, const MarkedKernel& kernel) const {
    const std::lock_guard lock(mutex_);
    if (auto kept = histories_.extract(key); kept && kept.mapped().kernel.locate(kernel))
      return std::move(kept.mapped());
    std::vector<size_t> sizes;
    for (const Mark& mark : kernel.marks()) sizes.push_back(mark.choices.size());
    // After a resume the history is gone, and the attempt's number leads the search elsewhere.
    const int64_t seed = integer_option(turn.options, "seed").value_or(1);
    return {kernel, Search(sizes, static_cast<uint64_t>(seed) * 1000 + turn.attempt)};
  }

  static Envelope conclude(const Turn& turn, const History& history, const std::optional<Point>& winner) {
    const auto& [kernel, search, offered] = history;
    const std::string effort = fmt::format("{} of {:.6g} combinations", search.tried(), search.combinations());
    if (!winner) {
      const char* outcome = search.ranking().empty() ? "correct" : "left that beats the kernel as it is";
      return {Envelope::Outcome::exhausted, fmt::format("after {}, none is {}", effort, outcome)};
    }
    const std::string summary = fmt::format("{} measured best among {}", kernel.describe(*winner), effort);
    write_tree(turn.scratch / "kernel", kernel.variant(*winner));
    write_json(turn.scratch / Handoff::file_name, {{"status", "done"}, {"summary", summary}});
    return {Envelope::Outcome::finished, summary};
  }

  mutable std::mutex mutex_;
  mutable std::map<HistoryKey, History> histories_;
};

}  // namespace
}  // namespace opsmith::tune

extern "C" void opsmith_plugin_v1(const opsmith::Plugin& /*plugin*/, opsmith::Contributions& out) {
  out.backend = std::make_unique<opsmith::tune::TuneBackend>();
}
