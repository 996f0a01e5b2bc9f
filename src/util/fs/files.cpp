#include "util/fs/files.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>

#include "util/base/error.h"
#include "util/base/interrupt.h"
#include "util/base/text.h"
#include "util/fs/draft.h"
#include "util/fs/warden.h"

namespace opsmith {

void make_folder(const fs::path& folder) {
  std::error_code error;
  if (!folder.empty()) fs::create_directories(folder, error);
  if (error) throw SurroundingsError(fmt::format("cannot make {}: {}", folder.string(), error.message()));
}

void remove_folder(const fs::path& folder) {
  std::error_code error;
  fs::remove_all(folder, error);
  if (!error || !fs::is_directory(fs::symlink_status(folder, error))) return;
  fs::permissions(folder, fs::perms::owner_all, error);
  for (fs::recursive_directory_iterator entry(folder, error); entry != fs::end(entry); entry.increment(error)) {
    if (fs::is_directory(entry->symlink_status(error))) fs::permissions(*entry, fs::perms::owner_all, error);
  }
  fs::remove_all(folder, error);
}

std::string read_file(const fs::path& file, size_t max_bytes) {
  // O_NONBLOCK, or opening a FIFO would wait for ever.
  const Fd fd(open(file.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  struct stat info{};
  if (!fd || fstat(fd.get(), &info) != 0)
    throw InputError({file}, "cannot be read: " + std::generic_category().message(errno));
  if (!S_ISREG(info.st_mode)) throw InputError({file}, "is not a regular file");
  // Files under /proc and /sys report no size, so the size is only a hint.
  std::string bytes(std::min(static_cast<size_t>(info.st_size), max_bytes) + 4096, '\0');
  size_t size = 0;
  while (std::max(size, static_cast<size_t>(info.st_size)) <= max_bytes) {
    if (size == bytes.size()) bytes.resize(2 * size);
    const ssize_t got = read(fd.get(), bytes.data() + size, bytes.size() - size);
    if (got < 0) throw_errno("read " + file.string());
    if (got == 0) {
      bytes.resize(size);
      return bytes;
    }
    size += static_cast<size_t>(got);
  }
  throw InputError({file}, "is larger than the limit of " + format_bytes(static_cast<double>(max_bytes)));
}

void write_file(const fs::path& file, std::string_view bytes) {
  make_folder(file.parent_path());
  Draft draft(file);
  draft.write(bytes);
  draft.commit();
}

void write_executable(const fs::path& file, std::string_view bytes) {
  write_file(file, bytes);
  fs::permissions(file, fs::perms::owner_exec, fs::perm_options::add);
}

TempDir::TempDir(const fs::path& parent) {
  warden::start();
  make_folder(parent);
  std::string name = fs::absolute(parent) / "opsmith-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) throw_errno("make a folder in " + parent.string());
  warden::watch(name);
  path_ = name;
}

TempDir::~TempDir() {
  remove_folder(path_);
  warden::release(path_.native());
}

FileLock::FileLock(const fs::path& file, Kind kind) : FileLock(file, kind, 0) {}

FileLock FileLock::try_lock(const fs::path& file, Kind kind) { return {file, kind, LOCK_NB}; }

bool FileLock::is_held(const fs::path& file) { return fs::exists(file) && !try_lock(file, Kind::shared); }

FileLock FileLock::try_lock_patiently(const fs::path& file) {
  FileLock lock = try_lock(file);
  for (int tries = 0; tries < 25 && !lock; ++tries) {
    interruptible_sleep(0.02);
    lock = try_lock(file);
  }
  return lock;
}

FileLock::FileLock(const fs::path& file, Kind kind, int flags) {
  make_folder(file.parent_path());
  // NFS gives an exclusive lock only to one who may write.
  fd_ = Fd(open(file.c_str(), (kind == Kind::shared ? O_RDONLY : O_RDWR) | O_CREAT | O_CLOEXEC, 0666));
  if (!fd_) throw_errno("lock " + file.string());
  while (flock(fd_.get(), flags | (kind == Kind::shared ? LOCK_SH : LOCK_EX)) != 0) {
    if (errno == EWOULDBLOCK) {
      fd_.close();
      return;
    }
    if (errno != EINTR) throw_errno("lock " + file.string());
    throw_if_interrupted();
  }
}

}  // namespace opsmith
