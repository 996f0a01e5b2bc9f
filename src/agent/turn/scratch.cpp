#include "agent/turn/scratch.h"

#include <algorithm>

#include "agent/support/secrets.h"
#include "agent/turn/handoff.h"
#include "util/base/error.h"
#include "util/fs/durable.h"

namespace opsmith {

void lay_out_scratch(const fs::path& scratch, FileTree given, const FileTree& kernel) {
  for (const auto& [name, bytes] : kernel) given["kernel/" + name] = bytes;
  save_tree(scratch, given);
  fs::create_directories(scratch / "kernel");
}

FileTree freeze_kernel(const fs::path& scratch, const Strings& secrets) {
  const fs::path folder = scratch / "kernel";
  try {
    if (!fs::is_directory(fs::symlink_status(folder))) throw InputError({folder}, "must be a folder, and no link");
    FileTree kernel = read_tree(folder);
    require_no_secret(kernel, secrets);
    return kernel;
  } catch (const fs::filesystem_error& error) {
    throw InputError({folder}, "cannot be read: " + error.code().message());
  }
}

bool has_handed_off(const fs::path& scratch) try {
  const auto handed_off = fs::last_write_time(scratch / Handoff::file_name);
  read_handoff(scratch);
  const auto is_later = [&](const fs::path& path) { return fs::last_write_time(path) > handed_off; };
  return !is_later(scratch / "kernel") &&
         std::ranges::none_of(fs::recursive_directory_iterator(scratch / "kernel"), is_later);
} catch (const std::exception&) {
  return false;  // there is none, or half of one
}

}  // namespace opsmith
