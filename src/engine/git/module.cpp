#include "engine/git.h"
#include "engine/git/repository.h"
#include "engine/git/revision.h"

namespace opsmith {
namespace {

class Libgit2 : public Git {
 public:
  Libgit2() { start_libgit2(); }

  bool is_repository(const fs::path& folder) const override { return Repository::exists(folder); }

  bool has_branch(const fs::path& repository, const std::string& branch) const override {
    return Repository(repository, Repository::Kind::bare).has_branch(branch);
  }

  void commit_branch(const fs::path& repository, const std::string& branch, const std::string& parent,
                     const FileTree& files, const std::string& message) const override {
    Repository(repository, Repository::Kind::bare).commit_branch(branch, parent, files, message);
  }

  std::string commit_folder(const fs::path& repository, const std::string& folder, const FileTree& files,
                            const std::string& message) const override {
    return Repository(repository, Repository::Kind::with_work_tree).commit_folder(folder, files, message);
  }

  fs::path export_revision(const std::string& spec, const fs::path& folder) const override {
    return copy_revision(spec, folder);
  }
};

}  // namespace
}  // namespace opsmith

const opsmith::Git* opsmith_git() {
  static const opsmith::Libgit2 git;
  return &git;
}
