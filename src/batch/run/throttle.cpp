#include "batch/run/throttle.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "util/base/interrupt.h"
#include "util/base/log.h"
#include "util/data/json.h"

namespace opsmith::batch {
namespace {

/// Ctrl-C does not wake a condition variable, so a waiting turn looks for it this often.
constexpr double interrupt_poll_seconds = 0.5;
/// Once this many jobs have given up on an agent, the others do not try it.
constexpr size_t jobs_that_prove_an_outage = 3;

}  // namespace

class Throttle::Turn : public Pacer {
 public:
  Turn(Throttle& throttle, std::string job, int priority, const AgentChoice& agent)
      : priority(priority), backend(agent.backend), all_(throttle), job_(std::move(job)), agent_(dump_json(agent)) {
    const std::scoped_lock held(all_.mutex_);
    all_.turns_.insert(std::ranges::find_if(all_.turns_, [&](const Turn* other) { return other->priority < priority; }),
                       this);
  }
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;

  ~Turn() override {
    const std::scoped_lock held(all_.mutex_);
    std::erase(all_.turns_, this);
    all_.changed_.notify_all();
  }

  void wait_to_try() override {
    std::unique_lock held(all_.mutex_);
    waits = true;
    while (true) {
      require_hope();
      const double early = std::max(all_.next_start_, all_.held_until_[backend]) - all_.clock_.seconds();
      if (early <= 0 && all_.is_next(*this)) break;
      const double nap = early > 0 ? std::min(early, interrupt_poll_seconds) : interrupt_poll_seconds;
      all_.changed_.wait_for(held, std::chrono::duration<double>(nap));
    }
    waits = false;
    has_begun = true;
    if (const auto rate = all_.limits_.turns_per_minute) all_.next_start_ = all_.clock_.seconds() + 60 / *rate;
    all_.changed_.notify_all();
  }

  void note_usage(const Usage& so_far) override {
    const std::scoped_lock held(all_.mutex_);
    all_.spent_ += so_far.dollars - std::exchange(dollars, so_far.dollars);
    has_tokens_ = so_far.output_tokens > 0;
  }

  void note_unavailable(double seconds) override {
    const std::scoped_lock held(all_.mutex_);
    double& until = all_.held_until_[backend];
    const double now = all_.clock_.seconds();
    if (until <= now)
      log::warn("{} is unavailable, so every job leaves it alone for {:.0f} s", backend, std::ceil(seconds));
    until = std::max(until, now + seconds);
  }

  void note_given_up(const std::string& why) override {
    const std::scoped_lock held(all_.mutex_);
    all_.outages_[agent_].jobs.insert(job_);
    all_.outages_[agent_].why = why;
  }

  void note_finished() override {
    const std::scoped_lock held(all_.mutex_);
    all_.outages_.erase(agent_);
    all_.finished_dollars_ += dollars;
    ++all_.finished_turns_;
    if (all_.limits_.dollars && has_tokens_ && dollars == 0 && !std::exchange(all_.warned_of_no_cost_, true))
      log::warn("{} reports no cost, so the night's budget cannot hold; give it price_input and price_output", backend);
  }

  const int priority;
  const std::string backend;
  bool waits = false;
  bool has_begun = false;
  double dollars = 0;

 private:
  void require_hope() const {
    throw_if_interrupted();
    if (const std::string why = all_.why_spent_locked(); !why.empty()) throw SurroundingsError(why);
    const Outage& outage = all_.outages_[agent_];
    if (outage.jobs.size() >= jobs_that_prove_an_outage)
      throw SurroundingsError(
          fmt::format("not tried, after {} other jobs found that {}", outage.jobs.size(), outage.why));
  }

  Throttle& all_;
  std::string job_;
  std::string agent_;
  bool has_tokens_ = false;
};

std::unique_ptr<Pacer> Throttle::pacer(const std::string& job, int priority, const AgentChoice& agent) {
  return std::make_unique<Turn>(*this, job, priority, agent);
}

std::string Throttle::why_spent() const {
  const std::scoped_lock held(mutex_);
  return why_spent_locked();
}

size_t Throttle::queue_length() const {
  const std::scoped_lock held(mutex_);
  return std::ranges::count(turns_, true, &Turn::waits);
}

std::string Throttle::why_spent_locked() const {
  constexpr double rounding = 1e-9;
  return limits_.dollars && spent_ + rounding >= *limits_.dollars ? "the night's budget in dollars is spent" : "";
}

bool Throttle::has_dollars_for_another() const {
  if (!limits_.dollars) return true;
  const double usual = finished_turns_ > 0 ? finished_dollars_ / finished_turns_ : limits_.dollars_a_turn;
  double promised = spent_;
  for (const Turn* turn : turns_) promised += turn->has_begun ? std::max(usual - turn->dollars, 0.0) : 0;
  return promised < *limits_.dollars;
}

bool Throttle::is_next(const Turn& turn) {
  const bool has_dollars = has_dollars_for_another();
  const auto next = std::ranges::find_if(turns_, [&](const Turn* other) {
    return other->waits && (other->has_begun || has_dollars) && held_until_[other->backend] <= clock_.seconds();
  });
  return next != turns_.end() && *next == &turn;
}

}  // namespace opsmith::batch
