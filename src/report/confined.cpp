#include "report/confined.h"

#include "util/base/error.h"
#include "util/base/text.h"
#include "util/fs/file_tree.h"

namespace opsmith::report {

Confined::Confined(const fs::path& root) {
  if (!fs::is_directory(root)) throw InputError({root}, "is not a folder");
  root_ = fs::canonical(root);
}

fs::path Confined::inside(const fs::path& path) const {
  std::error_code loop;
  if (!is_within(fs::weakly_canonical(path, loop), root_))
    throw InputError({path}, "leads out of the folder, so it is not shown");
  return path;
}

std::string Confined::without_place(std::string text) const {
  return replace_all(std::move(text), root_.string() + "/", "");
}

}  // namespace opsmith::report
