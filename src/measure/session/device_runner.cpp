#include "measure/session/device_runner.h"

#include <fmt/core.h>
#include <sys/resource.h>

#include "util/fs/paths.h"

namespace opsmith {

Command device_runner_command(const RunnerSetup& setup, size_t arena_bytes) {
  Command command{.argv = setup.tool, .limits = {{RLIMIT_CORE, 0}}};
  command.argv.insert(command.argv.end(), {"/kernel/runner", "/kernel/kernel.so"});
  for (const auto& [name, value] : setup.environment)
    command.environment[name] = replace_all(value, "{cores}", std::to_string(setup.cores.size()));
  command.environment["PATH"] = "/usr/bin:/bin";
  if (setup.sanitized) command.environment["OPSMITH_EXACT_ALLOCATIONS"] = "1";
  // Drivers reserve far more addresses than they use, so the limit is on what is written.
  if (setup.tool.empty()) command.limits[RLIMIT_DATA] = (int64_t{12} << 30U) + 4 * static_cast<int64_t>(arena_bytes);
  SandboxPolicy policy{.mounts = {{setup.folder, "/kernel"}}};
  policy.add_system_programs();
  if (!setup.reports.empty()) policy.mounts.push_back({setup.reports, setup.reports, Access::write});
  setup.access.grant(command, policy);
  return sandboxed(command, policy, setup.sandbox);
}

Strings locate_tool(Strings tool, const fs::path& reports) {
  const auto program = find_program(tool.front());
  if (!program) throw SurroundingsError(tool.front() + " is not in PATH");
  tool.front() = *program;
  for (std::string& word : tool) word = replace_all(word, "{output}", reports.native());
  return tool;
}

std::string announced_device(const std::string& printed) {
  constexpr std::string_view mark = "device: ";
  std::string name;
  for (const std::string& line : split(printed, '\n')) {
    if (line.starts_with(mark)) name = printable(line.substr(mark.size()));
  }
  return name;
}

void require_expected_device(const Device& device, const std::string& name) {
  if (device.models.empty()) return;
  const Strings& expected = device.models.front().names;
  // A tool may hold back what the runner prints. The kernel has run without one by then.
  if (expected.empty() || name.empty() || matches_any(expected, name)) return;
  throw InputError(
      fmt::format("the device is '{}', but the hardware profile is for {}. Name its own with --hw; `opsmith mfu "
                  "calibrate --target TARGET --out FILE` measures one.",
                  name, join(expected, " or ")));
}

std::string tool_report(const Device& device, const std::string& printed) {
  Strings lines = split(printed, '\n');
  std::erase_if(lines, [&](const std::string& line) { return !matches_any(device.report_lines, line); });
  return head(replace_all(join(lines, "\n"), "/.kernel/", ""), 1500);
}

}  // namespace opsmith
