#include "util/proc/process.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <charconv>
#include <csignal>
#include <cstring>

#include "util/base/interrupt.h"
#include "util/base/time_limit.h"
#include "util/fs/paths.h"
#include "util/fs/warden.h"

#ifdef __SANITIZE_THREAD__
// ThreadSanitizer intercepts clone() and treats it as a fork, which is wrong for a child that shares our memory.
// __clone is glibc's other name for the same function, and is not intercepted.
extern "C" decltype(clone) __clone;
#define clone __clone
#endif

namespace opsmith {
namespace {

/// All that the child needs, made beforehand: it shares our memory and must not allocate.
struct Launch {
  const Command* command;
  const char* program;
  char** argv;
  char** environment;
  std::vector<std::pair<int, Fd>> fds;
  pid_t parent;
  int error = 0;
};

bool prepare_child(const Launch& launch) {
  if (setsid() < 0 || prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != launch.parent) return false;
  std::array<char, 16> group{};
  warden::watch({group.data(), std::to_chars(group.begin(), group.end(), getpid()).ptr});
  close_range(3, ~0U, CLOSE_RANGE_CLOEXEC);
  for (const auto& [number, fd] : launch.fds) {
    // Not dup2(), which ThreadSanitizer would take for a change of the parent's descriptors.
    if (syscall(SYS_dup3, fd.get(), number, 0) < 0) return false;
  }
  for (const auto& [resource, value] : launch.command->limits) {
    rlimit limit{};
    getrlimit(resource, &limit);
    limit.rlim_cur = limit.rlim_max = std::min(limit.rlim_max, static_cast<rlim_t>(value));
    if (setrlimit(resource, &limit) != 0) return false;
  }
  std::signal(SIGPIPE, SIG_DFL);
  return launch.command->directory.empty() || chdir(launch.command->directory.c_str()) == 0;
}

__attribute__((no_sanitize("address", "thread"))) int become_child(void* argument) {
  auto& launch = *static_cast<Launch*>(argument);
  if (prepare_child(launch)) execve(launch.program, launch.argv, launch.environment);
  launch.error = errno;
  return 127;
}

std::vector<char*> c_strings(Strings& strings) {
  std::vector<char*> pointers;
  for (auto& text : strings) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

/// Duplicates the descriptors to numbers above all that the child is to get. Otherwise moving one to its number could
/// overwrite another that has not been moved yet.
std::vector<std::pair<int, Fd>> lift_fds(std::map<int, int> fds) {
  const Fd null(open("/dev/null", O_RDWR | O_CLOEXEC));
  for (const int number : {0, 1, 2}) fds.emplace(number, null.get());
  std::vector<std::pair<int, Fd>> lifted;
  for (const auto& [number, fd] : fds) {
    lifted.emplace_back(number, fcntl(fd, F_DUPFD_CLOEXEC, fds.rbegin()->first + 1));
    if (!lifted.back().second) throw_errno("pass a file to a child");
  }
  return lifted;
}

}  // namespace

Environment inherited_environment() {
  Environment all;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (const char* equals = std::strchr(*entry, '='))
      all.emplace(std::string(*entry, static_cast<size_t>(equals - *entry)), equals + 1);
  }
  return all;
}

std::string ExitStatus::describe() const {
  return signal != 0 ? fmt::format("signal {} ({})", signal, strsignal(signal)) : fmt::format("exit status {}", code);
}

Process::Process(const Command& command) {
  const auto program = find_program(command.argv.at(0));
  if (!program) throw SurroundingsError(fmt::format("cannot run {}: no such executable", command.argv[0]));
  warden::start();
  Strings arguments = command.argv;
  Strings variables;
  for (const auto& [name, value] : command.environment) variables.push_back(fmt::format("{}={}", name, value));
  auto argv = c_strings(arguments);
  auto environment = c_strings(variables);
  Launch launch{&command, program->c_str(), argv.data(), environment.data(), lift_fds(command.fds), getpid()};

  // Like posix_spawn, which can set neither limits nor the parent-death signal.
  std::vector<char> stack(size_t{64} << 10U);
  int exit_fd = -1;
  pid_ = clone(become_child, stack.data() + stack.size(), CLONE_VM | CLONE_VFORK | CLONE_PIDFD | SIGCHLD, &launch,
               &exit_fd);
  if (pid_ < 0) throw_errno("start " + command.argv[0]);
  exit_fd_ = Fd(exit_fd);
  if (launch.error != 0) {
    kill();
    errno = launch.error;
    throw_errno("run " + command.argv[0]);
  }
}

Process::~Process() { kill(); }

std::optional<ExitStatus> Process::wait(double seconds) {
  std::array<pollfd, 1> ended{{{exit_fd(), POLLIN, 0}}};
  if (!status_ && !wait_for_fds(ended, seconds)) return std::nullopt;
  return kill();
}

void Process::signal(int number) const {
  if (!status_) ::kill(-pid_, number);
}

ExitStatus Process::kill() {
  if (!status_) {
    // Signal the group before reaping its leader. Afterwards the system may give the same id to another group.
    signal(SIGKILL);
    warden::release(std::to_string(pid_));
    int raw = 0;
    while (waitpid(pid_, &raw, 0) < 0 && errno == EINTR) {
    }
    status_ = WIFSIGNALED(raw) ? ExitStatus{0, WTERMSIG(raw)} : ExitStatus{WEXITSTATUS(raw), 0};
  }
  return *status_;
}

RunResult run_command(Command command, const RunOptions& options) {
  const Fd input = memory_file(options.input);
  Pipe out;
  Pipe err;
  command.fds.insert({{0, input.get()}, {1, out.write_end.get()}, {2, err.write_end.get()}});
  Process process(command);
  out.write_end.close();
  err.write_end.close();

  RunResult result;
  std::array<pollfd, 3> fds{
      {{out.read_end.get(), POLLIN, 0}, {err.read_end.get(), POLLIN, 0}, {process.exit_fd(), POLLIN, 0}}};
  const auto drain = [&](pollfd& stream, std::string& text) {
    if (stream.revents == 0) return false;
    std::array<char, 16384> chunk{};
    const ssize_t got = read(stream.fd, chunk.data(), chunk.size());
    if (got <= 0) stream.fd = -1;
    if (got > 0) text.append(chunk.data(), std::min(static_cast<size_t>(got), options.max_output - text.size()));
    return true;
  };
  const double slice_seconds = options.while_running ? 0.02 : 0.25;
  for (TimeLimit limit(options.timeout_seconds); !result.timed_out;) {
    if (options.while_running) options.while_running(process);
    limit.wait(fds, std::min(slice_seconds, options.timeout_seconds));
    const bool read_out = drain(fds[0], result.out);
    const bool read_err = drain(fds[1], result.err);
    // Stop when the child exits, and not when the pipes close: a grandchild may hold them open.
    if (fds[2].revents != 0 && !read_out && !read_err) break;
    result.timed_out = limit.is_over();
  }
  result.status = process.kill();
  return result;
}

}  // namespace opsmith
