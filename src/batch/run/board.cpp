#include "batch/run/board.h"

#include <algorithm>

namespace opsmith::batch {
namespace {

/// A job that has overrun the usual time is still taken to need this share of it.
constexpr double least_share_left = 0.1;

}  // namespace

void Board::Mean::add(double value) {
  sum += value;
  ++count;
}

std::optional<double> Board::Mean::value() const { return count > 0 ? std::optional(sum / count) : std::nullopt; }

Board::Board(const std::vector<Decision>& plan, const Night& night, int jobs) : jobs_(jobs) {
  for (const Decision& decision : plan)
    places_.push_back({decision.row, decision.uses_agents(), decision.step == Step::keep});
  for (const auto& [name, row] : night.before) {
    if (row.seconds > 0) earlier_runs_.add(row.seconds);
  }
}

void Board::post(size_t index, const OpRow& row) {
  const std::scoped_lock held(mutex_);
  Place& place = places_[index];
  place.row = row;
  place.posted = {};
  place.is_done = row.status != Standing::running;
  if (!place.is_done && !place.at_work) place.at_work.emplace();
  if (place.at_work && row.is_judged() && row.status != Standing::error)
    (place.uses_agents ? runs_ : checks_).add(place.at_work->seconds());
}

std::vector<OpRow> Board::rows() const {
  const std::scoped_lock held(mutex_);
  std::vector<OpRow> rows;
  rows.reserve(places_.size());
  for (const Place& place : places_) {
    OpRow& row = rows.emplace_back(place.row);
    if (row.status == Standing::running && place.uses_agents) row.seconds += place.posted.seconds();
  }
  return rows;
}

std::optional<double> Board::seconds_left() const {
  const std::scoped_lock held(mutex_);
  const auto a_run = runs_.count > 0 ? runs_.value() : earlier_runs_.value();
  double sum = 0;
  double longest = 0;
  for (const Place& place : places_) {
    if (place.is_done) continue;
    const auto usual = place.uses_agents ? a_run : checks_.value();
    if (!usual && place.uses_agents) return std::nullopt;
    if (!usual) continue;  // no re-verification has been timed yet, and beside a run one is too short to matter
    const double worked = place.at_work ? place.at_work->seconds() : 0;
    const double left = std::max(*usual - worked, *usual * least_share_left);
    sum += left;
    longest = std::max(longest, left);
  }
  return sum > 0 ? std::optional(std::max(sum / jobs_, longest)) : std::nullopt;
}

}  // namespace opsmith::batch
