#include "measure/worker/calibration.h"

#include <unistd.h>

#include <algorithm>
#include <chrono>

#include "measure/cache/lease.h"
#include "measure/toolchain/own_program.h"
#include "mfu/profile_file.h"
#include "plugin/device.h"
#include "util/base/hash.h"
#include "util/base/log.h"
#include "util/base/parallel.h"
#include "util/data/json.h"
#include "util/fs/file_tree.h"
#include "util/fs/paths.h"

namespace opsmith {
namespace {

fs::path calibration_file(const Target& target, const Toolchain& toolchain, const Step& build, const Strings& cores) {
  constexpr long pages_in_a_gibibyte = 1L << 18U;  // a virtual machine's memory varies a little from boot to boot
  const std::string size =
      fmt::format("{} {}", sysconf(_SC_NPROCESSORS_CONF), sysconf(_SC_PHYS_PAGES) / pages_in_a_gibibyte);
  const std::string card = target.device && target.device->card ? target.device->card->name : "";
  const std::string key = sha256_of_parts(
      {size + card, toolchain.identity(), join(build.command, " "), tree_sha256(build.files), join(cores, ",")});
  return cache_dir() / "calibration" / fmt::format("{}-{}-{}.json", target.name, cores.size(), key.substr(0, 16));
}

/// A damaged figure would set a wrong ceiling, and outlive every later calibration if it were the higher one.
Json with_checksum(const mfu::Profile& hardware) {
  Json stored = hardware;
  stored["sha256"] = sha256(dump_json(hardware));
  return stored;
}

std::optional<mfu::Profile> cached_calibration(const fs::path& file) {
  if (!fs::exists(file)) return std::nullopt;
  try {
    const Json stored = read_json(file);
    require_format(stored, mfu::Profile{}.format, file);
    auto hardware = json_as<mfu::Profile>(stored, file);
    if (stored == with_checksum(hardware)) return hardware;
  } catch (const InputError& error) {
    log::debug("calibrating again: {}", error.what());
  }
  return std::nullopt;
}

bool is_worth_retaking(const mfu::Profile& hardware, const fs::path& file) {
  constexpr std::chrono::minutes pause{10};
  return hardware.disturbed && fs::file_time_type::clock::now() - fs::last_write_time(file) > pause;
}

mfu::Profile run_calibration(const Toolchain& toolchain, const Step& build, const Strings& cores, SandboxKind sandbox,
                             const LeasedDevice& device) {
  const OwnProgram program(toolchain, build, "calibration");
  const Lease alone(Lease::Use::timing, device, "calibrating");
  const RunResult run = program.run(cores, sandbox);
  if (!run.ok()) {
    const std::string cause = run.timed_out ? "it timed out" : run.status.describe();
    throw SurroundingsError("cannot calibrate: " + cause + "\n" + tail(run.err, 2000));
  }
  return mfu::read_profile(Document::parse(run.out, "the calibration program's output", "profile"));
}

mfu::Profile best_of_calibrations(mfu::Profile latest, const std::optional<mfu::Profile>& before) {
  if (!before || before->soc != latest.soc) return latest;
  const auto keep_higher = [](auto& figure, const auto& earlier) { figure = std::max(figure, earlier); };
  for (const auto& [dtype, peak] : before->matrix_tflops) keep_higher(latest.matrix_tflops[dtype], peak);
  for (const auto& [dtype, peak] : before->vector_tflops) keep_higher(latest.vector_tflops[dtype], peak);
  keep_higher(latest.exp_g_s, before->exp_g_s);
  for (auto& [name, level] : latest.memory) {
    const auto earlier = before->memory.find(name);
    if (earlier == before->memory.end()) continue;
    keep_higher(level.gb_s, earlier->second.gb_s);
    keep_higher(level.read_gb_s, earlier->second.read_gb_s);
    keep_higher(level.write_gb_s, earlier->second.write_gb_s);
    keep_higher(level.usable_kib, earlier->second.usable_kib);
  }
  if (before->overhead_us) latest.overhead_us = std::min(latest.overhead_us, before->overhead_us);
  latest.disturbed = latest.disturbed && before->disturbed;
  return latest;
}

Strings cores_to_calibrate(int threads) {
  Strings cores;
  for (const int core : first_cores(threads)) cores.push_back(std::to_string(core));
  return cores;
}

}  // namespace

std::vector<int> first_cores(int count) {
  std::vector<int> cores = usable_cores();
  if (count > 0 && count < std::ssize(cores)) cores.resize(static_cast<size_t>(count));
  return cores;
}

mfu::Profile calibrated_profile(const Target& target, int threads, SandboxKind sandbox, bool afresh,
                                std::optional<int> device) {
  if (target.calibration_source.empty() || target.calibration_build.empty())
    throw InputError("the target " + target.name + " has no calibration; name a hardware profile with --hw");
  const Strings cores = cores_to_calibrate(threads);
  const Toolchain toolchain(target.compiler.version, sandbox, device_access(target));
  const Step build = own_program_build(target, target.calibration_source, target.calibration_build, toolchain);
  const fs::path file = calibration_file(target, toolchain, build, cores);
  auto known = cached_calibration(file);
  const auto will_do = [&] { return known && !afresh && !is_worth_retaking(*known, file); };
  if (will_do()) return *known;

  // One lock for all, as two calibrations would disturb each other. Its last holder may have done this one.
  const FileLock lock(file.parent_path() / "lock");
  known = cached_calibration(file);
  if (will_do()) return *known;

  const LeasedDevice leased{target.device != nullptr, device};
  log::info("calibrating {} on {} {}", target.name, cores.size(), cores.size() == 1 ? "core" : "cores");
  mfu::Profile hardware = best_of_calibrations(run_calibration(toolchain, build, cores, sandbox, leased), known);
  if (hardware.disturbed && !known) {
    log::info("the machine was busy; calibrating again");
    hardware = best_of_calibrations(run_calibration(toolchain, build, cores, sandbox, leased), hardware);
  }
  write_json(file, with_checksum(hardware));
  return hardware;
}

}  // namespace opsmith
