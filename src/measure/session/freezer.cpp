#include "measure/session/freezer.h"

#include <dirent.h>
#include <fcntl.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <ctime>
#include <limits>
#include <ranges>
#include <string>

#include "util/base/error.h"
#include "util/base/text.h"

namespace opsmith {
namespace {

void set_affinity(pid_t thread, const std::vector<int>& cores) {
  cpu_set_t set;
  CPU_ZERO(&set);
  for (const int core : cores) CPU_SET(core, &set);
  sched_setaffinity(thread, sizeof set, &set);
}

}  // namespace

Freezer::Freezer(pid_t pid)
    : pid_(pid),
      process_(static_cast<int>(syscall(SYS_pidfd_open, pid, 0))),
      tasks_(open(("/proc/" + std::to_string(pid) + "/task").c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)) {
  if (!process_ || !tasks_) throw_errno("watch the kernel's process");
  // When it is resumed it then lets us finish and go to sleep, and does not take our core from us at once. So whatever
  // time we spend waiting for a core is lost to other work, and not to it.
  const sched_param none{};
  sched_setscheduler(pid, SCHED_BATCH, &none);
}

std::vector<pid_t> Freezer::list_threads() const {
  std::vector<pid_t> threads;
  alignas(dirent64) std::array<char, 8192> entries;
  lseek(tasks_.get(), 0, SEEK_SET);
  for (ssize_t size = 0; (size = getdents64(tasks_.get(), entries.data(), entries.size())) > 0;) {
    for (ssize_t at = 0; at < size;) {
      const auto* entry = reinterpret_cast<const dirent64*>(&entries[at]);
      if (const auto id = parse_integer(entry->d_name)) threads.push_back(static_cast<pid_t>(*id));
      at += entry->d_reclen;
    }
  }
  return threads;
}

std::chrono::steady_clock::time_point Freezer::stop() {
  // A thread with a signal pending cannot start another, so this ends.
  while (true) {
    // The first thread comes last: it shares our core, so the others are the ones that can be running.
    for (const pid_t thread : threads_ | std::views::reverse) tgkill(pid_, thread, SIGSTOP);
    const auto signalled = std::chrono::steady_clock::now();
    std::vector<pid_t> threads = list_threads();
    if (threads == threads_) return signalled;
    threads_ = std::move(threads);
  }
}

bool Freezer::is_ready_to_run(pid_t thread) const {
  // The line starts "ID (NAME) STATE", and a name has at most 15 characters.
  std::array<char, 40> start{};
  const Fd file(openat(tasks_.get(), (std::to_string(thread) + "/stat").c_str(), O_RDONLY | O_CLOEXEC));
  return read(file.get(), start.data(), start.size() - 1) > 0 && std::string_view(start.data()).contains(") R ");
}

void Freezer::await_stopped() const {
  constexpr int most_tries = 100;
  for (const pid_t thread : threads_) {
    for (int tries = 0; tries < most_tries && is_ready_to_run(thread); ++tries) sched_yield();
  }
}

double Freezer::cpu_seconds() const {
  clockid_t clock{};
  timespec used{};
  if (clock_getcpuclockid(pid_, &clock) != 0 || clock_gettime(clock, &used) != 0)
    return std::numeric_limits<double>::quiet_NaN();
  return static_cast<double>(used.tv_sec) + static_cast<double>(used.tv_nsec) / 1e9;
}

void Freezer::send(int signal) const { syscall(SYS_pidfd_send_signal, process_.get(), signal, nullptr, 0); }
void Freezer::resume() const { send(SIGCONT); }
void Freezer::kill() const { send(SIGKILL); }

void Freezer::pin(const std::vector<int>& cores) {
  if (threads_ == pinned_threads_ && cores == pinned_cores_) return;
  pinned_threads_ = threads_;
  pinned_cores_ = cores;
  for (size_t i = 0; i < threads_.size(); ++i)
    set_affinity(threads_[i], threads_.size() == 1 ? cores : std::vector{cores[i % cores.size()]});
}

PinnedScope::PinnedScope(const std::vector<int>& cores) {
  sched_getaffinity(0, sizeof before_, &before_);
  set_affinity(0, cores);
}

PinnedScope::~PinnedScope() { sched_setaffinity(0, sizeof before_, &before_); }

}  // namespace opsmith
