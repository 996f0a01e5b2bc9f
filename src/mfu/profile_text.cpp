#include <fmt/core.h>

#include "mfu/profile.h"
#include "util/base/text.h"

namespace opsmith::mfu {
namespace {

std::string list_by_dtype(const std::map<std::string, double>& figures, const char* unit) {
  Strings parts;
  for (const auto& [dtype, figure] : figures) parts.push_back(fmt::format("{} {:.5g}", dtype, figure));
  return join(parts, ", ") + " " + unit;
}

std::string describe_level(const MemoryLevel& level) {
  std::string text = format_bytes(level.kib * 1024) + (level.per_core ? " a core" : "");
  if (level.usable_kib) text += fmt::format(" ({} usable)", format_bytes(*level.usable_kib * 1024));
  if (level.gb_s) text += fmt::format(", {:.4g} GB/s", *level.gb_s);
  if (level.read_gb_s) text += fmt::format(", reads {:.4g}", *level.read_gb_s);
  if (level.write_gb_s) text += fmt::format(", writes {:.4g}", *level.write_gb_s);
  return text;
}

}  // namespace

std::string describe(const Profile& hardware) {
  std::string text = fmt::format("{}: {}\n", hardware.name, hardware.description);
  const auto add = [&](const std::string& figure, const std::string& value) {
    text += fmt::format("  {:<24}{}\n", figure, value);
    if (hardware.sources.contains(figure)) text += fmt::format("  {:<24}  ({})\n", "", hardware.sources.at(figure));
  };
  const auto add_number = [&](const std::string& figure, const auto& value) {
    if (value) add(figure, fmt::format("{:.4g}", static_cast<double>(*value)));
  };
  const auto add_peaks = [&](const std::string& figure, const std::map<std::string, double>& peaks, const char* unit) {
    if (!peaks.empty()) add(figure, list_by_dtype(peaks, unit));
  };
  add("cores", std::to_string(hardware.cores));
  add_number("vector_cores", hardware.vector_cores);
  add_number("clock_ghz", hardware.clock_ghz);
  add_peaks("matrix_flops_per_cycle", hardware.matrix_flops_per_cycle, "a core");
  add_peaks("matrix_tflops", hardware.peaks(Engine::matrix), "TFLOP/s");
  add_peaks("vector_tflops", hardware.vector_tflops, "TFLOP/s");
  add_number("exp_g_s", hardware.exp_g_s);
  for (const auto& [name, level] : hardware.levels()) add("memory." + name, describe_level(level));
  add_number("accumulator_kib", hardware.accumulator_kib);
  add_number("link_gb_s", hardware.link_gb_s);
  add_number("overhead_us", hardware.overhead_us);
  for (const auto& [op_class, eta] : hardware.eta)
    add("eta." + op_class, fmt::format("{} on {}: {}", eta.value, eta.date, eta.method));
  return text;
}

}  // namespace opsmith::mfu
