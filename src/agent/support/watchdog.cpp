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

Watchdog::Watchdog(const Turn& turn)
    : limits_(turn.limits),
      kernel_(turn.scratch / "kernel"),
      tick_(std::clamp(std::min({limits_.wall, limits_.idle, limits_.progress}) / 10, 0.01, 1.0)),
      fingerprint_(folder_fingerprint(kernel_)) {}

void Watchdog::excuse(double seconds) {
  edited_ += seconds;
  heard();
}

std::optional<std::string> Watchdog::overdue() {
  const double now = clock_.seconds();
  if (now - looked_ >= tick_) {
    looked_ = now;
    const size_t fingerprint = folder_fingerprint(kernel_);
    if (std::exchange(fingerprint_, fingerprint) != fingerprint) heard_ = edited_ = now;
  }
  if (now >= limits_.wall) return fmt::format("stopped at the limit of {:.4g} s (-B timeout)", limits_.wall);
  if (now - heard_ >= limits_.idle)
    return fmt::format("stopped after {:g} s of silence (-B idle_timeout)", limits_.idle);
  if (now - edited_ >= limits_.progress) {
    return fmt::format("stopped after {:g} s without an edit of kernel/ (-B progress_timeout)", limits_.progress);
  }
  return std::nullopt;
}

}  // namespace opsmith
