#include <fmt/core.h>

#include <cmath>

#include "evidence/statistics.h"
#include "gates/core_gates.h"
#include "gates/device_gates.h"
#include "gates/witness.h"
#include "op/case.h"

namespace opsmith {
namespace {

/// A kernel may rightly skip work that op.yaml counts, as Strassen's method or a causal mask does, and a
/// calibration on a busy machine reads low.
constexpr double room_below_floor = 4;

std::string timed_case_name(const TimingEvidence& timing) {
  return std::string(trim(describe_sizes(timing.dims) + " " + traits(timing.dtype).name));
}

std::optional<double> median_of(const std::vector<double>& samples) {
  return samples.empty() ? std::nullopt : std::optional(median_interval(samples).median);
}

mfu::Work work_of(const Operator& op, const Evidence& evidence, const TimingEvidence& timing) {
  const Case timed = make_case(op, evidence.direction, timing.dims, timing.dtype);
  mfu::Work work;
  work.op_class = op.op_class;
  work.dtype = op.precision.compute.empty() ? traits(timing.dtype).name : op.precision.compute;
  work.flops = timed.flops;
  work.bytes = timed.bytes;
  work.transcendentals = timed.transcendentals;
  double written = 0;
  for (const TensorLayout& layout : timed.tensors)
    written += layout.is_written() ? static_cast<double>(layout.bytes()) : 0;
  const auto all = static_cast<double>(timed.tensor_bytes());
  work.written_bytes = all > 0 ? written * timed.bytes / all : 0;
  // A device's caches are flushed before each call.
  work.resident_bytes = evidence.provenance.device ? 0 : all * static_cast<double>(timing.calls_per_sample);
  return work;
}

/// Without the samples of a baseline or a rival that is broken.
std::vector<TimingEvidence> timings_that_count(const Evidence& evidence) {
  const bool is_baseline_broken = !witness_problem(evidence.baseline).empty();
  const bool is_rival_broken = !witness_problem(evidence.rival).empty();
  std::vector<TimingEvidence> timings = evidence.timings;
  for (TimingEvidence& timing : timings) {
    if (is_baseline_broken) timing.baseline_us.clear();
    if (is_baseline_broken) timing.compiled_us.reset();
    if (is_rival_broken) timing.rival_us.clear();
  }
  return timings;
}

/// Reports both ways to run PyTorch, and makes the faster one the baseline of each case. Returns `timings` with that
/// one's samples as `baseline_us`.
std::vector<TimingEvidence> choose_pytorch_bar(std::vector<TimingEvidence> timings, const WitnessEvidence& compiled,
                                               PerformanceReport& report) {
  report.versus_eager = speedup_over(timings, &TimingEvidence::baseline_us);
  if (!report.versus_eager) return timings;
  std::vector<TimingEvidence> all_compiled = timings;
  size_t won_by_compiled = 0;
  for (size_t i = 0; i < timings.size(); ++i) {
    PerformanceCase& timed = report.cases[i];
    all_compiled[i].baseline_us = timings[i].compiled_us.value_or(std::vector<double>{});
    timed.eager_us = timed.baseline_us;
    timed.compiled_us = median_of(all_compiled[i].baseline_us);
    if (!timed.compiled_us || timed.compiled_us >= timed.eager_us) continue;
    timed.baseline_us = timed.compiled_us;
    timings[i] = all_compiled[i];
    ++won_by_compiled;
  }
  report.versus_compiled = speedup_over(all_compiled, &TimingEvidence::baseline_us);
  if (!compiled.problem.empty()) report.compiled_problem = compiled.problem;
  report.baseline_name = "eager PyTorch";
  if (won_by_compiled > 0)
    report.baseline_name =
        won_by_compiled == timings.size() ? "torch.compile" : "the faster of eager and torch.compile";
  return timings;
}

Verdict judge_performance(const GateInput& input) {
  if (input.target.emulated) return Verdict::skip("EMULATED", "emulated time says nothing of the hardware");
  const PerformanceReport report = performance_report(input);
  if (report.cases.empty()) return lacks_evidence("the kernel was not timed");
  if (!report.min_ratio) return Verdict::pass();
  if (!report.versus_baseline)
    return lacks_evidence("the baseline was not timed: " + witness_problem(input.evidence.baseline));
  if (report.status == Status::pass) return Verdict::pass();
  return Verdict::fail(
      "BELOW_MIN_RATIO",
      fmt::format(
          "The kernel is correct, but runs at {:.2f}x the baseline's speed ({:.2f} to {:.2f}) and must reach {:.2f}x.",
          *report.ratio, report.versus_baseline->low, report.versus_baseline->high, *report.min_ratio));
}

Verdict judge_plausibility(const GateInput& input) {
  if (input.target.emulated) return Verdict::skip("EMULATED", "emulated time says nothing of the hardware");
  if (input.evidence.timings.empty() || !input.evidence.hardware)
    return lacks_evidence("the kernel was not timed on known hardware");
  const mfu::CeilingReport report = ceiling_report(input.op, input.evidence);
  if (report.per_case.empty())
    return Verdict::skip("NO_CEILING", "the hardware profile lacks a peak that these cases need");
  const std::string name = implausible_case(report);
  if (name.empty()) return Verdict::pass();
  return Verdict::fail(
      "FASTER_THAN_HARDWARE",
      fmt::format(
          "At {} the time is under 1/{} of the least that {} needs for the declared work. Either the kernel avoids the "
          "work, or flops and bytes in op.yaml or the hardware profile are wrong.",
          name, room_below_floor, input.evidence.hardware->name));
}

/// A baseline given for a gradient is an earlier attempt, not what op.yaml's minimum speaks of.
std::optional<double> required_ratio(const GateInput& input) {
  const auto& source = input.evidence.source;
  if (source && input.op.baseline == BaselineKind::source && source->origin.timing == SourceOrigin::Timing::not_timed)
    return std::nullopt;
  return input.evidence.direction == Direction::forward && input.evidence.baseline_kind == input.op.baseline
             ? input.op.min_ratio
             : std::nullopt;
}

}  // namespace

PerformanceReport performance_report(const GateInput& input) {
  const Evidence& evidence = input.evidence;
  PerformanceReport report{
      .min_ratio = required_ratio(input), .baseline = evidence.baseline_kind, .threads = evidence.threads};
  if (input.target.emulated || evidence.timings.empty()) return report;
  if (evidence.baseline) report.baseline_is_remembered = evidence.baseline->is_remembered;
  report.baseline_name = evidence.baseline_name;
  if (const std::string problem = witness_problem(evidence.baseline); !problem.empty())
    report.baseline_problem = problem;
  std::vector<TimingEvidence> timings = timings_that_count(evidence);
  double log_sum = 0;
  for (const TimingEvidence& timing : timings) {
    const MedianInterval time = median_interval(timing.kernel_us);
    const Case timed = make_case(input.op, evidence.direction, timing.dims, timing.dtype);
    report.cases.push_back({timed_case_name(timing), timing.dims, timing.dtype, time.median, time.low, time.high,
                            static_cast<int>(timing.kernel_us.size()), median_of(timing.baseline_us),
                            median_of(timing.rival_us), timed.flops, timed.bytes, timed.transcendentals,
                            timing.counters, counter_advice(input.target, timing)});
    report.cases.back().lost_share = timing.lost_share;
    if (timing.device) {
      report.cases.back().event_us = median_of(timing.device->event_us);
      report.cases.back().launch_us = median_of(timing.device->launch_us);
    }
    log_sum += std::log(time.median);
  }
  report.us = std::exp(log_sum / static_cast<double>(report.cases.size()));
  if (evidence.compiled_baseline) timings = choose_pytorch_bar(std::move(timings), *evidence.compiled_baseline, report);
  report.versus_baseline = speedup_over(timings, &TimingEvidence::baseline_us);
  report.versus_rival = speedup_over(timings, &TimingEvidence::rival_us);
  report.status = Status::pass;
  if (report.versus_baseline) {
    report.ratio = report.versus_baseline->ratio;
    // A difference inside the noise counts as none: it meets a minimum of 1, and no higher one.
    const double credited = report.versus_baseline->call == Speedup::Call::same ? 1 : *report.ratio;
    if (credited < report.min_ratio.value_or(0)) report.status = Status::below_threshold;
  } else if (report.min_ratio) {
    report.status = Status::fail;
  }
  return report;
}

mfu::CeilingReport ceiling_report(const Operator& op, const Evidence& evidence) {
  if (!evidence.hardware) return {};
  std::vector<mfu::MeasuredWork> cases;
  cases.reserve(evidence.timings.size());
  for (const TimingEvidence& timing : evidence.timings)
    cases.push_back({timed_case_name(timing), work_of(op, evidence, timing), median_interval(timing.kernel_us).median});
  return mfu::assess_cases(*evidence.hardware, cases);
}

std::string implausible_case(const mfu::CeilingReport& report) {
  for (const auto& [name, ceiling] : report.per_case) {
    if (ceiling.measured_us * room_below_floor < ceiling.floor_us) return name;
  }
  return "";
}

std::vector<Gate> speed_gates() {
  return {{"performance", judge_performance, {{"smallest_called_gain", smallest_called_gain}}, true},
          {"plausibility", judge_plausibility, {{"room_below_floor", room_below_floor}}}};
}

}  // namespace opsmith
