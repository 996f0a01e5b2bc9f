#include "measure/cache/cache.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include "measure/cache/digest.h"
#include "measure/cache/room.h"
#include "util/base/error.h"
#include "util/base/hash.h"
#include "util/base/interrupt.h"
#include "util/fs/durable.h"
#include "util/fs/paths.h"

namespace opsmith {
namespace {

fs::path run_folder;

std::string checksum_of(std::string_view content) {
  return std::to_string(
      fast_digest(reinterpret_cast<const std::byte*>(content.data()), content.size(), content.size()));
}

bool mark_used(const fs::path& file) { return utimensat(AT_FDCWD, file.c_str(), nullptr, 0) == 0; }

}  // namespace

CacheEntry::CacheEntry(const std::string& kind, const Strings& inputs)
    : path_(cache_entries_dir() / kind / sha256_of_parts(inputs).substr(0, 40)) {}

bool CacheEntry::exists() const { return mark_used(checksum_path()) && fs::exists(path_); }

std::string CacheEntry::stamp() const {
  std::error_code evicted;
  return fmt::format("{} {} {}", boot_id(), fs::file_size(path_, evicted),
                     fs::last_write_time(path_, evicted).time_since_epoch().count());
}

bool CacheEntry::is_whole() const {
  if (!exists()) return false;
  const fs::path checked = path_.native() + ".checked";
  const std::string now = stamp();
  if (text_of(Mapping::of_file(checked)) == now) return true;
  if (!read()) return false;
  write_file(checked, now);
  return true;
}

std::optional<Mapping> CacheEntry::read() const {
  if (!exists()) return std::nullopt;
  Mapping content = Mapping::of_file(path_);
  if (text_of(Mapping::of_file(checksum_path())) == checksum_of(text_of(content))) return content;
  remove_cache_entry(path_);
  return std::nullopt;
}

Fd CacheEntry::lock() const {
  // Each entry locks a byte of its own in one file. A lock file for each entry could never be removed, as one that is
  // removed while held locks nothing, and a shared one would make unrelated jobs wait for each other.
  constexpr size_t digits_that_fit_an_offset = 15;
  const fs::path file = cache_dir() / "locks" / "entries";
  make_folder(file.parent_path());
  Fd held(open(file.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666));
  if (!held) throw_errno("lock " + file.string());
  const off_t offset = std::stoll(path_.filename().string().substr(0, digits_that_fit_an_offset), nullptr, 16);
  struct flock byte{.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = offset, .l_len = 1};
  while (fcntl(held.get(), F_OFD_SETLKW, &byte) != 0) {
    if (errno != EINTR) throw_errno("lock " + file.string());
    throw_if_interrupted();
  }
  return held;
}

void CacheEntry::store(std::string_view bytes) const {
  make_room_in_cache(bytes.size());
  const TempDir folder(cache_scratch());
  write_file(folder.path() / "entry", bytes);
  write_file(checksum_path(), checksum_of(bytes));
  fs::rename(folder.path() / "entry", path_);
}

void CacheEntry::adopt(const fs::path& file) const {
  const Mapping content = Mapping::of_file(file);
  make_room_in_cache(content.size());
  write_file(checksum_path(), checksum_of(text_of(content)));
  fs::rename(file, path_);
}

std::optional<Mapping> CacheEntry::read_or_make(const std::function<void()>& make) const {
  if (auto content = read()) return content;
  const Fd held = lock();
  if (auto content = read()) return content;
  make();
  return read();
}

fs::path cache_scratch() { return run_folder.empty() ? cache_scratch_root() : run_folder; }

RunFolder::RunFolder() : TempDir(cache_scratch_root()) { run_folder = path(); }
RunFolder::~RunFolder() { run_folder.clear(); }

const std::string& boot_id() {
  static const std::string id(trim(read_file("/proc/sys/kernel/random/boot_id")));
  return id;
}

std::string cache_secret() {
  const fs::path file = cache_dir() / "secret";
  const FileLock held(cache_dir() / "locks" / "secret");
  if (!fs::exists(file) || fs::is_empty(file)) save_file(file, random_token());
  return read_file(file);
}

}  // namespace opsmith
