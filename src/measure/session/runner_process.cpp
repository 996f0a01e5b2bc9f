#include "measure/session/runner_process.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include <atomic>
#include <cstring>

#include "measure/session/device_runner.h"
#include "measure/session/fault_words.h"
#include "measure/session/launcher.h"
#include "util/base/clock.h"
#include "util/base/interrupt.h"

namespace opsmith {
namespace {

constexpr size_t max_printed = size_t{1} << 20U;
constexpr int64_t spare_memory = int64_t{2} << 30U;
/// A stack, and the heap that the C library reserves for a thread.
constexpr int64_t address_space_per_thread = int64_t{80} << 20U;
constexpr double load_seconds = 10;
constexpr protocol::Verb call_message = protocol::Verb::call;
constexpr protocol::Verb load_message = protocol::Verb::load;
constexpr protocol::Verb open_message = protocol::Verb::open;
constexpr protocol::Verb upload_message = protocol::Verb::upload;
constexpr protocol::Verb download_message = protocol::Verb::download;
/// For a driver to start, or for a tool to do its own work.
constexpr double driver_seconds = 120;

size_t max_threads(const RunnerSetup& setup) { return 64 + 4 * setup.cores.size(); }

Command runner_command(const RunnerSetup& setup, const Arena& arena) {
  if (setup.device) return device_runner_command(setup, arena.size());
  Command command{
      .argv = {"/kernel/runner", "/kernel/kernel.so"}, .environment = setup.environment, .limits = {{RLIMIT_CORE, 0}}};
  command.environment["OMP_NUM_THREADS"] = std::to_string(setup.cores.size());
  const int64_t memory = spare_memory + 3 * static_cast<int64_t>(arena.size());
  if (setup.sanitized) {
    // The sanitizer reserves terabytes of addresses, so it keeps the limit itself.
    command.environment["ASAN_OPTIONS"] = fmt::format(
        "detect_leaks=0:quarantine_size_mb=16:max_allocation_size_mb={0}:hard_rss_limit_mb={0}", memory >> 19U);
  } else {
    command.limits[RLIMIT_AS] = memory + address_space_per_thread * static_cast<int64_t>(2 * setup.cores.size() + 8);
  }
  SandboxPolicy policy{.mounts = {{setup.folder, "/kernel"}}, .system_folders = setup.sanitized};
  Strings folders;
  for (const std::string& library : setup.libraries) {
    policy.mounts.push_back({library, library});
    folders.push_back(fs::path(library).parent_path());
  }
  command.environment["LD_LIBRARY_PATH"] = join(folders, ":");
  if (!setup.launcher.empty()) add_launcher(setup.launcher, command, policy);
  return sandboxed(command, policy, setup.sandbox);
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

RunnerProcess::RunnerProcess(const RunnerSetup& setup, Arena& arena) : setup_(setup), arena_(arena) {
  static std::atomic<uint64_t> started{0};
  serial_ = ++started;
  auto [ours, theirs] = message_socket_pair();
  channel_ = std::move(ours);
  const int on = 1;
  setsockopt(channel_.get(), SOL_SOCKET, SO_PASSCRED, &on, sizeof on);
  Pipe output;
  fcntl(output.read_end.get(), F_SETFL, O_NONBLOCK);
  Command command = runner_command(setup, arena);
  command.fds = {{1, output.write_end.get()},
                 {2, output.write_end.get()},
                 {protocol::channel_fd, theirs.get()},
                 {protocol::first_arena_fd, arena.fd(0)},
                 {protocol::first_arena_fd + 1, arena.fd(1)},
                 {protocol::filter_fd, setup.filter_fd}};
  std::optional<LauncherFilter> filter;
  if (!setup.launcher.empty()) filter.emplace(command);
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
  wait_for_fds(channel, 120);
  const pid_t pid = receive_sender(channel_.get());
  if (pid <= 0) {
    drain_output();
    require_sandbox(setup_.sandbox);
    throw SurroundingsError("the runner did not start: " + tail(trim(printed_), 1000));
  }
  freezer_.emplace(pid);
  freezer_->stop();
  freezer_->pin(setup_.cores);
}

void RunnerProcess::open_device() {
  await_start();
  try {
    exchange(&open_message, sizeof open_message, driver_seconds);
  } catch (const KernelFault& thrown) {
    throw SurroundingsError("the device cannot be used: " + thrown.fault.detail);
  }
  drain_output();
  device_name_ = announced_device(std::exchange(printed_, {}));
  require_expected_device(*setup_.device, device_name_);
}

// Before the kernel is there to inflate it. The least, with both ends on one core, is what every call pays.
void RunnerProcess::measure_handshake() {
  const PinnedScope beside({setup_.cores.front()});
  if (!setup_.device) freezer_->pin({setup_.cores.front()});
  handshake_seconds_ = 1;
  for (int i = 0; i < 6; ++i)
    handshake_seconds_ = std::min(handshake_seconds_, exchange(&call_message, sizeof call_message, 120));
  if (!setup_.device) freezer_->pin(setup_.cores);
}

// A lone thread that may wake on any core often finds the tensors in another's caches, which can double its time. So
// once it has taken a case without starting a thread, it stays on the core that fills them.
std::vector<int> RunnerProcess::cores_for(const Trial& trial) const {
  const bool stays = trial.is_timed && threadless_ && trial_->id == trial.id;
  return stays ? std::vector{setup_.cores.front()} : setup_.cores;
}

void RunnerProcess::load() {
  await_start();
  if (setup_.device) open_device();
  measure_handshake();
  exchange(&load_message, sizeof load_message, setup_.device ? driver_seconds : load_seconds);
  loaded_ = true;
}

double RunnerProcess::call(const Truth& truth, const protocol::Arrangement& arrangement) {
  arena_.hand_to(serial_);
  // A driver prepares a kernel when it is first launched.
  const double allowance = !setup_.tool.empty() ? driver_seconds : setup_.device && !loaded_ ? load_seconds : 0;
  if (!loaded_) load();
  const std::vector<int> cores = cores_for(truth.trial());
  trial_ = &truth.trial();
  arrangement_ = &arrangement;
  const double limit = 4 + allowance + 0.01 * static_cast<double>(trial_->calls) +
                       truth.header().reference_seconds * (setup_.sanitized ? 400 : 40) *
                           (setup_.launcher.empty() ? 1 : launcher_slowdown);
  exchange(&arrangement,
           offsetof(protocol::Arrangement, tensors) + arrangement.tensor_count * sizeof(protocol::Placement), limit);
  freezer_->pin(cores);
  arena_.fill(arrangement, truth);
  if (setup_.device) exchange(&upload_message, sizeof upload_message, driver_seconds);
  if (trial_->is_timed) rehearse(arrangement);
  const double seconds = exchange(&call_message, sizeof call_message, limit);
  threadless_ = reply_.threadless != 0;
  if (setup_.device) {
    launches_ = static_cast<int64_t>(reply_.number);
    exchange(&download_message, sizeof download_message, driver_seconds);
    refuse_if_reported();
  }
  if (const auto offset = arena_.damaged_band(arrangement)) {
    fail(Fault::Kind::out_of_bounds,
         "it wrote " + describe_place(protocol::writable_arena, *offset, *trial_, arrangement) + ".");
  }
  return std::max(seconds - handshake_seconds_, seconds / 4);
}

// Without this, a time depends on which side ran before, and includes more than the handshake that is taken off it.
void RunnerProcess::rehearse(const protocol::Arrangement& arrangement) {
  if (!setup_.device) arena_.read_through(arrangement);
  std::array<pollfd, 1> channel{{{channel_.get(), POLLIN, 0}}};
  wait_for_fds(channel, 0);
  freezer_->stop();
}

void RunnerProcess::await_exit(double limit) {
  channel_ = {};
  freezer_->resume();
  for (const Stopwatch waited; waited.seconds() < limit && !process_->wait(0.05);) drain_output();
  drain_output();
}

void RunnerProcess::refuse_if_reported() {
  if (setup_.sanitized && !tool_report(*setup_.device, printed_).empty()) fail(Fault::Kind::sanitizer_report, "");
}

void RunnerProcess::finish() {
  await_exit(driver_seconds);
  refuse_if_reported();
}

double RunnerProcess::exchange(const void* message, size_t size, double limit) {
  send(channel_.get(), message, size, MSG_NOSIGNAL | MSG_DONTWAIT);
  const Stopwatch watch;
  freezer_->resume();
  reply_ = await_reply(limit);
  freezer_->stop();
  const double seconds = watch.seconds();
  if (reply_.kind != protocol::Reply::Kind::done) {
    const Fault fault = explain_reply(reply_, trial_, arrangement_);
    fail(fault.kind, fault.detail);
  }
  return seconds;
}

protocol::Reply RunnerProcess::await_reply(double limit) {
  std::array<pollfd, 2> fds{{{channel_.get(), POLLIN, 0}, {output_.get(), POLLIN, 0}}};
  const Stopwatch waited;
  // Time that a busy machine withheld from the kernel is not held against it.
  const auto is_late = [&] {
    return waited.seconds() > limit && waited.seconds() > limit + freezer_->starved_seconds();
  };
  while (true) {
    if (!wait_for_fds(fds, 0.05) && freezer_->count_threads() > max_threads(setup_)) {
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
  if (!setup_.tool.empty()) await_exit(5);  // for the rest of its report
  freezer_->kill();
  drain_output();
  Fault fault{kind, trial_ != nullptr ? std::optional(trial_->id) : std::nullopt, what};
  const std::string report = !setup_.sanitized ? ""
                             : setup_.device   ? tool_report(*setup_.device, printed_)
                                               : sanitizer_summary(printed_);
  if (!report.empty()) {
    fault.kind = Fault::Kind::sanitizer_report;
    fault.detail = report;
  } else if (!trim(printed_).empty()) {
    fault.detail += "\nIt printed: " + printable(tail(trim(printed_), 600));
  }
  throw KernelFault{fault};
}

}  // namespace opsmith
