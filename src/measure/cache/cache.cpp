#include "measure/cache/cache.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>
#include <atomic>
#include <chrono>

#include "measure/cache/digest.h"
#include "util/base/error.h"
#include "util/base/hash.h"
#include "util/base/interrupt.h"
#include "util/fs/durable.h"
#include "util/fs/paths.h"

namespace opsmith {
namespace {

std::atomic<uint64_t> bytes_added{0};
fs::path run_folder;

fs::path scratch_root() { return cache_dir() / "scratch"; }
fs::path entries_dir() { return cache_dir() / "entries"; }

std::string checksum_of(const Mapping& content) {
  return std::to_string(fast_digest(content.data(), content.size(), content.size()));
}

bool mark_used(const fs::path& file) { return utimensat(AT_FDCWD, file.c_str(), nullptr, 0) == 0; }

bool is_older_than(const fs::path& file, std::chrono::seconds age) {
  std::error_code absent;
  const auto written = fs::last_write_time(file, absent);
  return absent || written < fs::file_time_type::clock::now() - age;
}

uint64_t cache_limit() {
  const std::string written = environment_variable("OPSMITH_CACHE_MB").value_or("8192");
  const auto megabytes = parse_integer(written);
  if (!megabytes || *megabytes <= 0 || *megabytes > INT32_MAX)
    throw InputError("OPSMITH_CACHE_MB must be a whole number above zero, not '" + written + "'");
  return static_cast<uint64_t>(*megabytes) << 20U;
}

void remove_entry(const fs::path& file) {
  std::error_code gone;
  for (const char* ending : {"", ".checked", ".sum"}) fs::remove(file.native() + ending, gone);
}

}  // namespace

CacheEntry::CacheEntry(const std::string& kind, const Strings& inputs)
    : path_(entries_dir() / kind / sha256_of_parts(inputs).substr(0, 40)) {}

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
  if (text_of(Mapping::of_file(checksum_path())) == checksum_of(content)) return content;
  remove_entry(path_);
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
  const TempDir folder(cache_scratch());
  write_file(folder.path() / "entry", bytes);
  adopt(folder.path() / "entry");
}

void CacheEntry::adopt(const fs::path& file) const {
  const Mapping content = Mapping::of_file(file);
  write_file(checksum_path(), checksum_of(content));
  fs::rename(file, path_);
  bytes_added += content.size() + 8192;
}

std::optional<Mapping> CacheEntry::read_or_make(const std::function<void()>& make) const {
  if (auto content = read()) return content;
  const Fd held = lock();
  if (auto content = read()) return content;
  make();
  return read();
}

fs::path cache_scratch() { return run_folder.empty() ? scratch_root() : run_folder; }

RunFolder::RunFolder() : TempDir(scratch_root()) { run_folder = path(); }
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

void trim_cache() {
  using namespace std::chrono_literals;
  const uint64_t limit = cache_limit();
  const fs::path stamp = cache_dir() / "trimmed";
  if (bytes_added == 0 || (bytes_added < limit / 100 && !is_older_than(stamp, 10min))) return;
  const FileLock held = FileLock::try_lock(cache_dir() / "locks" / "trim");
  if (!held) return;
  write_file(stamp, "");

  std::error_code gone;
  for (const auto& folder : fs::directory_iterator(scratch_root(), gone)) {
    if (is_older_than(folder, 24h)) fs::remove_all(folder, gone);
  }
  std::vector<std::pair<fs::file_time_type, fs::path>> by_use;
  for (const auto& file : fs::recursive_directory_iterator(entries_dir(), gone)) {
    if (file.path().extension() == ".sum")
      by_use.emplace_back(file.last_write_time(gone), fs::path(file).replace_extension());
  }
  std::ranges::sort(by_use, std::greater{});
  uint64_t kept = 0;
  for (const auto& [used, file] : by_use) {
    const uint64_t size = fs::file_size(file, gone);
    kept += (gone ? 0 : size) + 8192;
    if (kept > limit) remove_entry(file);
  }
}

}  // namespace opsmith
