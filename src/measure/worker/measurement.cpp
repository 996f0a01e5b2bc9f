#include "measure/worker/measurement.h"

#include <algorithm>
#include <deque>
#include <future>

#include "measure/session/freezer.h"
#include "measure/toolchain/card.h"
#include "measure/truth/fitness.h"
#include "measure/truth/truth_store.h"
#include "measure/worker/calibration.h"
#include "measure/worker/lineup.h"
#include "measure/worker/vendor_overlap.h"
#include "mfu/ceiling.h"
#include "plugin/device.h"
#include "util/base/clock.h"
#include "util/base/hash.h"
#include "util/base/log.h"
#include "util/base/parallel.h"
#include "util/data/json.h"
#include "util/fs/paths.h"

namespace opsmith {
namespace {

/// A baseline that costs a verdict more than this is not run again by quick ones.
constexpr double costly_baseline_seconds = 0.1;

FileTree judged_files(const Request& request) {
  return request.task == Task::measure_source ? request.op.source_files() : request.kernel;
}

class Measurement {
 public:
  explicit Measurement(const Request& request)
      : request_(request),
        op_(request.op),
        cores_(first_cores(request.threads > 0 ? request.threads : op_.threads)),
        reference_(make_reference(op_)),
        builder_(suited_to(load_target_here(request.target, request.hw, request.sandbox), judged_files(request)), op_,
                 request.sandbox),
        target_(builder_.target()),
        baseline_(request, *reference_, builder_),
        device_{target_.device || baseline_.builder().target().device, request.device} {
    mfu::require_known_class(op_);
    evidence_ = {.direction = request.direction,
                 .target = request.target,
                 .depth = request.depth,
                 .threads = static_cast<int>(cores_.size()),
                 .provenance = Provenance{.source_sha256 = tree_sha256(request.kernel),
                                          .op_sha256 = op_.sha256,
                                          .toolchain = builder_.toolchain().description(),
                                          .sandbox = Json(request.sandbox)},
                 .baseline_kind = baseline_.kind()};
    if (target_.device && target_.device->card) {
      evidence_.provenance.device_flags = target_.device->card->flags;
      evidence_.provenance.device_cores = target_.device->card->cores;
    }
    if (!named_profile().empty())
      evidence_.hardware = request.profile ? *request.profile : mfu::load_profile(named_profile());
  }

  Evidence take() {
    if (request_.task == Task::calibrate) {
      calibrate(true);
      return evidence_;
    }
    plan();
    if (request_.task == Task::measure && truth_store_->lacks_much()) {
      if (std::optional<Evidence> failure = early_failure()) return *failure;
    }
    line_up();
    prepare();
    test_operator();
    check();
    if (is_running() || request_.task == Task::prepare) calibrate(false);
    if (is_running()) time();
    record();
    return evidence_;
  }

 private:
  void plan() {
    const PlanOrder order{
        request_.direction,      request_.depth,  request_.seed.empty() ? cache_secret() : request_.seed,
        request_.revealed_cases, !target_.device, !target_.emulated};
    for (const Dtype dtype : op_.dtypes) {
      plans_.push_back(plan_trials(op_, order, dtype));
      for (const Trial& trial : plans_.back().trials) require_room(op_, trial, request_.direction);
    }
    truth_store_.emplace(request_, *reference_, plans_);
  }

  void line_up() {
    // A source is run afresh for every verdict, as the gates demand.
    const bool may_recall = request_.depth == Depth::quick && baseline_.kind() != BaselineKind::source;
    if (may_recall) recalled_ = baseline_.recall(cores_);
    for (const TrialPlan& plan : plans_)
      lineups_.emplace_back(request_, builder_, recalled_ ? nullptr : &baseline_, plan);
  }

  /// Most wrong kernels are wrong at small sizes too. So where the truth of the large ones would take long, the kernel
  /// first takes the light trials alone. Their truth and its build are cached for the whole measurement.
  std::optional<Evidence> early_failure() const {
    Request alone = request_;
    alone.rival.reset();
    Measurement light(alone);
    for (const TrialPlan& plan : plans_) {
      light.plans_.push_back(light_part(plan));
      light.lineups_.emplace_back(alone, light.builder_, nullptr, plan);
    }
    light.truth_store_.emplace(alone, *reference_, light.plans_);
    light.prepare();
    light.check();
    if (light.is_running() && !light.is_far_off()) return std::nullopt;
    light.record();
    light.evidence_.planned_trials = 0;
    for (const TrialPlan& plan : plans_) light.evidence_.planned_trials += static_cast<int>(plan.trials.size());
    return light.evidence_;
  }

  /// Loads the truth and starts the sandboxes while the compilers work. It holds no device, and gives way to timings.
  void prepare() {
    std::vector<KernelProgram*> programs;
    for (const Lineup& lineup : lineups_) programs.append_range(lineup.programs());
    auto building = std::async(std::launch::async, [&] {
      const Stopwatch watch;
      parallel_for(programs.size(), usable_cores().size(), [&](size_t i) { programs[i]->build(); });
      return watch.seconds();
    });

    const Stopwatch watch;
    truths_ = truth_store_->take();
    evidence_.seconds.truth = watch.seconds();
    for (KernelProgram* program : programs) program->prepare_runner();
    start_processes();
    if (request_.task == Task::measure)
      evidence_.vendor_overlap = measure_vendor_overlap(builder_, op_, request_.kernel);
    evidence_.seconds.building = building.get();
  }

  void test_operator() {
    std::vector<TrivialKernelEvidence>& tried = evidence_.trivial_kernels.emplace();
    const Lease lease(Lease::Use::work);
    for (const std::vector<Truth>& truths : truths_) {
      require_true_derivative(op_, truths);
      std::ranges::move(try_trivial_kernels(op_.signature(request_.direction), request_.direction, truths),
                        std::back_inserter(tried));
    }
  }

  void start_processes() {
    Lease lease(Lease::Use::work);
    for (; arenas_.size() < lineups_.front().arenas_needed(); lease.give_way()) arenas_.emplace_back(plans_);
    for (size_t i = 0; i < lineups_.size(); ++i)
      lineups_[i].start(*reference_, {plans_[i], truths_[i], arenas_, cores_, crew_, request_.sandbox});
  }

  /// Calls the kernel on the edge, hostile and held-back trials. It shares the device with other jobs' checks.
  void check() {
    if (request_.task == Task::prepare) open_device();
    for (Lineup& lineup : lineups_) {
      if (is_running()) lineup.check(device_);
    }
  }

  /// A missing device must show before an agent is paid, and the baseline may not use it.
  void open_device() {
    KernelProgram empty(builder_, {});
    empty.prepare_runner();
    const SessionSetup setup = empty.setup(cores_, request_.sandbox);
    const Lease lease(Lease::Use::work, device_);
    start_session(setup, arenas_.front())->open();
  }

  /// Calls all sides in turns on the listed cases. It has the device alone.
  void time() {
    for (const Lineup& lineup : lineups_) lineup.get_ready_for_timing();
    const Lease lease(target_.emulated ? Lease::Use::work : Lease::Use::timing, device_, "timing " + op_.name);
    for (Lineup& lineup : lineups_) {
      // Sharing the first core with the runner makes the handshake a plain switch between two threads.
      const PinnedScope pinned({cores_.front()});
      if (is_running()) std::ranges::move(lineup.time(), std::back_inserter(evidence_.timings));
    }
    if (!is_running() || target_.emulated) evidence_.timings.clear();
    const bool is_final = request_.task == Task::measure && request_.depth == Depth::full;
    const bool has_profiler =
        target_.device && target_.device->profiler && find_program(target_.device->profiler->command().front());
    if (is_final && has_profiler && !evidence_.timings.empty() && !is_far_off()) profile();
  }

  void profile() {
    auto timing = evidence_.timings.begin();
    for (const Lineup& lineup : lineups_) {
      for (std::optional<Counters>& counters : lineup.profile()) (timing++)->counters = std::move(counters);
    }
  }

  void record() {
    Strings libraries;
    for (const Lineup& lineup : lineups_) {
      lineup.record(evidence_);
      libraries.push_back(lineup.library());
    }
    if (evidence_.build && evidence_.build->outcome == BuildEvidence::Outcome::built)
      evidence_.provenance.binary_sha256 = libraries.size() == 1 ? sha256(libraries[0]) : sha256_of_parts(libraries);
    if (recalled_) {
      recalled_->add_to(evidence_);
    } else if (is_baseline_worth_remembering()) {
      baseline_.remember(cores_, evidence_);
    }
    if (request_.task == Task::prepare) evidence_.timings.clear();
  }

  bool is_baseline_worth_remembering() const {
    const auto was_timed = [](const TimingEvidence& timing) { return !timing.baseline_us.empty(); };
    if (baseline_.kind() == BaselineKind::source || evidence_.timings.empty()) return false;
    if (!std::ranges::all_of(evidence_.timings, was_timed)) return false;
    for (const TrialEvidence& trial : evidence_.baseline->results.value_or(std::vector<TrialEvidence>{})) {
      if (std::ranges::any_of(trial.outputs, &OutputEvidence::is_far_off)) return false;
    }
    double seconds = 0;
    for (const Lineup& lineup : lineups_) seconds += lineup.seconds_in_baseline();
    return evidence_.baseline->problem.empty() && seconds > costly_baseline_seconds;
  }

  const std::string& named_profile() const { return request_.hw.empty() ? target_.hw : request_.hw; }

  void calibrate(bool afresh) {
    if (!named_profile().empty() || target_.calibration_source.empty() || target_.emulated) return;
    const Stopwatch watch;
    evidence_.hardware = calibrated_profile(target_, evidence_.threads, request_.sandbox, afresh, request_.device);
    evidence_.seconds.calibrating = watch.seconds();
  }

  bool is_running() const { return std::ranges::all_of(lineups_, &Lineup::is_running); }
  bool is_far_off() const { return std::ranges::any_of(lineups_, &Lineup::is_far_off); }

  const Request& request_;
  const Operator& op_;
  std::vector<int> cores_;
  Crew crew_{cores_};
  std::unique_ptr<Reference> reference_;
  Builder builder_;
  const Target& target_;
  Baseline baseline_;
  LeasedDevice device_;
  std::optional<RememberedTimes> recalled_;
  // These have one entry for each dtype.
  std::vector<TrialPlan> plans_;
  std::vector<std::vector<Truth>> truths_;
  std::optional<TruthStore> truth_store_;
  std::vector<Arena> arenas_;  ///< shared by all dtypes
  std::deque<Lineup> lineups_;
  Evidence evidence_;
};

}  // namespace

Evidence measure_here(const Request& request) {
  const Stopwatch watch;
  choose_device(request.device.value_or(0));
  Evidence evidence = Measurement(request).take();
  if (const int wanted = request.threads > 0 ? request.threads : request.op.threads; wanted > evidence.threads) {
    log::warn("{} threads were asked for, but {} is timed on {}: this process may use no more cores", wanted,
              request.op.name, evidence.threads);
  }
  evidence.seconds.waiting = Lease::seconds_waited();
  evidence.seconds.total = watch.seconds();
  return evidence;
}

}  // namespace opsmith
