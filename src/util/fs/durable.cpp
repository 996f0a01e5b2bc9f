#include "util/fs/durable.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <cerrno>
#include <vector>

#include "util/base/error.h"
#include "util/base/text.h"
#include "util/fs/draft.h"

namespace opsmith {

void save_file(const fs::path& file, std::string_view bytes) {
  save_folder(file.parent_path());
  Draft draft(file);
  draft.write(bytes);
  sync_path(draft.path());
  draft.commit();
  sync_path(file.parent_path());
}

void save_tree(const fs::path& root, const FileTree& tree) {
  save_folder(root.parent_path());
  Draft draft(root);
  write_tree(draft.path(), tree);
  sync_tree(draft.path());
  const Draft old(root);
  if (fs::exists(fs::symlink_status(root))) fs::rename(root, old.path());
  draft.commit();
  sync_path(root.parent_path());
}

void save_folder(const fs::path& folder) {
  if (folder.empty() || fs::is_directory(folder)) return;
  save_folder(folder.parent_path());
  make_folder(folder);
  sync_path(folder.parent_path());
}

void sync_path(const fs::path& path) {
  const Fd fd(open(path.empty() ? "." : path.c_str(), O_RDONLY | O_CLOEXEC));
  if (fd && fsync(fd.get()) == 0) return;
  // Some file systems cannot sync a folder, and some folders can be written and not read.
  const bool cannot_be_synced = errno == EINVAL || errno == EACCES;
  if (!cannot_be_synced) throw_errno("write " + path.string());
}

void sync_tree(const fs::path& root) {
  for (const auto& entry : fs::recursive_directory_iterator(root)) {
    if (!entry.is_symlink()) sync_path(entry.path());
  }
  sync_path(root);
}

void remove_drafts(const fs::path& root) {
  std::error_code ignored;
  std::vector<fs::path> drafts;
  for (fs::recursive_directory_iterator entry(root, fs::directory_options::skip_permission_denied, ignored);
       entry != fs::end(entry); entry.increment(ignored)) {
    if (Draft::is_one(entry->path())) drafts.push_back(entry->path());
  }
  for (const fs::path& draft : drafts) remove_folder(draft);
}

void require_disk_room(const fs::path& folder, size_t bytes) {
  constexpr size_t few_files = 32;
  struct statvfs disk{};
  if (statvfs(folder.c_str(), &disk) != 0) throw_errno("find the free space of " + folder.string());
  // A file system with no limit reports a total of zero.
  const bool lacks_bytes = disk.f_blocks > 0 && disk.f_bavail * disk.f_frsize < bytes;
  if (lacks_bytes || (disk.f_files > 0 && disk.f_favail < few_files)) {
    throw SurroundingsError(fmt::format(
        "the disk of {} is full: it has {}", folder.string(),
        lacks_bytes ? "less than " + format_bytes(static_cast<double>(bytes)) + " free" : "no room for more files"));
  }
}

}  // namespace opsmith
