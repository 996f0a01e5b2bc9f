#include "batch/slurm/slurm.h"

#include <fmt/core.h>
#include <poll.h>
#include <unistd.h>

#include <cerrno>

#include "util/base/error.h"
#include "util/base/hash.h"
#include "util/proc/process.h"

namespace opsmith::batch {
namespace {

constexpr int slurm_command_seconds = 120;

std::string contents_of(const Fd& file) { return read_file(fmt::format("/proc/self/fd/{}", file.get())); }

/// Not run_command, which Ctrl-C ends: a half-done sbatch would leave a job behind, and scancel comes after it.
std::string ask_slurm(const Strings& argv) {
  const Fd out = memory_file("");
  const Fd err = memory_file("");
  Environment environment = inherited_environment();
  // The user's environment may set default filters for squeue and scancel, which could hide our tasks from them.
  std::erase_if(environment,
                [](const auto& variable) { return matches_any({"SQUEUE_*", "SCANCEL_*"}, variable.first); });
  Process process({.argv = argv, .environment = environment, .fds = {{1, out.get()}, {2, err.get()}}});
  pollfd ended{process.exit_fd(), POLLIN, 0};
  while (poll(&ended, 1, slurm_command_seconds * 1000) < 0 && errno == EINTR) {
  }
  if (const ExitStatus status = process.kill(); !status.ok()) {
    throw SurroundingsError(
        ended.revents == 0
            ? fmt::format("{} gave no answer in {} s", argv[0], slurm_command_seconds)
            : fmt::format("{} ended with {}: {}", argv[0], status.describe(), tail(trim(contents_of(err)), 1000)));
  }
  return std::string(trim(contents_of(out)));
}

std::string own_user_option() { return fmt::format("--user={}", getuid()); }

}  // namespace

SlurmArray::SlurmArray(const fs::path& dir) : name_("opsmith-" + sha256(dir.string()).substr(0, 12)) {}

void SlurmArray::submit(int tasks, const Strings& words) const {
  Strings argv{"sbatch", "--job-name=" + name_, fmt::format("--array=0-{}", tasks - 1)};
  argv.append_range(words);
  ask_slurm(argv);
}

bool SlurmArray::is_queued() const {
  return !ask_slurm({"squeue", "--noheader", "--all", "--format=%i", "--name=" + name_, own_user_option()}).empty();
}

void SlurmArray::cancel() const { ask_slurm({"scancel", "--name=" + name_, own_user_option()}); }

}  // namespace opsmith::batch
