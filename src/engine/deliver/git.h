#pragma once

#include <functional>
#include <optional>
#include <string>

#include "util/fs/file_tree.h"

namespace opsmith {

/// All that opsmith does with git. libgit2 and what it needs would slow the start of every command, so the code
/// is a module, in git/. A failure is a SurroundingsError.
class Git {
 public:
  virtual ~Git() = default;

  /// Whether `folder` itself is a repository, or the top of a work tree.
  virtual bool is_repository(const fs::path& folder) const = 0;

  // These two make a bare repository if there is none.
  virtual bool has_branch(const fs::path& repository, const std::string& branch) const = 0;
  /// Points `branch` at a commit of exactly `files`, on top of the branch `parent` if that exists.
  virtual void commit_branch(const fs::path& repository, const std::string& branch, const std::string& parent,
                             const FileTree& files, const std::string& message) const = 0;

  /// A file of the current branch, by its path from the top. Nothing if there is none.
  using CommittedFile = std::function<std::optional<std::string>(const std::string& path)>;
  /// Names a folder, by what the branch holds. No other caller commits between this and the commit.
  using ChooseFolder = std::function<std::string(const CommittedFile&)>;

  /// Makes the chosen folder hold exactly `files` on the current branch and in the work tree, and returns the commit.
  /// Other paths stay as they are, staged or not, and uncommitted edits under the folder are refused.
  /// Nothing is committed if the branch has these files already. Callers in any process take turns.
  /// It makes a repository with a work tree if there is none.
  virtual std::string commit_folder(const fs::path& repository, const ChooseFolder& choose, const FileTree& files,
                                    const std::string& message) const = 0;

  /// Copies REV:PATH, a file or a folder, out of the repository around the current folder, and returns where it
  /// lies under `folder`. As in git, PATH starts at the repository's top unless it starts with a dot. One that
  /// names nothing is an InputError.
  virtual fs::path export_revision(const std::string& spec, const fs::path& folder) const = 0;
};

/// Loads the module at the first call.
const Git& git();

}  // namespace opsmith

extern "C" __attribute__((visibility("default"))) const opsmith::Git* opsmith_git();
