#include "measure/lane/lane.h"

#include <fmt/core.h>
#include <unistd.h>

#include <map>
#include <mutex>

#include "measure/lane/remote_client.h"
#include "measure/lane/source_run.h"
#include "measure/lane/wire.h"
#include "measure/toolchain/device_access.h"
#include "util/base/clock.h"
#include "util/base/interrupt.h"
#include "util/base/log.h"
#include "util/fs/paths.h"

namespace opsmith {
namespace {

/// The faults in a row of each lane and target.
class FaultBook {
 public:
  using Key = std::pair<std::string, std::string>;

  void note_fault(const Key& key, const std::string& cause) {
    const std::lock_guard held(mutex_);
    faults_[key] = {faults_[key].count + 1, cause, {}};
  }

  void note_success(const Key& key) {
    const std::lock_guard held(mutex_);
    faults_.erase(key);
  }

  std::optional<std::string> why_parked(const Key& key) {
    const std::lock_guard held(mutex_);
    const Faults& faults = faults_[key];
    return faults.count >= 2 && faults.since.seconds() < 600 ? std::optional(faults.last_cause) : std::nullopt;
  }

 private:
  struct Faults {
    int count = 0;
    std::string last_cause;
    Stopwatch since;
  };
  std::mutex mutex_;
  std::map<Key, Faults> faults_;
};

FaultBook fault_book;

std::string ask_local_worker(const LaneAddress& lane, const Request& request) {
  Command command{.argv = {resource_dir() / "opsmith-worker"}, .fds = {{2, STDERR_FILENO}}};
  // Only what finds tools and folders: a backend's key has no business near a kernel.
  for (const auto& [name, value] : inherited_environment()) {
    if (matches_any({"PATH", "HOME", "TMPDIR", "LD_LIBRARY_PATH", "XDG_*", "OPSMITH_*", "*SAN_OPTIONS"}, name))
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

Evidence measure_on(const LaneAddress& lane, const Request& request) {
  Evidence evidence = ask_worker(lane, request);
  if (lane.text != "local") evidence.lane = lane.text;
  return evidence;
}

Evidence measure_unless_parked(const LaneAddress& lane, const Request& request) {
  const FaultBook::Key key{lane.text, request.target};
  if (const auto cause = fault_book.why_parked(key))
    throw SurroundingsError(fmt::format("the lane {} is parked after two faults. The last: {}", lane.text, *cause));
  try {
    Evidence evidence = measure_on(lane, request);
    fault_book.note_success(key);
    return evidence;
  } catch (const SurroundingsError& error) {
    throw_if_interrupted();
    fault_book.note_fault(key, error.what());
    throw;
  }
}

}  // namespace

Lane::Lane(const std::string& address) : address_(parse_lane_address(address)) {}

Evidence Lane::measure(const Request& request) const {
  return measure_with_source(address_, request, measure_unless_parked);
}

Evidence Lane::measure_unparked(const Request& request) const {
  return measure_with_source(address_, request, measure_on);
}

bool Lane::is_parked(const std::string& target) const {
  return fault_book.why_parked({address_.text, target}).has_value();
}

}  // namespace opsmith
