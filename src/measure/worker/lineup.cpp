#include "measure/worker/lineup.h"

#include <fmt/core.h>

#include <algorithm>
#include <future>

#include "measure/worker/reference_side.h"
#include "mfu/work.h"
#include "plugin/device.h"
#include "util/base/clock.h"
#include "util/base/interrupt.h"
#include "util/base/log.h"

namespace opsmith {
namespace {

/// After a bad access the sanitizer can name the line. Any other fault it would only repeat.
bool sanitizer_may_explain(const std::optional<Fault>& fault) {
  using enum Fault::Kind;
  return !fault || fault->kind == crashed || fault->kind == out_of_bounds || fault->kind == device_error;
}

void add_witness(const Side& side, std::optional<WitnessEvidence>& all) {
  WitnessEvidence part = side.witness();
  if (!all) {
    all = std::move(part);
    return;
  }
  all->checked_trials += part.checked_trials;
  if (all->problem.empty()) all->problem = part.problem;
  if (all->results && part.results) std::ranges::move(*part.results, std::back_inserter(*all->results));
}

std::vector<Sizes> sizes_of(const TrialPlan& plan) {
  std::vector<Sizes> distinct;
  for (const Trial& trial : plan.trials) {
    if (!std::ranges::contains(distinct, trial.id.dims)) distinct.push_back(trial.id.dims);
  }
  return distinct;
}

}  // namespace

Lineup::Lineup(const Request& request, const Builder& builder, const Baseline* baseline, const TrialPlan& plan)
    : request_(request),
      target_(builder.target()),
      dtype_(plan.dtype),
      sizes_(sizes_of(plan)),
      baseline_kind_(baseline != nullptr ? baseline->kind() : BaselineKind::none) {
  if (const auto files = baseline != nullptr ? baseline->files(dtype_) : std::nullopt)
    baseline_program_ = program(baseline->builder(), *files, {.variant = "baseline"});
  if (request.task != Task::measure) return;
  const bool is_matrix_work = mfu::engine_of(request.op.op_class) == mfu::Engine::matrix;
  kernel_program_ = program(builder, request.kernel,
                            {.variant = "kernel", .precompiles = true, .lists_instructions = is_matrix_work});
  if (request.depth == Depth::full && !target_.compiler.sanitizer_flags.empty())
    sanitized_program_ =
        program(builder, request.kernel, {.variant = "sanitizer", .sanitized = true, .precompiles = true});
  if (request.rival && !target_.emulated && target_.interpreted_language(*request.rival) == nullptr)
    rival_program_ = program(builder, *request.rival, {.variant = "rival", .precompiles = true});
}

std::unique_ptr<KernelProgram> Lineup::program(const Builder& builder, const FileTree& files, BuildOrder order) const {
  order.variant += fmt::format(" {}", traits(dtype_).name);
  order.files = with_bindings(files, builder.target(), request_.op, request_.direction, dtype_);
  order.purpose = {&request_.op, request_.direction, dtype_, sizes_};
  return std::make_unique<KernelProgram>(builder, std::move(order));
}

std::vector<KernelProgram*> Lineup::programs() const {
  std::vector<KernelProgram*> present{kernel_program_.get(), sanitized_program_.get(), baseline_program_.get(),
                                      rival_program_.get()};
  std::erase(present, nullptr);
  return present;
}

/// On a host the sanitizer's pass runs while the kernel's second does, in the last arena. A device's tools want the
/// device to themselves, so they come afterwards.
bool Lineup::sanitizes_beside() const { return sanitized_program_ && !target_.device; }

size_t Lineup::timed_arenas() const {
  return std::max(1, (kernel_program_ ? 1 : 0) + (baseline_program_ ? 1 : 0) + (rival_program_ ? 1 : 0));
}

size_t Lineup::arenas_needed() const { return std::max<size_t>(timed_arenas(), sanitizes_beside() ? 2 : 1); }

void Lineup::start(const Reference& reference, const Venue& venue) {
  venue_.emplace(venue);
  if (kernel_program_) kernel_ = std::make_unique<Contestant>(*kernel_program_, venue);
  if (rival_program_) rival_ = std::make_unique<Contestant>(*rival_program_, venue);
  if (baseline_program_) {
    baseline_ = std::make_unique<Contestant>(*baseline_program_, venue);
  } else if (is_baseline_pytorch()) {
    baseline_ = make_reference_side(request_, target_, reference, venue);
    compiled_ = make_compiled_side(request_, target_, reference, venue);
  }
  for (const Tool& tool : sanitized_program_ ? sanitizer_tools(target_) : std::vector<Tool>{})
    sanitized_.push_back(std::make_unique<Contestant>(*sanitized_program_, venue, tool));
  if (sanitizes_beside()) sanitized_.front()->start_spare(venue.arenas.size() - 1);

  sides_ = {kernel_.get(), rival_.get(), baseline_.get(), compiled_.get()};
  std::erase(sides_, nullptr);
  if (sides_.empty()) return;
  // A source must prove itself on every case. Any other baseline need only take the timed ones.
  const bool is_checked = kernel_ || baseline_kind_ == BaselineKind::source;
  const Depth depth = request_.task == Task::prepare ? Depth::quick : request_.depth;
  contest_.emplace(venue.plan, is_checked ? checking_passes(venue.plan, depth) : std::vector<Pass>{},
                   RoundPolicy::of(depth, target_.emulated, rival_ != nullptr), sides_, timed_arenas());
  contest_->start_processes();
}

void Lineup::check(const LeasedDevice& device) {
  if (!contest_) return;
  std::future<void> sanitizing;
  {
    Lease lease(Lease::Use::work, device);
    const auto start_sanitizing = [&] {
      if (sanitized_.empty() || !sanitizer_may_explain(kernel_->fault())) return;
      sanitizing =
          std::async(sanitizes_beside() ? std::launch::async : std::launch::deferred, [&] { sanitize(device); });
    };
    contest_->check([&] { lease.give_way(); }, start_sanitizing);
  }
  if (sanitizing.valid()) sanitizing.get();
}

void Lineup::sanitize(const LeasedDevice& device) const {
  Lease lease(Lease::Use::work, device);
  for (const auto& side : sanitized_) {
    run_pass(*side, sanitizer_pass(venue_->plan), venue_->arenas.size() - 1, [&] { lease.give_way(); });
    side->finish_process();
    if (!side->is_running()) return;
  }
}

void Lineup::get_ready_for_timing() const {
  for (Side* side : sides_) {
    // A wrong kernel's speed is of no use, so no seconds are spent on starting a reference for it.
    const bool is_wasted =
        is_far_off() && is_baseline_pytorch() && (side == baseline_.get() || side == compiled_.get());
    if (!is_wasted) side->get_ready_for_timing();
  }
}

std::vector<TimingEvidence> Lineup::time() {
  if (!contest_) return {};
  const Stopwatch watch;
  const Contest::Results samples = contest_->time([&] { return watch.seconds(); });
  std::vector<TimingEvidence> timings;
  for (size_t listed = 0; listed < samples.size(); ++listed) {
    const Trial& trial = venue_->plan.trials[venue_->plan.pools[listed].front()];
    const auto samples_of = [&](const Side* side) {
      const auto found = std::ranges::find(sides_, side);
      return found != sides_.end() ? samples[listed][found - sides_.begin()].believed() : std::vector<double>{};
    };
    timings.push_back({trial.id.dims, dtype_, static_cast<int64_t>(trial.calls), samples_of(kernel_.get()),
                       samples_of(baseline_.get()), samples_of(rival_.get())});
    if (compiled_) timings.back().compiled_us = samples_of(compiled_.get());
    if (kernel_) timings.back().device = samples[listed].front().device_times();
    double lost_share = 0;
    for (const Samples& of_side : samples[listed]) lost_share = std::max(lost_share, of_side.lost_share());
    if (lost_share > 0) timings.back().lost_share = lost_share;
  }
  return timings;
}

std::vector<std::optional<Counters>> Lineup::profile() const {
  const Profiler& profiler = *target_.device->profiler;
  std::vector<std::optional<Counters>> counters;
  for (const std::vector<size_t>& pool : venue_->plan.pools) {
    const TempDir reports(cache_scratch());
    Contestant profiled(*kernel_program_, *venue_, {profiler.command(), reports.path()});
    try {
      run_pass(profiled, {{pool.front()}}, 0, [] {});
      profiled.finish_process();
      if (profiled.fault()) throw SurroundingsError(profiled.fault()->detail);
      counters.emplace_back(profiler.read(reports.path()));
    } catch (const Error& error) {
      throw_if_interrupted();
      log::warn("no advice from the profiler: {}", error.what());
      counters.emplace_back();
    }
  }
  return counters;
}

void Lineup::record(Evidence& evidence) const {
  evidence.planned_trials += static_cast<int>(venue_->plan.trials.size());
  for (const KernelProgram* built : programs()) evidence.stages.append_range(built->binary().stages);
  for (const Side* side : sides_) evidence.seconds.kernels += side->seconds_spent();
  if (kernel_) record_kernel(evidence);
  if (!sanitized_.empty() && kernel_program_->binary().is_loadable()) record_sanitizer(evidence);
  if (baseline_) add_witness(*baseline_, evidence.baseline);
  if (compiled_) add_witness(*compiled_, evidence.compiled_baseline);
  if (baseline_kind_ == BaselineKind::source) record_source(evidence);
  if (rival_) add_witness(*rival_, evidence.rival);
}

void Lineup::record_kernel(Evidence& evidence) const {
  const Binary& binary = kernel_program_->binary();
  const BuildEvidence& built = binary.evidence;
  BuildEvidence& all = evidence.build ? *evidence.build : evidence.build.emplace(built);
  // The log is that of the first dtype that fails, or else of the last.
  if (all.outcome == BuildEvidence::Outcome::built) {
    all.outcome = built.outcome;
    all.log = built.log;
  }
  all.exports_kernel = all.exports_kernel && built.exports_kernel;
  Strings symbols;
  std::ranges::set_union(all.imported_symbols, built.imported_symbols, std::back_inserter(symbols));
  all.imported_symbols = symbols;
  if (binary.instructions) {
    if (!all.instructions) all.instructions.emplace();
    all.instructions->emplace(traits(dtype_).name, *binary.instructions);
  }

  if (!binary.compilers.empty()) evidence.provenance.languages = binary.compilers;
  if (kernel_->device_name()) {
    Provenance& provenance = evidence.provenance;
    provenance.device = kernel_->device_name();
    provenance.keeps_to_its_stream = provenance.keeps_to_its_stream.value_or(true) && !kernel_->has_left_its_stream();
  }
  std::ranges::move(kernel_->trials(), std::back_inserter(evidence.trials));
  if (!evidence.fault) evidence.fault = kernel_->fault();
}

void Lineup::record_sanitizer(Evidence& evidence) const {
  SanitizerEvidence& all = evidence.sanitizer ? *evidence.sanitizer : evidence.sanitizer.emplace();
  all.trials += static_cast<int>(sanitized_.front()->trials().size());
  for (const auto& side : sanitized_) {
    evidence.seconds.kernels += side->seconds_spent();
    if (!all.fault) all.fault = side->fault();
  }
  const Binary& binary = sanitized_program_->binary();
  if (all.fault || binary.is_loadable()) return;
  all.fault = {
      Fault::Kind::sanitizer_report, {}, "it does not build with the sanitizer:\n" + head(binary.evidence.log, 2000)};
}

void Lineup::record_source(Evidence& evidence) const {
  const Builder& builder = baseline_program_->builder();
  if (!evidence.source) {
    const SourceOrigin origin{.sha256 = tree_sha256(request_.op.source_files()),
                              .target = builder.target().name,
                              .toolchain = builder.toolchain().description()};
    evidence.source = SourceEvidence{origin};
  }
  std::vector<TrialId>& cases = evidence.source->cases;
  const WitnessEvidence witness = baseline_->witness();
  for (const TrialEvidence& trial : *witness.results) {
    if (trial.id.kind == CaseKind::listed && !std::ranges::contains(cases, trial.id)) cases.push_back(trial.id);
  }
}

}  // namespace opsmith
