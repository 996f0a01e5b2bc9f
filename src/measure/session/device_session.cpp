// A kernel that computes on a device. Its runner copies the arena to the device before a call, and back after it.

#include <fmt/core.h>
#include <sys/resource.h>

#include "measure/session/runner_process.h"
#include "measure/session/syscall_filter.h"
#include "plugin/device.h"
#include "util/fs/paths.h"

namespace opsmith {
namespace {

/// For a driver to start, or for a tool to do its own work.
constexpr double driver_seconds = 120;
/// A driver prepares a kernel when it is first launched.
constexpr double first_launch_seconds = 10;

/// With its program's full path. A missing one is a SurroundingsError.
Strings tool_words(const Tool& tool) {
  Strings words = tool.command;
  if (words.empty()) return words;
  const auto program = find_program(words.front());
  if (!program) throw SurroundingsError(words.front() + " is not in PATH");
  words.front() = *program;
  for (std::string& word : words) word = replace_all(word, "{output}", tool.reports.native());
  return words;
}

/// The lines in which a sanitizer names a fault.
std::string tool_report(const Device& device, const std::string& printed) {
  Strings lines = split(printed, '\n');
  std::erase_if(lines, [&](const std::string& line) { return !matches_any(device.report_lines, line); });
  return head(replace_all(join(lines, "\n"), std::string(step_folder) + "/", ""), 1500);
}

RunnerLaunch device_launch(const SessionSetup& setup, const Arena& arena) {
  RunnerLaunch launch = plain_launch(setup);
  Command& command = launch.command;
  const Strings tool = tool_words(setup.tool);
  command.argv.insert(command.argv.begin(), tool.begin(), tool.end());
  command.environment["PATH"] = "/usr/bin:/bin";
  if (setup.sanitized) command.environment["OPSMITH_EXACT_ALLOCATIONS"] = "1";
  if (tool.empty()) {
    // Drivers reserve far more addresses than they use, so the limit is on what is written.
    constexpr int64_t driver_memory = int64_t{12} << 30U;
    constexpr int64_t copies_of_the_tensors = 4;
    command.limits[RLIMIT_DATA] = driver_memory + copies_of_the_tensors * static_cast<int64_t>(arena.size());
  }
  launch.policy.add_system_programs();
  if (!setup.tool.reports.empty()) {
    launch.policy.mounts.push_back({setup.tool.reports, setup.tool.reports, Access::write});
    command.environment["HOME"] = "/tmp";  // for a profiler's settings
  }
  setup.builder->toolchain().grant_runtime(command, launch.policy);
  launch.find_report = [device = setup.builder->target().device](const std::string& printed) {
    return tool_report(*device, printed);
  };
  return launch;
}

/// The name that the runner printed when it opened the device.
std::string announced_device(const std::string& printed) {
  constexpr std::string_view mark = "device: ";
  std::string name;
  for (const std::string& line : split(printed, '\n')) {
    if (line.starts_with(mark)) name = printable(line.substr(mark.size()));
  }
  return name;
}

/// A card other than the profile's would get a wrong ceiling, so it is an InputError.
void require_expected_device(const Device& device, const std::string& name) {
  if (device.models.empty()) return;
  const Strings& expected = device.models.front().names;
  // A tool may hold back what the runner prints. The kernel has run without one by then.
  if (expected.empty() || name.empty() || matches_any(expected, name)) return;
  const char* remedy = device.probe_source.empty()
                           ? "Name its own with --hw; `opsmith mfu calibrate --target TARGET --out FILE` measures one."
                           : "Leave --hw out, and the device's own is used.";
  throw InputError(
      fmt::format("the device is '{}', but the hardware profile is for {}. {}", name, join(expected, " or "), remedy));
}

class DeviceSession : public Session {
 public:
  DeviceSession(const SessionSetup& setup, Arena& arena, RunnerLaunch launch)
      : setup_(setup), arena_(arena), runner_(setup, arena, std::move(launch)) {}

  void await_start() override { runner_.await_start(); }

  void open() override {
    runner_.await_start();
    try {
      runner_.exchange(protocol::Verb::open, driver_seconds);
    } catch (const KernelFault& thrown) {
      throw SurroundingsError("the device cannot be used: " + thrown.fault.detail);
    }
    has_clock_ = runner_.reply().number != 0;
    device_name_ = announced_device(runner_.take_printed());
    require_expected_device(*setup_.builder->target().device, device_name_);
  }

  CallFacts run(const Truth& truth, size_t first_call, const protocol::Arrangement& arrangement) override {
    double limit = call_time_limit(truth, setup_) + (setup_.tool.command.empty() ? 0 : driver_seconds);
    if (!std::exchange(is_loaded_, true)) {
      open();
      runner_.measure_handshake();
      if (has_clock_ && !setup_.sanitized) clock_.emplace(read_empty_calls());
      runner_.exchange(protocol::Verb::load, driver_seconds);
      limit += first_launch_seconds;
    }
    runner_.arrange(truth.trial(), arrangement, limit);
    runner_.freezer().pin(setup_.cores);
    arena_.fill(arrangement, truth, first_call);
    runner_.exchange(protocol::Verb::upload, driver_seconds);
    CallFacts facts = clock_ && truth.trial().is_timed ? call_singly(arrangement.calls, limit) : call_at_once(limit);
    facts.device = device_name_;
    facts.left_its_stream = runner_.reply().left_its_stream != 0;
    runner_.exchange(protocol::Verb::download, driver_seconds);
    runner_.require_no_report();
    runner_.require_intact_bands();
    return facts;
  }

  void finish() override {
    if (setup_.tool.command.empty()) return;
    runner_.await_exit(driver_seconds);
    runner_.require_no_report();
  }

 private:
  bool is_profiled() const { return !setup_.tool.reports.empty(); }

  ClockReading read_next_call(double limit) {
    const double host = runner_.exchange(protocol::Verb::clocked_call, limit);
    const protocol::Reply& reply = runner_.reply();
    return {host, 1e-9 * static_cast<double>(reply.event_nanoseconds),
            1e-9 * static_cast<double>(reply.launch_nanoseconds)};
  }

  std::vector<ClockReading> read_empty_calls() {
    constexpr size_t enough_for_a_median = 15;
    // With both ends on one core, as they are in a timing.
    runner_.freezer().pin(setup_.cores);
    const PinnedScope beside({setup_.cores.front()});
    std::vector<ClockReading> readings(is_profiled() ? 1 : enough_for_a_median);
    for (ClockReading& reading : readings) reading = read_next_call(driver_seconds);
    return readings;
  }

  CallFacts call_at_once(double limit) {
    const double seconds = runner_.call(limit);
    return {.seconds = seconds, .launches = static_cast<int64_t>(runner_.reply().number)};
  }

  /// Each call finds the device idle and its caches cold, as it does under the vendor's profiler.
  CallFacts call_singly(size_t calls, double limit) {
    // A profiler repeats each launch many times, and one call tells it all.
    if (is_profiled()) calls = 1;
    ClockReading sum;
    int64_t fewest_launches = INT64_MAX;
    for (size_t call = 0; call < calls; ++call) {
      sum += clock_->net(read_next_call(limit));
      fewest_launches = std::min(fewest_launches, static_cast<int64_t>(runner_.reply().number));
    }
    return {.seconds = DeviceClock::charged_seconds(sum, calls), .launches = fewest_launches, .clocks = sum};
  }

  const SessionSetup& setup_;
  Arena& arena_;
  RunnerProcess runner_;
  bool is_loaded_ = false;
  bool has_clock_ = false;
  std::optional<DeviceClock> clock_;
  std::string device_name_;
};

}  // namespace

std::unique_ptr<Session> start_device_session(const SessionSetup& setup, Arena& arena) {
  // A tool talks to its part inside the runner by sockets and files, so there is no filter. Its calls are not timed.
  const Fd filter =
      setup.tool.command.empty() ? make_syscall_filter(setup.builder->target().device->system_calls) : memory_file("");
  RunnerLaunch launch = device_launch(setup, arena);
  launch.filter_fd = filter.get();
  return std::make_unique<DeviceSession>(setup, arena, std::move(launch));
}

}  // namespace opsmith
