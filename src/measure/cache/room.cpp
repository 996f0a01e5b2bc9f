#include "measure/cache/room.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <vector>

#include "util/base/error.h"
#include "util/base/text.h"
#include "util/fs/paths.h"

namespace opsmith {
namespace {

/// What an entry takes beside its own bytes: its checksum's file, and the rest of its last block.
constexpr uint64_t entry_overhead = 8192;

void remove_old_scratch() {
  const auto yesterday = fs::file_time_type::clock::now() - std::chrono::hours(24);
  std::error_code gone;
  for (const auto& folder : fs::directory_iterator(cache_scratch_root(), gone)) {
    if (folder.last_write_time(gone) < yesterday) fs::remove_all(folder, gone);
  }
}

/// Keeps the entries that were used last and fit `allowed` bytes, and returns their size.
uint64_t keep_latest_entries(uint64_t allowed) {
  std::vector<std::pair<fs::file_time_type, fs::path>> by_use;
  std::error_code gone;
  for (const auto& file : fs::recursive_directory_iterator(cache_entries_dir(), gone)) {
    if (file.path().extension() == ".sum")
      by_use.emplace_back(file.last_write_time(gone), fs::path(file).replace_extension());
  }
  std::ranges::sort(by_use, std::greater{});
  uint64_t seen = 0;
  uint64_t kept = 0;
  for (const auto& [used, file] : by_use) {
    const uint64_t size = fs::file_size(file, gone);
    seen += (gone ? 0 : size) + entry_overhead;
    if (seen <= allowed) {
      kept = seen;
    } else {
      remove_cache_entry(file);
    }
  }
  return kept;
}

}  // namespace

fs::path cache_entries_dir() { return cache_dir() / "entries"; }

fs::path cache_scratch_root() { return cache_dir() / "scratch"; }

uint64_t cache_limit() {
  const std::string written = environment_variable("OPSMITH_CACHE_MB").value_or("8192");
  const auto megabytes = parse_integer(written);
  if (!megabytes || *megabytes <= 0 || *megabytes > INT32_MAX)
    throw InputError("OPSMITH_CACHE_MB must be a whole number above zero, not '" + written + "'");
  return static_cast<uint64_t>(*megabytes) << 20U;
}

void remove_cache_entry(const fs::path& file) {
  std::error_code gone;
  for (const char* ending : {"", ".checked", ".sum"}) fs::remove(file.native() + ending, gone);
}

void make_room_in_cache(uint64_t bytes) {
  // The lock's file holds a running total, so that the entries need be counted only when it says that they are too
  // many. It can only be too high, as when entries were deleted by hand.
  const fs::path file = cache_dir() / "locks" / "total";
  const FileLock held(file);
  const Fd tally(open(file.c_str(), O_RDWR | O_CLOEXEC));
  const uint64_t limit = cache_limit();
  const uint64_t wanted = bytes + entry_overhead;
  uint64_t total = 0;
  const bool is_known = pread(tally.get(), &total, sizeof total, 0) == sizeof total;
  if (!is_known || total > limit || wanted > limit - total) {
    // A tenth more is freed, or every later entry would have them counted again.
    const uint64_t target = limit - limit / 10;
    total = keep_latest_entries(target - std::min(wanted, target));
    remove_old_scratch();
  }
  total += wanted;
  if (pwrite(tally.get(), &total, sizeof total, 0) < 0) throw_errno("write " + file.string());
}

}  // namespace opsmith
