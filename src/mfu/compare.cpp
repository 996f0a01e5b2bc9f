#include "mfu/compare.h"

#include <fmt/core.h>

#include <algorithm>

#include "util/base/clock.h"
#include "util/data/json.h"

namespace opsmith::mfu {

OPSMITH_DEFINE_JSON(ComparedCase, name, bottleneck, floor_us, predicted_us, measured_us, measured_over_predicted,
                    ceiling_exceeded, implied_eta)
OPSMITH_DEFINE_JSON(Comparison, hw, profile_eta, implied_eta, implied_overhead_us, cases, skipped)

namespace {

std::optional<double> eta_shown_by(const Ceiling& ceiling) {
  const double working_us = ceiling.measured_us - ceiling.overhead_us.value_or(0);
  const bool arithmetic_limits = ceiling.limited_by == "matrix" || ceiling.limited_by == "vector";
  if (!arithmetic_limits || working_us < ceiling.compute_us) return std::nullopt;
  return ceiling.compute_us / working_us;
}

/// Fits measured = compute / eta + overhead by least squares, and keeps the fit only if it is possible.
void fit_eta_and_overhead(const std::vector<const Ceiling*>& cases, Comparison& comparison) {
  const auto count = static_cast<double>(cases.size());
  double x = 0, y = 0, xx = 0, xy = 0;
  for (const Ceiling* point : cases) {
    x += point->compute_us / count;
    y += point->measured_us / count;
  }
  for (const Ceiling* point : cases) {
    xx += (point->compute_us - x) * (point->compute_us - x);
    xy += (point->compute_us - x) * (point->measured_us - y);
  }
  // Sizes that lie close together would turn noise into a slope.
  if (xx < 0.04 * x * x * count) return;
  const double slope = xy / xx, overhead = y - slope * x;
  if (slope < 1 || overhead < 0) return;
  comparison.implied_eta = 1 / slope;
  comparison.implied_overhead_us = overhead;
}

std::string profile_lines(const Comparison& comparison, const Profile& hardware, const std::string& op_class) {
  const auto used =
      std::ranges::count_if(comparison.cases, [](const auto& one) { return one.implied_eta.has_value(); });
  std::string text = fmt::format(
      "eta:\n  {}:\n    value: {:.3g}\n    date: {}\n    method: opsmith mfu compare, over {} compute-bound {}\n"
      "    stale_after: a new SoC, clock, toolchain or compiler\n",
      op_class, *comparison.implied_eta, utc_timestamp().substr(0, 10), used, used == 1 ? "case" : "cases");
  if (hardware.soc) text += "    soc: " + dump_json(*hardware.soc) + "\n";
  if (hardware.clock_ghz) text += fmt::format("    clock_ghz: {}\n", *hardware.clock_ghz);
  if (hardware.toolchain) text += "    toolchain: " + dump_json(*hardware.toolchain) + "\n";
  if (comparison.implied_overhead_us) text += fmt::format("overhead_us: {:.3g}\n", *comparison.implied_overhead_us);
  return text;
}

}  // namespace

Comparison compare(const CeilingReport& report) {
  Comparison comparison{.hw = report.hw, .skipped = report.skipped};
  std::vector<const Ceiling*> telling;
  for (const auto& [name, ceiling] : report.per_case) {
    const auto eta = eta_shown_by(ceiling);
    comparison.profile_eta = ceiling.eta;
    comparison.cases.push_back({name, ceiling.bottleneck, ceiling.floor_us, ceiling.achievable_us, ceiling.measured_us,
                                ceiling.measured_us / ceiling.achievable_us, ceiling.ceiling_exceeded, eta});
    if (eta) telling.push_back(&ceiling);
    // Eta is the share of the peak that a good kernel reaches, so it is estimated from the best case.
    comparison.implied_eta = std::max(comparison.implied_eta, eta);
  }
  if (!telling.empty() && !telling.front()->overhead_us) fit_eta_and_overhead(telling, comparison);
  return comparison;
}

std::string describe(const Comparison& comparison, const Profile& hardware, const std::string& op_class) {
  std::vector<Strings> rows{{"case", "bottleneck", "floor", "predicted", "measured", "ratio", "eta"}};
  for (const ComparedCase& one : comparison.cases) {
    const char* no_eta = one.ceiling_exceeded ? "ceiling exceeded" : "-";
    rows.push_back({one.name, one.bottleneck, format_microseconds(one.floor_us), format_microseconds(one.predicted_us),
                    format_microseconds(one.measured_us), fmt::format("{:.2f}", one.measured_over_predicted),
                    one.implied_eta ? fmt::format("{:.3g}", *one.implied_eta) : no_eta});
  }
  if (!comparison.implied_eta) return format_table(rows) + "\nNo eta follows: that takes a compute-bound case.\n";
  return format_table(rows) + fmt::format(
                                  "\nThe predictions used an eta of {:.3g}. If these kernels are the best "
                                  "there are, a profile should say:\n\n{}",
                                  comparison.profile_eta, profile_lines(comparison, hardware, op_class));
}

}  // namespace opsmith::mfu
