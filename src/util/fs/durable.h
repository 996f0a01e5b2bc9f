#pragma once

// Writes that outlast a power cut. Each waits for the disk, so they are for records and never for the cache.

#include <string_view>

#include "util/fs/file_tree.h"

namespace opsmith {

/// As write_file, and on the disk when it returns.
void save_file(const fs::path& file, std::string_view bytes);

/// As write_tree, but whatever happens, `root` holds the old files, holds the new ones or is absent.
void save_tree(const fs::path& root, const FileTree& tree);

/// Makes a folder and its parents, if they are absent.
void save_folder(const fs::path& folder);

/// Waits for the disk to have a file, or the names in a folder.
void sync_path(const fs::path& path);

/// The same for a folder and all under it.
void sync_tree(const fs::path& root);

/// Removes what writers that were killed have left anywhere under `root`. No writer may be at work there.
void remove_drafts(const fs::path& root);

/// A SurroundingsError if the disk of `folder` has less room than this, or none for a few more files.
void require_disk_room(const fs::path& folder, size_t bytes);

}  // namespace opsmith
