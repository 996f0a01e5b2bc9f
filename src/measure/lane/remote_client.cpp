#include "measure/lane/remote_client.h"

#include <fmt/core.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>

#include "measure/lane/link.h"
#include "measure/lane/ssh.h"
#include "measure/lane/wire.h"
#include "measure/lane/worker_bundle.h"
#include "util/base/interrupt.h"
#include "util/base/log.h"
#include "util/fs/paths.h"

namespace opsmith {
namespace {

std::string start_script(const LaneAddress& lane, const std::string& action, const Strings& arguments) {
  Strings argv{"bash",     "-c",         read_file(resource_dir() / "remote/start.sh"), "opsmith", action,
               lane.setup, bundle_name()};
  argv.append_range(arguments);
  return remote_invocation(lane, argv);
}

/// Trying a refused login again would only get us banned.
[[noreturn]] void throw_ssh_failure(const ExitStatus& status, const std::string& printed) {
  const std::string cause = trim(printed).empty() ? "ssh ended with " + status.describe() : tail(trim(printed), 1000);
  const bool is_refused = matches_any({"*Permission denied (*", "*Host key verification failed*"}, printed);
  if (status.code == ssh_failure && !is_refused) throw LinkLost(cause);
  throw SurroundingsError(cause);
}

void install_worker(const LaneAddress& lane) {
  const std::string bundle = pack_bundle();
  log::info("installing the worker on {} ({})", lane.host, format_bytes(static_cast<double>(bundle.size())));
  const RunResult run = run_command(
      ssh_command(lane), {start_script(lane, "install", {}) + bundle, static_cast<double>(lane.timeout_seconds)});
  if (run.timed_out) throw lane_timed_out(lane);
  if (!run.ok()) throw_ssh_failure(run.status, run.err);
}

/// One run of a worker. Its input closes with this object or this process, and that ends it.
class WorkerSession {
 public:
  explicit WorkerSession(const LaneAddress& lane)
      : lane_(lane), ssh_(connected_command()), link_(from_worker_.read_end.get(), to_worker_.write_end.get()) {
    to_worker_.read_end.close();
    from_worker_.write_end.close();
  }

  /// False if the worker must be installed first.
  bool start() {
    utsname ours{};
    uname(&ours);
    Strings arguments{ours.machine, lane_.worker};
    if (!log::is_shown(log::Level::info)) arguments.emplace_back("--quiet");
    link_.send_bare(start_script(lane_, "serve", arguments));
    try {
      return link_.await_greeting() == "ready";
    } catch (const LinkLost&) {
      if (const auto status = ssh_.wait(5)) throw_ssh_failure(*status, printed());
      throw;
    }
  }

  std::string serve(const Request& request) {
    const Offer offer = make_offer(request, release_fingerprint(request.target));
    link_.send(offer.message);
    const std::string parts = encode_parts(offer, decode_wants(receive()));
    log::debug("sent {} bytes to {}", offer.message.size() + parts.size(), lane_.host);
    link_.send(parts);
    std::string answer = receive();
    pass_on_log();
    return answer;
  }

 private:
  Command connected_command() const {
    Command command = ssh_command(lane_);
    command.fds = {{0, to_worker_.read_end.get()}, {1, from_worker_.write_end.get()}, {2, printed_.get()}};
    return command;
  }

  std::string receive() {
    try {
      for (; age_.seconds() < lane_.timeout_seconds; pass_on_log()) {
        if (auto message = link_.receive(1)) return std::move(*message);
      }
    } catch (const LinkLost& lost) {
      throw LinkLost(std::string(trim(fmt::format("{}\n{}", lost.what(), tail(worker_log(), 1000)))));
    }
    throw lane_timed_out(lane_);
  }

  std::string printed() const {
    std::string text(65536, '\0');
    text.resize(static_cast<size_t>(std::max<ssize_t>(0, pread(printed_.get(), text.data(), text.size(), 0))));
    return text;
  }

  /// The whole lines that the worker has printed since the last time, such as what it is waiting for.
  void pass_on_log() {
    Strings lines = split(worker_log(), '\n');
    for (; lines_passed_on_ + 1 < lines.size(); ++lines_passed_on_) {
      const std::string& line = lines[lines_passed_on_];
      if (!line.empty()) log::write(log::Level::warning, lane_.host + ": " + printable(line));
    }
  }

  /// What was printed since the worker started.
  std::string worker_log() const {
    const std::string text = printed();
    const size_t start = text.find('\n', text.find(greeting_prefix));
    return start == std::string::npos ? "" : text.substr(start + 1);
  }

  const LaneAddress& lane_;
  Stopwatch age_;
  Pipe to_worker_;
  Pipe from_worker_;
  Fd printed_ = memory_file("");
  Process ssh_;
  Link link_;
  size_t lines_passed_on_ = 0;
};

std::string ask_once(const LaneAddress& lane, const Request& request) {
  if (WorkerSession session(lane); session.start()) return session.serve(request);
  install_worker(lane);
  if (WorkerSession session(lane); session.start()) return session.serve(request);
  throw SurroundingsError("the worker was installed, but is gone again: does the host keep its cache folder?");
}

}  // namespace

SurroundingsError lane_timed_out(const LaneAddress& lane) {
  return SurroundingsError(
      fmt::format("the lane gave no answer in {} seconds. Its device may be wedged; if it is only busy, raise timeout= "
                  "in the lane.",
                  lane.timeout_seconds));
}

std::string ask_remote_worker(const LaneAddress& lane, const Request& request) {
  for (int retry = 0;; ++retry) {
    try {
      return ask_once(lane, request);
    } catch (const LinkLost& lost) {
      if (retry == lane.retries)
        throw SurroundingsError(fmt::format("no connection to {}: {}", lane.host, lost.what()));
      const double pause = std::min(std::ldexp(1, retry), 30.0);
      log::warn("no connection to {}: {}; trying again in {} s", lane.host, printable(lost.what()), pause);
      interruptible_sleep(pause);
    }
  }
}

}  // namespace opsmith
