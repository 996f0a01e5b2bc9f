// A host's runner that another program starts, as qemu does one for another processor.

#include <sys/resource.h>

#include "measure/session/host_session.h"
#include "measure/session/syscall_filter.h"

namespace opsmith {

std::unique_ptr<Session> start_emulated_session(const SessionSetup& setup, Arena& arena) {
  constexpr double emulator_slowdown = 20;
  RunnerLaunch launch = host_launch(setup, arena);
  Strings launcher = setup.builder->target().launcher;
  launcher.front() = launcher_program(launcher);
  for (const std::string& word : launcher) {
    if (word.starts_with('/')) launch.policy.mounts.push_back({word, word});
  }
  launch.command.argv.insert(launch.command.argv.begin(), launcher.begin(), launcher.end());
  // qemu serves /proc from files in memory, which no limit on addresses counts.
  launch.command.limits[RLIMIT_FSIZE] = int64_t{1} << 20U;

  // An emulated runner cannot install a filter, so it gets an empty one, and the sandbox installs one on the emulator.
  constexpr int sandbox_filter_fd = 20;
  const Fd for_runner = memory_file("");
  const Fd for_sandbox = make_launcher_filter();
  launch.filter_fd = for_runner.get();
  launch.command.fds[sandbox_filter_fd] = for_sandbox.get();
  launch.policy.extra_flags = {"--seccomp", std::to_string(sandbox_filter_fd)};
  return std::make_unique<HostSession>(setup, arena, std::move(launch), emulator_slowdown);
}

}  // namespace opsmith
