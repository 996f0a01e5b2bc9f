#include "mfu/advice.h"

#include <fmt/core.h>

namespace opsmith::mfu {
namespace {

bool hides_behind_overhead(const Ceiling& ceiling) { return ceiling.overhead_bound && !ceiling.overhead_us; }

std::string overhead_advice(const Ceiling& ceiling) {
  return fmt::format(
      "Overhead-bound, and the overhead is unknown: the work needs only {} of the {}. Time an empty launch and "
      "give it as --overhead-us, or as overhead_us in the profile.",
      format_microseconds(ceiling.floor_us), format_microseconds(ceiling.measured_us));
}

std::string describe_limit(const Ceiling& ceiling) {
  return fmt::format("{}-bound ({})", ceiling.bottleneck, ceiling.limited_by);
}

}  // namespace

Strings levers_for(const Ceiling& ceiling, const Profile& hardware, const Launch& launch) {
  if (!ceiling.applicable_direction || ceiling.ceiling_exceeded) return {};
  Strings levers;
  if (!ceiling.done && hides_behind_overhead(ceiling)) levers.push_back(overhead_advice(ceiling));
  if (!ceiling.done && launch.cores && *launch.cores < hardware.cores)
    levers.push_back(fmt::format("Use more cores: the launch used {} of {}.", *launch.cores, hardware.cores));
  if (!ceiling.done && ceiling.bottleneck == "memory") {
    levers.push_back(fmt::format(
        "Raise the arithmetic intensity, now {:.3g} FLOPs a byte against a ridge of {:.3g}: read each operand once, "
        "reuse tiles, fuse or batch.",
        ceiling.arithmetic_intensity, ceiling.ridge_ai));
  }
  if (!ceiling.done && ceiling.bottleneck == "compute") {
    levers.emplace_back(
        "Look at tiling, tails and pipelining: fit tiles to the registers and the nearest memory, keep edge tiles "
        "off the slow path, and load the next tile while this one is computed.");
  }
  // This is advised even for a kernel at its ceiling, as sending less would move the ceiling itself.
  const auto link = ceiling.times_us.find("link");
  if (link != ceiling.times_us.end() && link->second > ceiling.measured_us / 2) {
    levers.push_back(fmt::format("Overlap or compress the communication: it takes {:.0f}% of the time.",
                                 100 * link->second / ceiling.measured_us));
  }
  return levers;
}

std::string verdict_for(const Ceiling& ceiling) {
  if (ceiling.ceiling_exceeded) {
    return fmt::format("Ceiling exceeded: {} is below the floor of {}, so the measurement or the profile is wrong.",
                       format_microseconds(ceiling.measured_us), format_microseconds(ceiling.floor_us));
  }
  const std::string standing = fmt::format("{:.0f}% of the achievable speed ({}), {}.", 100 * ceiling.gap_to_achievable,
                                           format_microseconds(ceiling.achievable_us), describe_limit(ceiling));
  const char* abstention =
      ceiling.applicable_direction ? "" : " The roofline shows no causes for a vector class: a profile is needed.";
  if (ceiling.done) return "Done: " + standing + abstention;
  return (hides_behind_overhead(ceiling) ? overhead_advice(ceiling) + " " : "") + "Short of the ceiling: " + standing +
         abstention;
}

std::string describe_advice(const CeilingReport& report) {
  std::string text;
  for (const auto& [name, ceiling] : report.per_case) {
    if (!ceiling.done) text += name + ": " + ceiling.verdict + "\n";
  }
  const auto add_once = [&](const char* label, const Strings& lines) {
    for (const std::string& line : lines) text += !text.contains(line) ? label + line + "\n" : "";
  };
  for (const auto& [name, ceiling] : report.per_case) add_once("Try: ", ceiling.levers);
  for (const auto& [name, ceiling] : report.per_case) add_once("Warning: ", ceiling.warnings);
  return text;
}

std::string describe(const Ceiling& ceiling) {
  Strings needs;
  for (const auto& [resource, us] : ceiling.times_us) needs.push_back(resource + " " + format_microseconds(us));
  std::vector<Strings> rows{
      {"ceiling",
       fmt::format("MFU {:.4f} of {:.4g} TFLOP/s, {}", ceiling.mfu_max, ceiling.peak_TFLOPS, describe_limit(ceiling))},
      {"intensity",
       fmt::format("{:.4g} FLOPs a byte; the ridge is at {:.4g}", ceiling.arithmetic_intensity, ceiling.ridge_ai)},
      {"floor", fmt::format("{} ({})", format_microseconds(ceiling.floor_us), join(needs, ", "))},
      {"achievable", fmt::format("{}, MFU {:.4f}", format_microseconds(ceiling.achievable_us), ceiling.achievable_mfu)},
      {"eta", fmt::format("{:.3g}, {}", ceiling.eta, ceiling.eta_provenance)}};
  if (ceiling.measured_us > 0) {
    rows.push_back(
        {"measured", fmt::format("{}, MFU {:.4f}", format_microseconds(ceiling.measured_us), ceiling.current_mfu)});
    rows.push_back({"verdict", ceiling.verdict});
  }
  for (const std::string& lever : ceiling.levers) {
    if (!ceiling.verdict.starts_with(lever)) rows.push_back({"try", lever});
  }
  return format_table(rows);
}

}  // namespace opsmith::mfu
