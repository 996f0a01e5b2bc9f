#include "measure/session/launcher.h"

#include <sys/resource.h>

#include "measure/session/syscall_filter.h"
#include "measure/toolchain/builder.h"
#include "runner/protocol.h"
#include "util/base/error.h"
#include "util/fs/paths.h"

namespace opsmith {
namespace {

constexpr int sandbox_filter_fd = 20;

}  // namespace

void add_launcher(const Strings& launcher, Command& command, SandboxPolicy& policy) {
  Strings words = launcher;
  words[0] = launcher_program(launcher);
  for (const std::string& word : words) {
    if (word.starts_with('/')) policy.mounts.push_back({word, word});
  }
  command.argv.insert(command.argv.begin(), words.begin(), words.end());
  // qemu serves /proc from files in memory, which no limit on addresses counts.
  command.limits[RLIMIT_FSIZE] = int64_t{1} << 20U;
  policy.extra_flags.insert(policy.extra_flags.end(), {"--seccomp", std::to_string(sandbox_filter_fd)});
}

LauncherFilter::LauncherFilter(Command& command) : for_runner_(memory_file("")), for_sandbox_(make_launcher_filter()) {
  command.fds[protocol::filter_fd] = for_runner_.get();
  command.fds[sandbox_filter_fd] = for_sandbox_.get();
}

}  // namespace opsmith
