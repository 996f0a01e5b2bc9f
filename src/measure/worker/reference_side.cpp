#include "measure/worker/reference_side.h"

#include "measure/session/freezer.h"
#include "measure/truth/oracle.h"
#include "util/base/clock.h"

namespace opsmith {
namespace {

class ReferenceSide : public Side {
 public:
  ReferenceSide(const Operator& op, const Reference& reference, Direction direction, const Venue& venue)
      : op_(op), reference_(reference), direction_(direction), venue_(venue) {}

  bool is_running() const override { return problem_.empty(); }
  bool is_far_off() const override { return false; }
  void start_spare(size_t /*arena*/) override {}
  void next_process(size_t /*arena*/) override {}
  void end_processes() override { oracle_.reset(); }
  WitnessEvidence witness() const override { return {.problem = problem_}; }
  double seconds_spent() const override { return seconds_spent_; }

  /// Starts the program, and has it take each case once.
  void get_ready_for_timing() override {
    programs_ = reference_.build(direction_, venue_.sandbox, static_cast<int>(venue_.cores.size()));
    oracle_.emplace(op_, *programs_);
    const PinnedScope pinned(venue_.cores);  // the program inherits them
    Lease lease(Lease::Use::work);
    for (const std::vector<size_t>& pool : venue_.plan.pools) time(pool.front(), &lease);
  }

  std::optional<double> run(size_t trial, bool /*against_front*/) override { return time(trial, nullptr); }

 private:
  std::optional<double> time(size_t index, Lease* lease) {
    if (!oracle_ || !is_running()) return std::nullopt;
    const Stopwatch watch;
    const Trial& trial = venue_.plan.trials[index];
    oracle_->arrange(trial, direction_);
    for (size_t tensor = 0; tensor < trial.tensors.tensors.size(); ++tensor) {
      if (trial.tensors.tensors[tensor].is_read()) oracle_->load(venue_.truths[index], tensor);
    }
    try {
      const double seconds_a_call = oracle_->time(direction_, lease);
      seconds_spent_ += watch.seconds();
      return seconds_a_call * static_cast<double>(trial.calls);
    } catch (const InputError& error) {
      problem_ = error.what();  // as when PyTorch lacks an operator in half precision
      return std::nullopt;
    }
  }

  const Operator& op_;
  const Reference& reference_;
  Direction direction_;
  Venue venue_;
  std::unique_ptr<OraclePrograms> programs_;
  std::optional<Oracle> oracle_;
  std::string problem_;
  double seconds_spent_ = 0;
};

}  // namespace

std::unique_ptr<Side> make_reference_side(const Operator& op, const Reference& reference, Direction direction,
                                          const Venue& venue) {
  return std::make_unique<ReferenceSide>(op, reference, direction, venue);
}

}  // namespace opsmith
