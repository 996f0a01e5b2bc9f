#include "mfu/ceiling.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "mfu/advice.h"
#include "mfu/eta.h"
#include "mfu/roofline.h"
#include "util/base/error.h"

namespace opsmith::mfu {
namespace {

std::string bottleneck_name(Term::Kind kind) {
  if (kind == Term::Kind::memory) return "memory";
  return kind == Term::Kind::link ? "comm" : "compute";
}

void record_eta(const Profile& hardware, const std::string& op_class, Ceiling& ceiling) {
  const Eta eta = eta_of(hardware, op_class);
  ceiling.eta = eta.value;
  ceiling.eta_calibrated = !eta.date.empty();
  ceiling.eta_provenance = provenance_of(eta);
  const auto stale = staleness(eta, hardware);
  ceiling.eta_stale = stale.has_value();
  if (stale) ceiling.warnings.push_back(fmt::format("the eta of {} is stale: {}", op_class, *stale));
}

}  // namespace

Ceiling predict(const Profile& hardware, const Work& work, const Launch& launch) {
  const Roofline roof = roofline(hardware, work);
  const Term& largest = *std::ranges::max_element(roof.terms, {}, &Term::us);
  Ceiling ceiling;
  record_eta(hardware, work.op_class, ceiling);
  ceiling.bottleneck = bottleneck_name(largest.kind);
  ceiling.limited_by = largest.resource;
  ceiling.flops = work.flops;
  ceiling.bytes = work.bytes;
  ceiling.arithmetic_intensity = work.flops / std::max(work.bytes, 1.0);
  ceiling.ridge_ai = roof.peak / roof.bandwidth;
  ceiling.peak_TFLOPS = roof.peak / 1e12;
  ceiling.compute_us = roof.terms.front().us;
  for (const Term& term : roof.terms) ceiling.times_us[term.resource] = term.us;
  ceiling.floor_us = std::ranges::max(roof.terms, {}, &Term::floor_us).floor_us;
  ceiling.mfu_max = work.flops > 0 ? ceiling.compute_us / ceiling.floor_us : 0;
  ceiling.overhead_us = launch.overhead_us ? launch.overhead_us : hardware.overhead_us;
  ceiling.achievable_us = std::max(ceiling.compute_us / ceiling.eta, largest.us) + ceiling.overhead_us.value_or(0);
  ceiling.achievable_mfu = ceiling.compute_us / ceiling.achievable_us;
  if (work.transcendentals > 0 && !hardware.exp_g_s)
    ceiling.warnings.push_back(hardware.name + " has no rate for exp, so transcendentals are not charged");
  if (hardware.disturbed)
    ceiling.warnings.emplace_back("the machine was busy during calibration, so this ceiling may be too low");
  return ceiling;
}

Ceiling assess(const Profile& hardware, const Work& work, double us, const Launch& launch) {
  if (!std::isfinite(us) || us <= 0) throw InputError(fmt::format("a time must be above zero and finite, not {}", us));
  Ceiling ceiling = predict(hardware, work, launch);
  ceiling.measured_us = us;
  ceiling.current_mfu = ceiling.compute_us / us;
  // Computed from times and not from FLOP rates, so that it is defined for an operator with no arithmetic too.
  ceiling.gap_to_achievable = ceiling.achievable_us / us;
  if (!std::isfinite(ceiling.gap_to_achievable)) throw InputError(fmt::format("{} us is too short a time", us));
  // If the work itself explains less than this share of the time, the rest is taken for a fixed cost.
  constexpr double least_share_of_work = 0.1;
  ceiling.overhead_bound = ceiling.floor_us < least_share_of_work * us;
  ceiling.ceiling_exceeded = us < ceiling.floor_us * (1 - 1e-9);
  ceiling.done = !ceiling.ceiling_exceeded && ceiling.gap_to_achievable >= done_threshold;
  ceiling.applicable_direction = engine_of(work.op_class) == Engine::matrix;
  ceiling.levers = levers_for(ceiling, hardware, launch);
  ceiling.verdict = verdict_for(ceiling);
  return ceiling;
}

CeilingReport assess_cases(const Profile& hardware, const std::vector<MeasuredWork>& cases) {
  CeilingReport report{.hw = hardware.name};
  for (const MeasuredWork& measured : cases) {
    try {
      if (report.per_case.contains(measured.name)) throw InputError("an earlier case has the same name");
      report.per_case.emplace(measured.name, assess(hardware, measured.work, measured.us, measured.launch));
    } catch (const InputError& error) {
      report.skipped.push_back({measured.name, error.what()});
    }
  }
  report.all_cases_done = !cases.empty() && report.skipped.empty() &&
                          std::ranges::all_of(report.per_case, [](const auto& entry) { return entry.second.done; });
  return report;
}

void require_known_class(const Operator& op) {
  try {
    engine_of(op.op_class);
  } catch (const InputError& error) {
    throw InputError(op.class_location, error.what());
  }
}

}  // namespace opsmith::mfu
