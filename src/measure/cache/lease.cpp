#include "measure/cache/lease.h"

#include <fcntl.h>

#include <chrono>
#include <condition_variable>
#include <csignal>
#include <mutex>
#include <thread>

#include "measure/cache/cache.h"
#include "util/base/clock.h"
#include "util/base/log.h"
#include "util/base/text.h"
#include "util/fs/paths.h"

namespace opsmith {
namespace {

constexpr std::chrono::seconds wait_worth_a_word{1};
constexpr size_t longest_holder_note = 200;

/// The waiting of all threads together.
struct Waits {
  std::mutex mutex;
  int threads = 0;
  Stopwatch current;
  double past_seconds = 0;
} waits;

/// An exclusive lock takes the right to write, so the folder alone must decide which users share a lane.
void open_to_all_users(const fs::path& file) {
  std::error_code not_ours;
  fs::permissions(file, fs::perms(0666), fs::perm_options::replace | fs::perm_options::nofollow, not_ours);
}

/// The note is the content of the lane's lock file, which must be rewritten in place to stay the same lock.
void leave_holder_note(const fs::path& lane, const std::string& doing) {
  const Fd file(open(lane.c_str(), O_WRONLY | O_TRUNC | O_NOFOLLOW | O_CLOEXEC));
  if (file) write_all(file.get(), doing);
}

void tell_of_wait(const fs::path& lane) {
  const std::string note = printable(head(text_of(Mapping::of_file(lane)), longest_holder_note));
  const bool is_timing = FileLock::is_held(lane) && !note.empty();
  log::info("waiting for the lane: another job is {}", is_timing ? note : "in the middle of a kernel's call");
}

/// Counts a wait while it lives, and tells of one that lasts.
class Wait {
 public:
  explicit Wait(const fs::path& lane) {
    const std::scoped_lock held(waits.mutex);
    if (waits.threads++ > 0) return;
    waits.current = {};
    teller_ = std::jthread([lane](const std::stop_token& ended) {
      std::mutex unshared;
      std::unique_lock lock(unshared);
      std::condition_variable_any().wait_for(lock, ended, wait_worth_a_word, [] { return false; });
      try {
        if (!ended.stop_requested()) tell_of_wait(lane);
      } catch (const Error& error) {
        log::debug("cannot tell who has the lane: {}", error.what());
      }
    });
  }
  Wait(const Wait&) = delete;
  Wait& operator=(const Wait&) = delete;
  ~Wait() {
    const std::scoped_lock held(waits.mutex);
    if (--waits.threads == 0) waits.past_seconds += waits.current.seconds();
  }

 private:
  std::jthread teller_;
};

/// Only the first in line waits for the lane. The system queues the others at the turnstile.
FileLock lock_in_turn(const std::string& suffix, FileLock::Kind kind, const std::string& doing) {
  const fs::path lane = lease_file("lane" + suffix);
  std::optional<Wait> wait;
  const auto take = [&](const fs::path& file, FileLock::Kind how) {
    FileLock lock = FileLock::try_lock(file, how);
    if (!lock && !wait) wait.emplace(lane);
    if (!lock) lock = FileLock(file, how);
    open_to_all_users(file);
    return lock;
  };
  const FileLock turnstile = take(lease_file("turnstile" + suffix), FileLock::Kind::exclusive);
  FileLock lock = take(lane, kind);
  if (kind == FileLock::Kind::exclusive) leave_holder_note(lane, doing);
  return lock;
}

}  // namespace

fs::path lease_file(const std::string& name) { return cache_dir() / "locks" / (name + "@" + boot_id()); }

Lease::Lease(Use use, const LeasedDevice& device, const std::string& doing) {
  using enum FileLock::Kind;
  const bool shares_cores = use == Use::work || (device.is_needed && device.number);
  host_ = lock_in_turn("", shares_cores ? shared : exclusive, doing);
  if (!device.is_needed) return;
  const std::string name =
      environment_variable(device_lease_variable).value_or(std::to_string(device.number.value_or(0)));
  device_suffix_ = "-" + name;
  device_ = lock_in_turn(*device_suffix_, use == Use::work ? shared : exclusive, doing);
}

void Lease::give_way(const Process* child) {
  // While we share the lane, only a timing has to stay at the turnstile.
  const auto is_wanted = [](const std::string& suffix) { return FileLock::is_held(lease_file("turnstile" + suffix)); };
  if (!is_wanted("") && !(device_suffix_ && is_wanted(*device_suffix_))) return;
  if (child != nullptr) child->signal(SIGSTOP);
  device_ = {};
  host_ = {};
  host_ = lock_in_turn("", FileLock::Kind::shared, "");
  if (device_suffix_) device_ = lock_in_turn(*device_suffix_, FileLock::Kind::shared, "");
  if (child != nullptr) child->signal(SIGCONT);
}

double Lease::seconds_waited() {
  const std::scoped_lock held(waits.mutex);
  return waits.past_seconds;
}

RunResult run_giving_way(const Command& command, RunOptions options) {
  Lease lease(Lease::Use::work);
  options.while_running = [&](const Process& child) { lease.give_way(&child); };
  return run_command(command, options);
}

}  // namespace opsmith
