#include "measure/worker/measurement.h"

#include <fmt/core.h>

#include <algorithm>
#include <future>

#include "gates/core_gates.h"
#include "measure/session/syscall_filter.h"
#include "measure/truth/truth_store.h"
#include "measure/worker/calibration.h"
#include "measure/worker/contest.h"
#include "measure/worker/lease.h"
#include "measure/worker/profiler.h"
#include "measure/worker/pytorch_baseline.h"
#include "measure/worker/vendor_overlap.h"
#include "measure/worker/witness.h"
#include "op/header.h"
#include "plugin/device.h"
#include "util/base/clock.h"
#include "util/base/hash.h"
#include "util/base/parallel.h"
#include "util/data/json.h"

namespace opsmith {
namespace {

/// op.yaml names no target for the reference or for a starting kernel. A device's first stage is its device code.
bool is_host_code(const Baseline& baseline, const Target& target) {
  if (!target.device || (baseline.kind != BaselineKind::reference && baseline.kind != BaselineKind::kernel))
    return false;
  return std::ranges::none_of(baseline.files,
                              [&](const auto& file) { return matches_any(target.stages.front().sources, file.first); });
}

class Measurement {
 public:
  explicit Measurement(const Request& request)
      : request_(request),
        op_(parse_operator(request.op_files, request.op_origin)),
        cores_(first_cores(request.threads > 0 ? request.threads : op_.threads)),
        builder_(load_target_for(request.target, request.hw), op_, request.sandbox),
        baseline_(choose_baseline(op_, request)) {
    mfu::require_known_class(op_);
    if (is_host_code(baseline_, builder_.target())) baseline_.target = builder_.target().device->host;
    if (!baseline_.target.empty() && baseline_.target != request.target)
      baseline_builder_.emplace(load_target_for(baseline_.target, op_.source ? op_.source->hw : ""), op_,
                                request.sandbox);
    const std::string seed = request.seed.empty() ? cache_secret() : request.seed;
    for (const Dtype dtype : op_.dtypes) {
      plans_.push_back(plan_trials(op_, request, dtype, seed));
      for (const Trial& trial : plans_.back().trials) require_room(op_, trial, request.direction);
    }
    evidence_ = {.direction = request.direction,
                 .target = request.target,
                 .depth = request.depth,
                 .threads = static_cast<int>(cores_.size()),
                 .provenance = {tree_sha256(request.kernel), "", op_.sha256, builder_.toolchain().description(),
                                Json(request.sandbox)},
                 .baseline_kind = baseline_.kind};
    const std::string profile = request.hw.empty() ? builder_.target().hw : request.hw;
    if (!profile.empty()) evidence_.hardware = request.profile ? *request.profile : mfu::load_profile(profile);
    calibrates_ = profile.empty() && !builder_.target().calibration_source.empty() && !builder_.target().emulated;
  }

  Evidence take() {
    const Depth depth = request_.task == Task::prepare ? Depth::quick : request_.depth;
    for (const TrialPlan& plan : plans_) contests_.emplace_back(plan, depth, sides_for(plan.dtype), arenas_);
    with_lease(Lease::Use::work, [&] {
      prepare();
      // A missing device must show before an agent is paid, and the baseline may not use it.
      if (request_.task != Task::measure && builder_.target().device)
        contestant(builder_, "kernel", {}, op_.dtypes.front())->probe_device(arenas_.front());
      for (size_t i = 0; i < contests_.size() && is_worth_running(); ++i) contests_[i].run_checked_trials(truths_[i]);
    });
    if (is_worth_running() || request_.task != Task::measure)
      with_lease(builder_.target().emulated ? Lease::Use::work : Lease::Use::timing, [&] { time(); });
    gather();
    if (request_.task == Task::prepare) evidence_.timings.clear();
    if (request_.task != Task::measure) evidence_.build.reset();
    return evidence_;
  }

 private:
  void with_lease(Lease::Use use, const std::function<void()>& work) {
    const bool on_device = builder_.target().device || (baseline_builder_ && baseline_builder_->target().device);
    const Lease lease(use, on_device, request_.device);
    evidence_.seconds.waiting += lease.waited_seconds();
    work();
  }

  std::unique_ptr<Contestant> contestant(const Builder& builder, const std::string& side, FileTree files,
                                         Dtype dtype) const {
    files["op.h"] = kernel_header(op_, request_.direction, dtype);
    BuildOrder order{fmt::format("{} {}", side, traits(dtype).name), std::move(files), side == "sanitizer",
                     side != "baseline"};
    return std::make_unique<Contestant>(
        builder, std::move(order),
        RunnerSetup{.cores = cores_, .sandbox = request_.sandbox, .filter_fd = filter_.get()});
  }

  Contest::Sides sides_for(Dtype dtype) const {
    Contest::Sides sides;
    if (baseline_.kind != BaselineKind::none)
      sides.baseline = contestant(baseline_builder_ ? *baseline_builder_ : builder_, "baseline",
                                  baseline_files(op_, baseline_, dtype), dtype);
    // With no kernel yet, the baseline takes its place: a source must prove itself before an agent is paid.
    if (request_.task != Task::measure)
      return {.kernel = sides.baseline ? std::move(sides.baseline) : contestant(builder_, "kernel", {}, dtype)};
    sides.kernel = contestant(builder_, "kernel", request_.kernel, dtype);
    if (request_.depth == Depth::full && !builder_.target().sanitizer_flags.empty())
      sides.sanitized = contestant(builder_, "sanitizer", request_.kernel, dtype);
    if (request_.rival && !builder_.target().emulated)
      sides.rival = contestant(builder_, "rival", *request_.rival, dtype);
    return sides;
  }

  /// Loads the truth and starts the sandboxes while the compilers work.
  void prepare() {
    std::vector<Contestant*> all;
    for (const Contest& contest : contests_) std::ranges::copy(contest.sides().all(), std::back_inserter(all));
    auto building = std::async(std::launch::async, [&] {
      const Stopwatch watch;
      parallel_for(all.size(), usable_cores().size(), [&](size_t i) { all[i]->build(); });
      return watch.seconds();
    });
    const Stopwatch watch;
    truths_ = load_truths(op_, request_, plans_);
    evidence_.seconds.truth = watch.seconds();
    while (arenas_.size() < contests_.front().arenas_needed()) arenas_.emplace_back(plans_);
    for (Contestant* side : all) side->prepare_runner();
    for (Contest& contest : contests_) contest.start_processes();
    evidence_.seconds.building = building.get();
  }

  bool is_worth_running() const {
    return std::ranges::all_of(contests_, [](const Contest& contest) { return contest.sides().kernel->is_running(); });
  }

  void calibrate(bool afresh) {
    const Stopwatch watch;
    if (calibrates_)
      evidence_.hardware = calibrated_profile(builder_.target(), evidence_.threads, request_.sandbox, afresh);
    evidence_.seconds.calibrating += watch.seconds();
  }

  void time() {
    calibrate(false);
    for (size_t i = 0; i < contests_.size() && is_worth_running(); ++i) {
      // Sharing the first core with the runner makes the handshake a plain switch between two threads.
      const PinnedScope pinned({cores_.front()});
      std::ranges::move(contests_[i].run_timed_trials(truths_[i]), std::back_inserter(evidence_.timings));
    }
    if (!is_worth_running() || builder_.target().emulated) evidence_.timings.clear();
    const bool is_precise =
        std::ranges::all_of(contests_, [](const Contest& contest) { return contest.sides().kernel->is_precise(); });
    if (is_precise && baseline_is_pytorch(op_, request_) && !builder_.target().emulated)
      add_pytorch_baseline(op_, request_, cores_, truths_, evidence_);
    if (is_precise && !implausible_case(ceiling_report(op_, evidence_)).empty()) calibrate(true);
    if (is_precise && is_worth_running() && request_.task == Task::measure && request_.depth == Depth::full) profile();
  }

  void profile() {
    const auto& device = builder_.target().device;
    if (!device || device->profiler.command.empty()) return;
    auto timing = evidence_.timings.begin();
    for (size_t i = 0; i < plans_.size(); ++i) {
      for (const std::vector<size_t>& pool : plans_[i].pools) {
        (timing++)->counters = profile_trial(*contestant(builder_, "kernel", request_.kernel, plans_[i].dtype),
                                             truths_[i][pool.front()], arenas_.front());
      }
    }
  }

  void gather_kernel(const Contest::Sides& sides, Strings& libraries) {
    BuildEvidence& build = *evidence_.build;
    const BuildEvidence& built = sides.kernel->binary().evidence;
    if (build.outcome == BuildEvidence::Outcome::built) build.log = built.log;
    build.outcome = build.outcome == BuildEvidence::Outcome::built ? built.outcome : build.outcome;
    build.exports_kernel = build.exports_kernel && built.exports_kernel;
    Strings symbols;
    std::ranges::set_union(build.imported_symbols, built.imported_symbols, std::back_inserter(symbols));
    build.imported_symbols = symbols;
    libraries.push_back(sides.kernel->binary().library);
    std::ranges::move(sides.kernel->trials(), std::back_inserter(evidence_.trials));
    if (sides.kernel->device_name()) evidence_.provenance.device = sides.kernel->device_name();
    if (!evidence_.fault) evidence_.fault = sides.kernel->fault();
    if (sides.sanitized && sides.kernel->binary().is_loadable())
      add_sanitizer_pass(*sides.sanitized, evidence_.sanitizer);
  }

  void gather() {
    evidence_.build = BuildEvidence{.exports_kernel = true};
    Strings libraries;
    for (size_t i = 0; i < contests_.size(); ++i) {
      const Contest::Sides& sides = contests_[i].sides();
      evidence_.planned_trials += static_cast<int>(plans_[i].trials.size());
      for (const Contestant* side : sides.all()) {
        std::ranges::copy(side->binary().stages, std::back_inserter(evidence_.stages));
        evidence_.seconds.kernels += side->seconds_in_kernel();
      }
      const Contestant* baseline = request_.task != Task::measure ? sides.kernel.get() : sides.baseline.get();
      if (baseline_.kind != BaselineKind::none) add_witness(*baseline, evidence_.baseline);
      if (baseline_.kind == BaselineKind::source) add_source(*baseline, baseline_.files, evidence_.source);
      if (sides.rival) add_witness(*sides.rival, evidence_.rival);
      if (request_.task == Task::measure) gather_kernel(sides, libraries);
    }
    if (evidence_.build->outcome == BuildEvidence::Outcome::built)
      evidence_.provenance.binary_sha256 = libraries.size() == 1 ? sha256(libraries[0]) : sha256_of_parts(libraries);
    evidence_.vendor_overlap = measure_vendor_overlap(builder_, op_, request_.kernel);
    discard_failed_witnesses(op_, evidence_);
  }

  const Request& request_;
  Operator op_;
  std::vector<int> cores_;
  Builder builder_;
  Baseline baseline_;
  std::optional<Builder> baseline_builder_;
  Fd filter_ = make_syscall_filter();
  bool calibrates_ = false;
  std::vector<TrialPlan> plans_;
  std::vector<std::vector<Truth>> truths_;
  std::vector<Arena> arenas_;
  std::vector<Contest> contests_;
  Evidence evidence_;
};

}  // namespace

Evidence measure_here(const Request& request) {
  const Stopwatch watch;
  choose_device(request.device.value_or(0));
  Evidence evidence = Measurement(request).take();
  trim_cache();
  evidence.seconds.total = watch.seconds();
  return evidence;
}

}  // namespace opsmith
