#include "agent/program/supervisor.h"

#include <fmt/core.h>
#include <poll.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>

#include "agent/support/memory_limit.h"
#include "agent/support/options.h"
#include "agent/support/secrets.h"
#include "agent/support/transcript.h"
#include "agent/support/watchdog.h"
#include "util/base/interrupt.h"
#include "util/data/json.h"

namespace opsmith {
namespace {

constexpr size_t kept_output = 1500;
constexpr int sandbox_info_fd = 3;

/// Kills the first process of a sandbox, and waits for it. Linux lets that one end only after all the others in the
/// sandbox, which may be later than bubblewrap's own exit. Until then the agent could still replace a file that we are
/// about to read.
class SandboxInit {
 public:
  explicit SandboxInit(const Fd& info) {
    std::string text;
    std::array<char, 1024> chunk{};
    for (ssize_t got = 0; (got = read(info.get(), chunk.data(), chunk.size())) > 0;) {
      text.append(chunk.data(), static_cast<size_t>(got));
    }
    const Json facts = Json::parse(text, nullptr, false);
    if (facts.contains("child-pid"))
      pidfd_ = Fd(static_cast<int>(syscall(SYS_pidfd_open, facts["child-pid"].get<int>(), 0)));
  }
  SandboxInit(const SandboxInit&) = delete;
  SandboxInit& operator=(const SandboxInit&) = delete;
  ~SandboxInit() {
    if (!pidfd_) return;
    syscall(SYS_pidfd_send_signal, pidfd_.get(), SIGKILL, nullptr, 0);
    pollfd ended{pidfd_.get(), POLLIN, 0};
    poll(&ended, 1, 30000);
  }

 private:
  Fd pidfd_;
};

/// One of the program's two output streams.
class OutputStream {
 public:
  OutputStream(Transcript& transcript, EventReader* events)
      : lines_([this, &transcript, events](std::string_view line) {
          transcript.add_line(line);
          if (events != nullptr) events->read_line(line);
          // Old output is dropped by whole lines. A cut inside a secret would leave a part that redact cannot
          // recognize.
          if (recent_.size() > 4 * kept_output) recent_.erase(0, recent_.rfind('\n', recent_.size() - kept_output) + 1);
          recent_.append(line).push_back('\n');
        }) {}

  int child_end() const { return pipe_.write_end.get(); }
  void close_child_end() { pipe_.write_end.close(); }
  pollfd watch() const { return {pipe_.read_end.get(), POLLIN, 0}; }

  /// Reads once if `polled` says that it can.
  bool pump(const pollfd& polled) {
    if (polled.revents == 0) return false;
    const ssize_t got = read(pipe_.read_end.get(), chunk_.data(), chunk_.size());
    if (got <= 0) pipe_.read_end.close();
    if (got > 0) lines_.feed({chunk_.data(), static_cast<size_t>(got)});
    return got > 0;
  }

  /// Takes what the pipe still holds, and returns the end of the stream. A stray writer cannot keep us here.
  std::string finish(const Strings& secrets) {
    std::array<pollfd, 1> polled{watch()};
    for (int reads = 0; reads < 32 && wait_for_fds(polled, 0) && pump(polled[0]); ++reads) {
    }
    lines_.finish();
    return tail(trim(redact(recent_, secrets)), kept_output);
  }

 private:
  Pipe pipe_;
  std::string chunk_ = std::string(size_t{64} << 10U, '\0');
  std::string recent_;
  LineSplitter lines_;
};

/// Returns when the program has exited or must be ended.
ProgramEnd watch_program(Process& process, OutputStream& out, OutputStream& err, const Turn& turn,
                         const EventReader& events) {
  Watchdog watchdog(turn);
  MemoryLimit memory(process.pid(), turn.options);
  const double tick = std::min(watchdog.tick(), MemoryLimit::poll_seconds);
  Stopwatch since_result;
  Usage noted;
  while (!events.must_stop()) {
    std::array<pollfd, 3> fds{out.watch(), err.watch(), pollfd{process.exit_fd(), POLLIN, 0}};
    const bool had_result = events.has_result();
    wait_for_fds(fds, had_result ? std::min(tick, turn.limits.grace) : tick);
    const bool printed_out = out.pump(fds[0]);
    const bool printed_err = err.pump(fds[1]);
    if (printed_out || printed_err) watchdog.heard();
    if (events.envelope().usage != noted) {
      noted = events.envelope().usage;
      turn.note_usage(noted);
    }
    // Stop when the program exits, and not when its pipes close: a child of it may hold them open.
    if (fds[2].revents != 0) return {.status = process.kill()};
    if (!had_result) since_result = {};
    if (events.has_result()) {
      if (since_result.seconds() >= turn.limits.grace) break;
    } else if (const auto limit = watchdog.overdue()) {
      return {.overdue = *limit};
    } else if (const auto too_much = memory.exceeded()) {
      return {.overdue = *too_much};
    } else if (turn.dollars_left && priced(events.envelope().usage, turn.options).dollars > *turn.dollars_left) {
      return {.overdue = "stopped at the end of the budget in dollars"};
    }
  }
  return {};
}

}  // namespace

ProgramEnd supervise(Command command, SandboxPolicy policy, const Turn& turn, EventReader& events) {
  Transcript transcript(turn.stream, turn.secrets);
  OutputStream out(transcript, &events);
  OutputStream err(transcript, nullptr);
  const Fd brief = memory_file(turn.brief);
  Pipe info;
  command.fds = {{0, brief.get()}, {1, out.child_end()}, {2, err.child_end()}};
  command.limits[RLIMIT_CORE] = 0;  // a core file would hold the keys
  if (turn.sandbox == SandboxKind::bubblewrap) {
    command.fds[sandbox_info_fd] = info.write_end.get();
    policy.extra_flags.insert(policy.extra_flags.end(), {"--info-fd", std::to_string(sandbox_info_fd)});
  }
  ProgramEnd end;
  {
    Process process(sandboxed(std::move(command), policy, turn.sandbox));
    out.close_child_end();
    err.close_child_end();
    info.write_end.close();
    const SandboxInit init(info.read_end);
    end = watch_program(process, out, err, turn, events);
  }
  end.out = out.finish(turn.secrets);
  end.err = err.finish(turn.secrets);
  return end;
}

}  // namespace opsmith
