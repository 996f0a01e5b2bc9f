#pragma once

#include <map>
#include <string>

#include "util/fs/files.h"

namespace opsmith {

/// A small folder frozen in memory: bytes by relative path. What is hashed, built, sent and archived
/// is this copy, so nothing can change between those steps.
using FileTree = std::map<std::string, std::string>;

inline constexpr size_t max_tree_bytes = size_t{4} << 20U;
inline constexpr size_t max_tree_files = 256;

/// Reads a folder, or one file under its own name, and skips __pycache__ and names that start with a dot. A link that
/// leads out of the folder, a special file or a tree past the limits is an InputError.
FileTree read_tree(const fs::path& root);

/// Makes `root` hold exactly `tree`. A name that would leave `root` is an InputError.
void write_tree(const fs::path& root, const FileTree& tree);

std::string tree_sha256(const FileTree& tree);

/// Whether `path` is `folder` or lies under it, by their spelling alone.
bool is_within(const fs::path& path, const fs::path& folder);

}  // namespace opsmith
