#include "measure/lane/lane.h"

#include <unistd.h>

#include <algorithm>

#include "gates/core_gates.h"
#include "gates/precision_rule.h"
#include "gates/witness.h"
#include "measure/lane/remote_client.h"
#include "measure/lane/source_run.h"
#include "measure/lane/wire.h"
#include "measure/toolchain/device_access.h"
#include "util/base/log.h"
#include "util/fs/paths.h"

namespace opsmith {
namespace {

std::string ask_local_worker(const LaneAddress& lane, const Request& request) {
  Command command{.argv = {resource_dir() / "opsmith-worker"}, .fds = {{2, STDERR_FILENO}}};
  // Only what finds tools and folders: a backend's key has no business near a kernel.
  for (const auto& [name, value] : inherited_environment()) {
    if (matches_any({"PATH", "HOME", "TMPDIR", "CXX", "LD_LIBRARY_PATH", "XDG_*", "OPSMITH_*", "*SAN_OPTIONS"}, name))
      command.environment[name] = value;
  }
  command.environment.merge(device_variables(request));
  if (!log::is_shown(log::Level::info)) command.argv.emplace_back("--quiet");
  const RunResult result =
      run_command(command, {encode_request(request), static_cast<double>(lane.timeout_seconds), size_t{1} << 30U});
  if (result.timed_out) throw lane_timed_out(lane);
  if (!result.ok()) throw SurroundingsError("the measuring worker ended with " + result.status.describe());
  return result.out;
}

Evidence ask_worker(const LaneAddress& lane, Request request) {
  request.device = lane.device;
  if (!lane.is_remote()) return decode_answer(ask_local_worker(lane, request));
  if (!request.hw.empty()) request.profile = mfu::load_profile(request.hw);
  return with_context("measuring on " + lane.text, [&] { return decode_answer(ask_remote_worker(lane, request)); });
}

/// A calibration on a busy machine reads low. So a right kernel that seems faster than the hardware gets a fresh one,
/// before a gate holds that against it.
void recalibrate_if_outrun(const LaneAddress& lane, const Request& request, Evidence& evidence) {
  const bool is_right = !evidence.trials.empty() && std::ranges::all_of(evidence.trials, is_precise);
  if (!request.hw.empty() || !is_right || implausible_case(ceiling_report(request.op, evidence)).empty()) return;
  Request calibration = request;
  calibration.task = Task::calibrate;
  const Evidence fresh = ask_worker(lane, calibration);
  evidence.hardware = fresh.hardware;
  evidence.seconds.calibrating += fresh.seconds.total;
  evidence.seconds.total += fresh.seconds.total;
}

Evidence measure_on(const LaneAddress& lane, const Request& request) {
  Evidence evidence = ask_worker(lane, request);
  if (lane.text != "local") evidence.lane = lane.text;
  if (const auto tried = std::exchange(evidence.trivial_kernels, std::nullopt))
    require_hard_operator(request.op, *tried);
  require_sound_baseline(request, evidence);
  if (const std::string problem = witness_problem(evidence.baseline); !problem.empty() && request.task == Task::prepare)
    log::warn("no speed-up will be stated, as the baseline is broken: {}", problem);
  recalibrate_if_outrun(lane, request, evidence);
  return evidence;
}

}  // namespace

Lane::Lane(const std::string& address) : address_(parse_lane_address(address)) {}

Evidence Lane::measure(const Request& request) const { return measure_with_source(address_, request, measure_on); }

}  // namespace opsmith
