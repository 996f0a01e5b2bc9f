#pragma once

#include <memory>
#include <string>

#include "util/file_tree.h"

struct git_repository;

namespace opsmith {

/// Before any other use of the library.
void start_libgit2();

/// One open repository. engine/git.h says what its functions promise.
class Repository {
 public:
  enum class Kind { bare, with_work_tree };

  static bool exists(const fs::path& folder);
  /// Makes one of this kind if `folder` has none.
  Repository(const fs::path& folder, Kind kind);

  bool has_branch(const std::string& branch) const;
  void commit_branch(const std::string& branch, const std::string& parent, const FileTree& files,
                     const std::string& message) const;
  std::string commit_folder(const std::string& folder, const FileTree& files, const std::string& message) const;

 private:
  std::shared_ptr<git_repository> repository_;
};

}  // namespace opsmith
