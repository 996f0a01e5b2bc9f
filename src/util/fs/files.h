#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "util/fs/fd.h"

namespace opsmith {

namespace fs = std::filesystem;

/// The bytes of a regular file. A missing, unreadable or oversized one is an InputError.
std::string read_file(const fs::path& file, size_t max_bytes = size_t{1} << 30U);

/// Replaces `file` by a rename, so that neither a reader nor a killed process sees half of it. Makes its folder.
/// What must also outlast a power cut is written with util/fs/durable.h.
void write_file(const fs::path& file, std::string_view bytes);

void write_executable(const fs::path& file, std::string_view bytes);

/// With its parents.
void make_folder(const fs::path& folder);

/// Removes as much as it can, also where a program has taken away our permissions.
void remove_folder(const fs::path& folder);

/// A private folder that is removed with its owner, even if this process is killed.
class TempDir {
 public:
  explicit TempDir(const fs::path& parent = fs::temp_directory_path());
  TempDir(const TempDir&) = delete;
  TempDir& operator=(const TempDir&) = delete;
  ~TempDir();
  const fs::path& path() const { return path_; }

 private:
  fs::path path_;
};

/// A lock between processes and between threads. The kernel drops it when its holder dies.
class FileLock {
 public:
  enum class Kind { shared, exclusive };

  /// Holds nothing.
  FileLock() = default;
  /// Waits for the lock.
  explicit FileLock(const fs::path& file, Kind kind = Kind::exclusive);
  /// Holds nothing if another has the lock.
  static FileLock try_lock(const fs::path& file, Kind kind = Kind::exclusive);
  /// Whether someone holds it alone. It finds out by sharing the lock for a moment.
  static bool is_held(const fs::path& file);
  /// As try_lock, but it outwaits that moment, and a holder that has just been killed.
  static FileLock try_lock_patiently(const fs::path& file);

  explicit operator bool() const { return static_cast<bool>(fd_); }

 private:
  FileLock(const fs::path& file, Kind kind, int flags);
  Fd fd_;
};

}  // namespace opsmith
