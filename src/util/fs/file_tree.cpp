#include "util/fs/file_tree.h"

#include <fmt/core.h>

#include "util/base/error.h"
#include "util/base/hash.h"

namespace opsmith {

bool is_within(const fs::path& path, const fs::path& folder) {
  const fs::path relative = path.lexically_normal().lexically_relative(folder.lexically_normal());
  return !relative.empty() && *relative.begin() != "..";
}

FileTree read_tree(const fs::path& root) {
  if (!fs::is_directory(root)) return {{root.filename(), read_file(root, max_tree_bytes)}};
  const fs::path real_root = fs::canonical(root);
  FileTree tree;
  size_t bytes = 0;
  for (auto entry = fs::recursive_directory_iterator(root); entry != fs::end(entry); ++entry) {
    const fs::path& path = entry->path();
    if (path.filename().string().starts_with('.') || path.filename() == "__pycache__") {
      entry.disable_recursion_pending();
      continue;
    }
    if (entry->is_symlink()) {
      std::error_code broken;
      if (!is_within(fs::canonical(path, broken), real_root))
        throw InputError({path}, "is a link that leads out of its folder");
    } else if (entry->is_directory()) {
      continue;
    }
    bytes += (tree[path.lexically_relative(root)] = read_file(path, max_tree_bytes)).size();
    if (bytes > max_tree_bytes || tree.size() > max_tree_files) {
      throw InputError({root}, fmt::format("holds more than the limit of {} files or {} MiB", max_tree_files,
                                           max_tree_bytes >> 20U));
    }
  }
  return tree;
}

void write_tree(const fs::path& root, const FileTree& tree) {
  for (const auto& [name, bytes] : tree) {
    if (!is_within(root / name, root)) throw InputError({name}, "would leave " + root.string());
  }
  fs::remove_all(root);
  make_folder(root);
  for (const auto& [name, bytes] : tree) write_file(root / name, bytes);
}

std::string tree_sha256(const FileTree& tree) {
  Strings parts;
  for (const auto& [name, bytes] : tree) parts.insert(parts.end(), {name, bytes});
  return sha256_of_parts(parts);
}

}  // namespace opsmith
