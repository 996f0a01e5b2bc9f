#include "util/fs/draft.h"

#include <fcntl.h>

#include <cstdio>

#include "util/base/error.h"
#include "util/base/hash.h"

namespace opsmith {

// Random, since a process's id is not unique among the containers and hosts that share a folder.
Draft::Draft(fs::path target)
    : target_(std::move(target)),
      path_(target_.parent_path() / (".opsmith-" + random_token().substr(0, 12) + ".tmp")) {}

Draft::~Draft() {
  if (!path_.empty()) remove_folder(path_);
}

bool Draft::is_one(const fs::path& path) {
  return path.filename().native().starts_with(".opsmith-") && path.extension() == ".tmp";
}

void Draft::write(std::string_view bytes) const {
  const Fd fd(open(path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
  if (!fd || !write_all(fd.get(), bytes)) throw_errno("write " + target_.string());
}

void Draft::commit() {
  if (std::rename(path_.c_str(), target_.c_str()) != 0) throw_errno("write " + target_.string());
  path_.clear();
}

}  // namespace opsmith
