#include "measure/worker/reference_side.h"

#include <algorithm>

#include "measure/session/freezer.h"
#include "measure/truth/inductor_cache.h"
#include "measure/truth/oracle.h"
#include "measure/truth/python_helper.h"
#include "plugin/device.h"
#include "util/base/clock.h"
#include "util/base/interrupt.h"
#include "util/data/enum_name.h"

namespace opsmith {
namespace {

/// What the two ways to run a reference share: a program that times itself on the trials that it is given.
class SelfTimedSide : public Side {
 public:
  SelfTimedSide(const Request& request, const Target& target, const Reference& reference, const Venue& venue)
      : op_(request.op), reference_(reference), direction_(request.direction), venue_(venue) {
    if (!target.device || target.device->torch.empty()) return;
    rights_ = {.device = target.device->torch, .access = device_access(target)};
    leased_ = {true, request.device};
  }

  bool is_far_off() const override { return false; }
  void start_spare(size_t /*arena*/) override {}
  void next_process(size_t /*arena*/) override {}
  void end_processes() override { oracle_.reset(); }
  WitnessEvidence witness() const override { return {.problem = problem_}; }
  double seconds_spent() const override { return seconds_spent_; }

  std::optional<TrialTime> run(size_t trial, bool /*against_front*/) override {
    const std::optional<double> seconds = time(trial, nullptr);
    return seconds ? std::optional(TrialTime{*seconds}) : std::nullopt;
  }

 protected:
  /// Starts the program, and has it take each case once. With `inductor_cache`, that is under torch.compile.
  void start(const fs::path& inductor_cache = {}) {
    rights_.inductor_cache = inductor_cache;
    programs_ = make_timing_oracle(op_, venue_.sandbox, threads(), rights_);
    oracle_.emplace(op_, *programs_);
    const PinnedScope pinned(venue_.cores);  // the program inherits them
    Lease lease(Lease::Use::work, leased_);
    for (const std::vector<size_t>& pool : venue_.plan.pools) time(pool.front(), &lease);
  }

  /// As `run`. `lease` is null inside a timing.
  virtual std::optional<double> time(size_t index, Lease* lease) = 0;

  /// The seconds of all the trial's calls, or nothing if the program is not there. It throws what the program reports.
  std::optional<double> ask_program(size_t index, Lease* lease) {
    if (!oracle_) return std::nullopt;
    const Stopwatch watch;
    const Trial& trial = venue_.plan.trials[index];
    oracle_->arrange(trial, direction_);
    for (size_t tensor = 0; tensor < trial.tensors.tensors.size(); ++tensor) {
      if (trial.tensors.tensors[tensor].is_read()) oracle_->load(venue_.truths[index], tensor);
    }
    const double seconds_a_call = oracle_->time(direction_, lease);
    seconds_spent_ += watch.seconds();
    return seconds_a_call * static_cast<double>(trial.calls);
  }

  void note_problem(const std::string& problem) {
    if (problem_.empty()) problem_ = problem;
  }

  const Operator& op() const { return op_; }
  const Reference& reference() const { return reference_; }
  Direction direction() const { return direction_; }
  const Venue& venue() const { return venue_; }
  const std::string& device() const { return rights_.device; }
  int threads() const { return static_cast<int>(venue_.cores.size()); }

 private:
  const Operator& op_;
  const Reference& reference_;
  Direction direction_;
  Venue venue_;
  HelperRights rights_;
  LeasedDevice leased_;
  std::unique_ptr<OraclePrograms> programs_;
  std::optional<Oracle> oracle_;
  std::string problem_;
  double seconds_spent_ = 0;
};

class ReferenceSide : public SelfTimedSide {
 public:
  using SelfTimedSide::SelfTimedSide;

  bool is_running() const override { return witness().problem.empty(); }
  void get_ready_for_timing() override { start(); }

 private:
  std::optional<double> time(size_t index, Lease* lease) override {
    try {
      return is_running() ? ask_program(index, lease) : std::nullopt;
    } catch (const InputError& error) {
      note_problem(error.what());  // as when PyTorch lacks an operator in half precision
      return std::nullopt;
    }
  }
};

class CompiledSide : public SelfTimedSide {
 public:
  using SelfTimedSide::SelfTimedSide;
  ~CompiledSide() override { SelfTimedSide::end_processes(); }  // before the cache's folder goes

  /// A case that fails leaves the others to be timed.
  bool is_running() const override { return true; }

  void get_ready_for_timing() override {
    if (!is_torch_compile_wanted()) return note_problem("OPSMITH_TORCH_COMPILE is 0");
    const Dtype dtype = venue().plan.trials.front().id.dtype;
    cache_.emplace(reference(), Strings{op().meaning, Json(op().cases).dump(), enum_name(direction()),
                                        traits(dtype).name, std::to_string(threads()), device()});
    start(cache_->folder());
    cache_->keep();
  }

 private:
  std::optional<double> time(size_t index, Lease* lease) override {
    const Sizes& dims = venue().plan.trials[index].id.dims;
    if (std::ranges::contains(failed_cases_, dims)) return std::nullopt;
    try {
      return ask_program(index, lease);
    } catch (const InputError& error) {
      note_problem(error.what());
      failed_cases_.push_back(dims);
    } catch (const SurroundingsError& error) {
      throw_if_interrupted();
      note_problem(error.what());  // it crashed or hung
      end_processes();
    }
    return std::nullopt;
  }

  std::optional<InductorCache> cache_;
  std::vector<Sizes> failed_cases_;
};

}  // namespace

std::unique_ptr<Side> make_reference_side(const Request& request, const Target& target, const Reference& reference,
                                          const Venue& venue) {
  return std::make_unique<ReferenceSide>(request, target, reference, venue);
}

std::unique_ptr<Side> make_compiled_side(const Request& request, const Target& target, const Reference& reference,
                                         const Venue& venue) {
  return std::make_unique<CompiledSide>(request, target, reference, venue);
}

}  // namespace opsmith
