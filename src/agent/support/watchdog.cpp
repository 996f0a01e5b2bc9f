#include "agent/support/watchdog.h"

#include <fmt/core.h>

#include <algorithm>

namespace opsmith {
namespace {

/// Changes with the names, sizes and times of the files. It opens none: the agent is still at work.
size_t folder_fingerprint(const fs::path& folder) {
  std::error_code error;
  std::string listing;
  size_t seen = 0;
  if (fs::is_symlink(folder, error)) return 0;
  for (fs::recursive_directory_iterator entry(folder, error); entry != fs::end(entry) && seen++ < 4 * max_tree_files;
       entry.increment(error)) {
    listing += fmt::format("{} {} {}\n", entry->path().string(), entry->file_size(error),
                           entry->last_write_time(error).time_since_epoch().count());
  }
  return std::hash<std::string>{}(listing);
}

}  // namespace

Watchdog::Watchdog(const Turn& turn, SecondsClock clock)
    : limits_(turn.limits),
      kernel_(turn.scratch / "kernel"),
      tick_(std::clamp(std::min({limits_.wall, limits_.idle, limits_.progress}) / 10, 0.01, 1.0)),
      fingerprint_(folder_fingerprint(kernel_)),
      clock_(std::move(clock)),
      seconds_in_checks_(turn.seconds_in_checks),
      checks_at_start_(seconds_in_checks_()),
      checks_noticed_(checks_at_start_) {}

double Watchdog::own_seconds() const {
  const double elapsed = clock_();
  return elapsed - (seconds_in_checks_() - checks_at_start_);
}

double Watchdog::seconds_left() const { return std::min(limits_.wall - own_seconds(), limits_.deadline - clock_()); }

void Watchdog::excuse(double seconds) {
  edited_at_ += seconds;
  heard();
}

/// Asking for a check is a sign of life, but no progress.
void Watchdog::notice_checks() {
  const double so_far = seconds_in_checks_();
  if (so_far > checks_noticed_) heard();
  checks_noticed_ = so_far;
}

void Watchdog::notice_edits() {
  const double now = own_seconds();
  if (now - looked_at_ < tick_) return;
  looked_at_ = now;
  const size_t fingerprint = folder_fingerprint(kernel_);
  if (fingerprint == fingerprint_) return;
  fingerprint_ = fingerprint;
  heard_at_ = now;
  edited_at_ = now;
}

std::optional<std::string> Watchdog::overdue() {
  notice_checks();
  notice_edits();
  if (clock_() >= limits_.deadline) return "stopped at the end of the run's budget of hours";
  const double now = own_seconds();
  if (now >= limits_.wall) return fmt::format("stopped at the limit of {:.4g} s (-B timeout)", limits_.wall);
  if (now - heard_at_ >= limits_.idle)
    return fmt::format("stopped after {:g} s of silence (-B idle_timeout)", limits_.idle);
  if (now - edited_at_ >= limits_.progress) {
    return fmt::format("stopped after {:g} s without an edit of kernel/ (-B progress_timeout)", limits_.progress);
  }
  return std::nullopt;
}

}  // namespace opsmith
