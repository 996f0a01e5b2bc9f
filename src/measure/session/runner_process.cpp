#include "measure/session/runner_process.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include <atomic>
#include <cstring>

#include "measure/session/core_waits.h"
#include "measure/session/fault_words.h"
#include "util/base/clock.h"
#include "util/base/interrupt.h"
#include "util/base/time_limit.h"

namespace opsmith {
namespace {

constexpr size_t max_printed = size_t{1} << 20U;
/// For a runner to start or answer with no kernel in it, however busy the machine is.
constexpr double idle_runner_seconds = 120;
/// How often a running kernel's threads are counted.
constexpr double watch_seconds = 0.05;

size_t max_threads(const SessionSetup& setup) {
  constexpr size_t for_any_kernel = 64;
  constexpr size_t for_each_core = 4;
  return for_any_kernel + for_each_core * setup.cores.size();
}

/// Reads the runner's first message. The system stamps it with the sender's id as we see it.
pid_t receive_sender(int channel) {
  protocol::Reply hello;
  iovec body{&hello, sizeof hello};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(ucred))> control{};
  msghdr message{.msg_iov = &body, .msg_iovlen = 1, .msg_control = control.data(), .msg_controllen = control.size()};
  ucred sender{};
  if (recvmsg(channel, &message, MSG_DONTWAIT) == sizeof hello && CMSG_FIRSTHDR(&message) != nullptr) {
    std::memcpy(&sender, CMSG_DATA(CMSG_FIRSTHDR(&message)), sizeof sender);
  }
  return sender.pid;
}

}  // namespace

RunnerLaunch plain_launch(const SessionSetup& setup) {
  RunnerLaunch launch;
  launch.command = {.argv = {"/kernel/runner", "/kernel/kernel.so"}, .limits = {{RLIMIT_CORE, 0}}};
  for (const auto& [name, value] : setup.builder->target().environment)
    launch.command.environment[name] = replace_all(value, "{cores}", std::to_string(setup.cores.size()));
  launch.policy.mounts.push_back({setup.folder, "/kernel"});
  return launch;
}

double call_time_limit(const Truth& truth, const SessionSetup& setup, double slowdown) {
  constexpr double for_any_trial = 4;
  constexpr double for_each_call = 0.01;
  constexpr double times_the_reference = 40;
  constexpr double sanitizer_slowdown = 10;
  if (setup.sanitized) slowdown *= sanitizer_slowdown;
  return for_any_trial + for_each_call * static_cast<double>(truth.trial().calls) +
         times_the_reference * slowdown * truth.header().reference_seconds;
}

RunnerProcess::RunnerProcess(const SessionSetup& setup, Arena& arena, RunnerLaunch launch)
    : setup_(setup), arena_(arena), find_report_(std::move(launch.find_report)) {
  static std::atomic<uint64_t> started{0};
  serial_ = ++started;
  auto [ours, theirs] = message_socket_pair();
  channel_ = std::move(ours);
  const int on = 1;
  setsockopt(channel_.get(), SOL_SOCKET, SO_PASSCRED, &on, sizeof on);
  Pipe output;
  fcntl(output.read_end.get(), F_SETFL, O_NONBLOCK);
  Command command = sandboxed(std::move(launch.command), launch.policy, setup.sandbox);
  command.fds.insert({{1, output.write_end.get()},
                      {2, output.write_end.get()},
                      {protocol::channel_fd, theirs.get()},
                      {protocol::first_arena_fd, arena.fd(0)},
                      {protocol::first_arena_fd + 1, arena.fd(1)},
                      {protocol::filter_fd, launch.filter_fd}});
  const PinnedScope pinned(setup.cores);  // runtimes count their cores as they start
  process_ = std::make_unique<Process>(command);
  output_ = std::move(output.read_end);
}

RunnerProcess::~RunnerProcess() {
  if (freezer_) freezer_->kill();
}

void RunnerProcess::await_start() {
  if (freezer_) return;
  std::array<pollfd, 1> channel{{{channel_.get(), POLLIN, 0}}};
  for (TimeLimit limit(idle_runner_seconds); !limit.wait(channel, 1) && !limit.is_over();) {
  }
  pid_ = receive_sender(channel_.get());
  if (pid_ <= 0) {
    drain_output();
    require_sandbox(setup_.sandbox);
    throw SurroundingsError("the runner did not start: " + tail(trim(printed_), 1000));
  }
  freezer_.emplace(pid_);
  freezer_->stop();
  freezer_->pin(setup_.cores);
}

void RunnerProcess::measure_handshake() {
  // The least of a few is what every call pays.
  constexpr int tries = 6;
  const PinnedScope beside({setup_.cores.front()});
  handshake_seconds_ = idle_runner_seconds;
  for (int i = 0; i < tries; ++i) {
    freezer_->await_stopped();
    handshake_seconds_ = std::min(handshake_seconds_, exchange(protocol::Verb::call, idle_runner_seconds));
  }
}

void RunnerProcess::arrange(const Trial& trial, const protocol::Arrangement& arrangement, double limit) {
  trial_ = &trial;
  arrangement_ = &arrangement;
  const size_t used_bytes =
      offsetof(protocol::Arrangement, tensors) + arrangement.tensor_count * sizeof(protocol::Placement);
  exchange(&arrangement, used_bytes, limit);
}

double RunnerProcess::call(double limit, const std::function<void()>& once_resumed) {
  if (trial_->is_timed) {
    // Filling the tensors has pushed the system's code for a handshake out of the caches. These two calls bring it back
    // while the process stays stopped, or the time would include more than the handshake that is taken off it.
    std::array<pollfd, 1> channel{{{channel_.get(), POLLIN, 0}}};
    wait_for_fds(channel, 0);
    freezer_->stop();
  }
  const protocol::Verb verb = protocol::Verb::call;
  const double seconds = exchange(&verb, sizeof verb, limit, once_resumed);
  // A batch that is shorter than the handshake's jitter must not read as nothing.
  constexpr double least_share_left = 0.25;
  return std::max(seconds - handshake_seconds_, least_share_left * seconds);
}

double RunnerProcess::repeat(uint64_t calls, double limit) {
  const protocol::Repeat message{.calls = calls};
  return exchange(&message, sizeof message, limit) - handshake_seconds_;
}

void RunnerProcess::require_intact_bands() {
  if (const auto offset = arena_.damaged_band(*arrangement_)) {
    fail(Fault::Kind::out_of_bounds,
         "it wrote " + describe_place(protocol::writable_arena, *offset, *trial_, *arrangement_) + ".");
  }
}

std::string RunnerProcess::take_printed() {
  drain_output();
  return std::exchange(printed_, {});
}

void RunnerProcess::await_exit(double limit) {
  channel_ = {};
  freezer_->resume();
  for (const Stopwatch waited; waited.seconds() < limit && !process_->wait(watch_seconds);) drain_output();
  drain_output();
}

std::string RunnerProcess::report() const { return setup_.sanitized ? find_report_(printed_) : ""; }

void RunnerProcess::require_no_report() {
  if (!report().empty()) fail(Fault::Kind::sanitizer_report, "");
}

double RunnerProcess::exchange(protocol::Verb verb, double limit) { return exchange(&verb, sizeof verb, limit); }

double RunnerProcess::exchange(const void* message, size_t size, double limit,
                               const std::function<void()>& once_resumed) {
  arena_.hand_to(serial_);
  send(channel_.get(), message, size, MSG_NOSIGNAL | MSG_DONTWAIT);
  const auto start = std::chrono::steady_clock::now();
  freezer_->resume();
  if (once_resumed) once_resumed();
  reply_ = await_reply(limit);
  const double seconds = std::chrono::duration<double>(freezer_->stop() - start).count();
  if (reply_.kind != protocol::Reply::Kind::done) {
    const Fault fault = explain_reply(reply_, trial_, arrangement_);
    fail(fault.kind, fault.detail);
  }
  return seconds;
}

protocol::Reply RunnerProcess::await_reply(double limit) {
  std::array<pollfd, 2> fds{{{channel_.get(), POLLIN, 0}, {output_.get(), POLLIN, 0}}};
  TimeLimit allowed(limit);
  // Time that a busy machine withheld from the kernel is not held against it. Asking for that is slow, so it comes
  // last.
  const auto is_late = [&] {
    return allowed.is_over() && allowed.is_over(CoreWaits(pid_).longest_since_last(freezer_->list_threads()));
  };
  while (true) {
    if (!allowed.wait(fds, watch_seconds) && freezer_->list_threads().size() > max_threads(setup_)) {
      fail(Fault::Kind::too_many_threads, fmt::format("it started more than {} threads.", max_threads(setup_)));
    }
    if (fds[1].revents != 0) drain_output();
    if ((fds[1].revents & POLLHUP) != 0) fds[1].fd = -1;
    if (printed_.size() > max_printed)
      fail(Fault::Kind::output_flood, "it printed more than " + format_bytes(max_printed) + ".");
    if (fds[0].revents == 0 && is_late()) break;
    if (fds[0].revents == 0) continue;
    protocol::Reply reply;
    const ssize_t size = recv(channel_.get(), &reply, sizeof reply, MSG_DONTWAIT | MSG_TRUNC);
    if (size <= 0) fail_by_exit();
    if (size != sizeof reply) fail(Fault::Kind::broke_protocol, "it wrote to the runner's channel.");
    return reply;
  }
  fail(Fault::Kind::timed_out, fmt::format("it did not return in {:.1f} seconds.", limit));
}

void RunnerProcess::drain_output() {
  std::array<char, 16384> chunk{};
  for (ssize_t size = 0;
       printed_.size() <= max_printed && (size = read(output_.get(), chunk.data(), chunk.size())) > 0;) {
    printed_.append(chunk.data(), static_cast<size_t>(size));
  }
}

void RunnerProcess::fail_by_exit() {
  const std::optional<ExitStatus> ended = process_->wait(2);
  if (!ended) fail(Fault::Kind::broke_protocol, "it closed the runner's channel.");
  const ExitStatus status = ended->unwrapped();
  if (status.signal == SIGSYS) fail(Fault::Kind::forbidden_call, "it made a system call that is not allowed.");
  fail(status.signal != 0 ? Fault::Kind::crashed : Fault::Kind::exited,
       "its process ended with " + status.describe() + ".");
}

void RunnerProcess::fail(Fault::Kind kind, const std::string& what) {
  if (!setup_.tool.command.empty()) await_exit(5);  // for the rest of its report
  freezer_->kill();
  drain_output();
  Fault fault{kind, trial_ != nullptr ? std::optional(trial_->id) : std::nullopt, what};
  if (std::string reported = report(); !reported.empty()) {
    fault.kind = Fault::Kind::sanitizer_report;
    fault.detail = std::move(reported);
  } else if (!trim(printed_).empty()) {
    fault.detail += "\nIt printed: " + printable(tail(trim(printed_), 600));
  }
  throw KernelFault{fault};
}

}  // namespace opsmith
