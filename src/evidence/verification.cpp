#include "evidence/verification.h"

#include <fmt/core.h>

#include <algorithm>

#include "mfu/advice.h"
#include "util/data/enum_name.h"
#include "util/data/json.h"

namespace opsmith {

OPSMITH_DEFINE_JSON_ENUM(Verdict::Kind, "pass", "fail", "skip", "error")

void to_json(Json& json, const Verdict& value) {
  json = {{"verdict", value.verdict}};
  if (value.verdict != Verdict::Kind::pass) json.update({{"reason", value.reason}, {"detail", value.detail}});
}

void from_json(const Json& json, Verdict& value) {
  value = {json.at("verdict").get<Verdict::Kind>(), json.value("reason", ""), json.value("detail", "")};
}

OPSMITH_DEFINE_JSON_ENUM(Status, "PASS", "BELOW_THRESHOLD", "FAIL", "SKIP")
OPSMITH_DEFINE_JSON_ENUM(Speedup::Call, "same", "faster", "slower")
OPSMITH_DEFINE_JSON(Speedup, ratio, low, high, call)
OPSMITH_DEFINE_JSON(PrecisionCase, dims, dtype, kind, profile, tensor, status, mean_error, mean_limit, max_error,
                    max_limit, mere, mere_threshold, mare, mare_threshold)
OPSMITH_DEFINE_JSON(PrecisionReport, status, policy, cases)
OPSMITH_DEFINE_JSON(DeterminismReport, policy, policy_satisfied, bit_identical)
OPSMITH_DEFINE_JSON(PerformanceCase, name, dims, dtype, us, us_low, us_high, samples, baseline_us, rival_us, flops,
                    bytes, transcendentals, counters, advice, eager_us, compiled_us, lost_share, event_us, launch_us)
OPSMITH_DEFINE_JSON(PerformanceReport, status, us, ratio, min_ratio, baseline, baseline_is_remembered, threads,
                    versus_baseline, versus_rival, cases, baseline_name, versus_eager, versus_compiled,
                    compiled_problem, baseline_problem)
OPSMITH_DEFINE_JSON(Verification, format, op, mode, target, status, final, precision, determinism, performance,
                    mfu_ceiling, gates, provenance, reveals_held_back, lane, source, source_ceiling, open_choices)

namespace {

std::string baseline_words(const PerformanceReport& performance) {
  const std::string name = performance.versus_eager ? "baseline, " + performance.against() : performance.against();
  return performance.baseline_is_remembered ? name + ", as an earlier verdict timed it" : name;
}

/// How much room is left, for an author who trades accuracy for speed.
std::string describe_errors(const PrecisionReport& precision) {
  if (precision.status != Status::pass) return "";
  double mean = 0;
  double max = 0;
  for (const PrecisionCase& each : precision.cases) {
    mean = std::max(mean, each.mean_error / each.mean_limit);
    max = std::max(max, each.max_error / each.max_limit);
  }
  return fmt::format("At worst, the mean error is {:.1f}% of its limit and the largest {:.1f}% of its own.\n",
                     100 * mean, 100 * max);
}

std::string describe_speedup(const std::string& other, const std::optional<Speedup>& speedup) {
  if (!speedup) return "";
  return fmt::format("Against the {}: {:.2f}x ({:.2f} to {:.2f}){}.\n", other, speedup->ratio, speedup->low,
                     speedup->high, speedup->call == Speedup::Call::same ? ", which is inside the noise" : "");
}

/// Both of PyTorch's times for each case, or why there is only one.
std::string describe_pytorch(const PerformanceReport& performance) {
  std::string text;
  for (const PerformanceCase& timed : performance.cases) {
    if (!timed.eager_us || !timed.compiled_us) continue;
    text += fmt::format("At {} PyTorch takes {} in eager mode and {} with torch.compile.\n", timed.name,
                        format_microseconds(*timed.eager_us), format_microseconds(*timed.compiled_us));
  }
  if (performance.versus_eager && performance.versus_compiled) {
    text += fmt::format("The kernel has {:.2f}x the speed of eager mode, and {:.2f}x that of torch.compile.\n",
                        performance.versus_eager->ratio, performance.versus_compiled->ratio);
  }
  if (performance.compiled_problem)
    text += "A time for torch.compile is missing: " + *performance.compiled_problem + "\n";
  return text;
}

std::string describe_device_clock(const PerformanceCase& timed) {
  if (!timed.event_us || !timed.launch_us) return "";
  const std::string launch = format_microseconds(*timed.launch_us);
  constexpr double clearly_longer = 1.1;
  if (timed.us > clearly_longer * *timed.event_us) {
    return fmt::format(
        "At {} the device's clock read only {}, so the time is the host's. The kernel's host code takes {} a call.\n",
        timed.name, format_microseconds(*timed.event_us), launch);
  }
  return fmt::format("At {} the time is the device's, and launching takes the host {} a call{}.\n", timed.name, launch,
                     *timed.launch_us > timed.us ? ", which a loop of such calls would wait for" : "");
}

std::string describe_profile(const PerformanceCase& timed) {
  if (!timed.counters) return "";
  Strings figures;
  for (const auto& [name, value] : *timed.counters) figures.push_back(fmt::format("{} {:.4g}", name, value));
  std::string text = fmt::format("The profiler counted, at {}: {}.\n", timed.name, join(figures, ", "));
  for (const std::string& advice : timed.advice.value_or(Strings{}))
    text += fmt::format("The profiler, at {}: {}\n", timed.name, advice);
  return text;
}

std::string describe_source(const Verification& verification) {
  std::string text;
  if (const auto& source = verification.source; source && source->timing == SourceOrigin::Timing::apart)
    text = fmt::format("The source ran on {} ({}), and not in turns with the kernel.\n", source->lane, source->target);
  const mfu::CeilingReport ceiling = verification.source_ceiling.value_or(mfu::CeilingReport{});
  for (const auto& [name, reached] : ceiling.per_case) {
    text += fmt::format("At {} the source reaches {:.0f}% of the ceiling of {}.\n", name,
                        100 * reached.gap_to_achievable, ceiling.hw);
  }
  return text;
}

std::string describe_disturbance(const PerformanceReport& performance) {
  double lost_share = 0;
  bool scatters = false;
  for (const PerformanceCase& timed : performance.cases) {
    lost_share = std::max(lost_share, timed.lost_share.value_or(0));
    scatters = scatters || timed.us_high > 2 * timed.us_low;
  }
  if (lost_share == 0 && !scatters) return "";
  const std::string how = lost_share > 0 ? fmt::format(", which took {:.0f}% of the time", 100 * lost_share) : "";
  return fmt::format("The timing was disturbed by other work on the machine{}: repeat it before you act on it.\n", how);
}

std::string describe_times(const Verification& verification) {
  const PerformanceReport& performance = verification.performance;
  if (const auto gate = verification.gates.find("performance");
      gate != verification.gates.end() && gate->second.verdict == Verdict::Kind::skip && verification.correct())
    return "Not timed: " + gate->second.detail + ".\n";
  if (performance.cases.empty()) return "";
  std::vector<Strings> rows{{"case", "time", "between", "baseline", "of ceiling", "bound by"}};
  for (const PerformanceCase& timed : performance.cases) {
    const auto ceiling = verification.mfu_ceiling.per_case.find(timed.name);
    const bool scored = ceiling != verification.mfu_ceiling.per_case.end();
    rows.push_back({timed.name, format_microseconds(timed.us),
                    format_microseconds(timed.us_low) + " and " + format_microseconds(timed.us_high),
                    timed.baseline_us ? format_microseconds(*timed.baseline_us) : "-",
                    scored ? fmt::format("{:.0f}%", 100 * ceiling->second.gap_to_achievable) : "-",
                    scored ? ceiling->second.bottleneck : "-"});
  }
  std::string text = "\n" + format_table(rows) +
                     describe_speedup(baseline_words(performance), performance.versus_baseline) +
                     describe_pytorch(performance) + describe_speedup("best so far", performance.versus_rival);
  if (performance.baseline_problem) text += "The baseline has no time: " + *performance.baseline_problem + "\n";
  for (const PerformanceCase& timed : performance.cases) text += describe_device_clock(timed);
  text += describe_disturbance(performance);
  for (const mfu::SkippedCase& skipped : verification.mfu_ceiling.skipped)
    text += fmt::format("No ceiling for {}: {}\n", skipped.name, skipped.reason);
  for (const PerformanceCase& timed : performance.cases) text += describe_profile(timed);
  return text + describe_source(verification) + mfu::describe_advice(verification.mfu_ceiling);
}

std::string describe_open_choices(const Verification& verification) {
  if (!verification.open_choices || !verification.correct()) return "";
  std::string text =
      "Only the first of the kernel's configurations was judged. To choose, or to let the backend `tune` choose, "
      "add:\n";
  for (const OpenChoice& choice : *verification.open_choices)
    text += fmt::format("  to {}: {}\n", choice.file, choice.mark);
  return text;
}

}  // namespace

std::string PerformanceReport::against() const {
  return baseline_name.value_or(baseline == BaselineKind::kernel ? "starting kernel" : enum_name(baseline));
}

std::optional<double> Verification::share_of_ceiling() const {
  std::optional<double> lowest;
  for (const auto& [name, ceiling] : mfu_ceiling.per_case)
    lowest = std::min(lowest.value_or(ceiling.gap_to_achievable), ceiling.gap_to_achievable);
  return lowest;
}

Verification read_verification(const fs::path& file) { return read_stored<Verification>(file); }

std::string describe(const Verification& verification) {
  std::string text =
      fmt::format("{}: {} on {}{}\n", enum_name(verification.status), verification.op, verification.target,
                  verification.final ? "" : " (a quick verdict, not final: no held-back cases, repeats or sanitizer)");
  // Once one gate has failed, it is no news that later ones had nothing to judge.
  const bool has_cause = std::ranges::any_of(
      verification.gates, [](const auto& gate) { return gate.second.verdict == Verdict::Kind::fail; });
  for (const auto& [name, verdict] : verification.gates) {
    if (verdict.refuses() && !(has_cause && verdict.reason == Verdict::no_evidence))
      text += fmt::format("\n{}: {}\n  {}\n", name, verdict.reason,
                          replace_all(std::string(trim(verdict.detail)), "\n", "\n  "));
  }
  return text + describe_errors(verification.precision) + describe_times(verification) +
         describe_open_choices(verification);
}

}  // namespace opsmith
