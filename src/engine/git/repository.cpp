#include <fmt/core.h>
#include <git2.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <memory>

#include "engine/deliver/git.h"
#include "engine/git/revision.h"
#include "util/base/error.h"
#include "util/fs/durable.h"

namespace opsmith {
namespace {

void git_check(int result) {
  if (result >= 0) return;
  const git_error* error = git_error_last();
  throw SurroundingsError(fmt::format("git: {}", error != nullptr ? error->message : "unknown failure"));
}

template <class T>
using GitOwner = std::unique_ptr<T, void (*)(T*)>;

/// Calls a libgit2 function whose first argument receives a new object.
template <class T, class Make, class... Args>
GitOwner<T> git_own(void (*release)(T*), const Make& make, Args... args) {
  T* made = nullptr;
  git_check(make(&made, args...));
  return {made, release};
}

/// Null if there is no such ref, as on a branch without commits.
GitOwner<git_commit> commit_at(git_repository* repository, const std::string& ref) {
  git_oid id;
  const int found = git_reference_name_to_id(&id, repository, ref.c_str());
  if (found == GIT_ENOTFOUND) return {nullptr, git_commit_free};
  git_check(found);
  return git_own(git_commit_free, git_commit_lookup, repository, &id);
}

/// The tree of `base` with `files` in place of what was under `prefix`. It uses an index of its own.
GitOwner<git_tree> tree_with(git_repository* repository, const git_commit* base, const std::string& prefix,
                             const FileTree& files) {
  const auto index = git_own(git_index_free, git_index_new);
  if (base != nullptr) {
    git_check(git_index_read_tree(index.get(), git_own(git_tree_free, git_commit_tree, base).get()));
    git_check(git_index_remove_directory(index.get(), prefix.c_str(), 0));
  }
  for (const auto& [name, bytes] : files) {
    const std::string path = prefix + name;
    git_index_entry entry{.mode = GIT_FILEMODE_BLOB, .path = path.c_str()};
    git_check(git_blob_create_from_buffer(&entry.id, repository, bytes.data(), bytes.size()));
    git_check(git_index_add(index.get(), &entry));
  }
  git_oid id;
  git_check(git_index_write_tree_to(&id, index.get(), repository));
  return git_own(git_tree_free, git_tree_lookup, repository, &id);
}

git_oid create_commit(git_repository* repository, const char* ref, const git_commit* parent, const git_tree* tree,
                      const std::string& message) {
  const auto author = git_own(git_signature_free, git_signature_now, "opsmith", "opsmith@localhost");
  git_oid id;
  git_check(git_commit_create(&id, repository, ref, author.get(), author.get(), nullptr, message.c_str(), tree,
                              parent != nullptr ? 1 : 0, &parent));
  return id;
}

void require_clean(git_repository* repository, const git_strarray& paths) {
  git_status_options options;
  git_check(git_status_options_init(&options, GIT_STATUS_OPTIONS_VERSION));
  options.flags = GIT_STATUS_OPT_INCLUDE_UNTRACKED | GIT_STATUS_OPT_RECURSE_UNTRACKED_DIRS;
  options.pathspec = paths;
  if (git_status_list_entrycount(git_own(git_status_list_free, git_status_list_new, repository, &options).get()) > 0) {
    throw SurroundingsError(fmt::format("{}{} has changes that are not committed. Commit or remove them, and resume",
                                        git_repository_workdir(repository), paths.strings[0]));
  }
}

void check_out(git_repository* repository, const git_strarray& paths) {
  // A checkout passes over files that are already right, so after a kill it would leave their old entries in the index.
  const auto head = git_own(git_object_free, git_revparse_single, repository, "HEAD");
  git_check(git_reset_default(repository, head.get(), &paths));
  git_checkout_options options;
  git_check(git_checkout_options_init(&options, GIT_CHECKOUT_OPTIONS_VERSION));
  options.checkout_strategy = GIT_CHECKOUT_FORCE | GIT_CHECKOUT_REMOVE_UNTRACKED;
  options.paths = paths;
  git_check(git_checkout_head(repository, &options));
  // libgit2 syncs objects and refs, but neither the index nor the work tree.
  const fs::path folder = fs::path(git_repository_workdir(repository)) / paths.strings[0];
  if (!fs::exists(folder)) return;
  sync_tree(folder);
  sync_path(fs::path(git_repository_path(repository)) / "index");
}

/// git's own locks are files, which a killed writer leaves behind.
void remove_stale_locks(git_repository* repository) {
  const fs::path folder = git_repository_path(repository);
  fs::remove(folder / "index.lock");
  const auto head = git_own(git_reference_free, git_reference_lookup, repository, "HEAD");
  const char* branch = git_reference_symbolic_target(head.get());
  fs::remove(folder / (std::string(branch != nullptr ? branch : "HEAD") + ".lock"));
}

/// On a full disk libgit2 may fail with no message, or with that of an earlier failure which it had handled.
void blame_a_full_disk(git_repository* repository) {
  require_disk_room(git_repository_path(repository), size_t{64} << 10U);
}

std::string branch_ref(const std::string& branch) { return "refs/heads/" + branch; }

enum class RepositoryKind { bare, with_work_tree };

bool has_repository(const fs::path& folder) {
  return git_repository_open_ext(nullptr, folder.c_str(), GIT_REPOSITORY_OPEN_NO_SEARCH, nullptr) == 0;
}

void make_repository(const fs::path& folder, RepositoryKind kind) {
  git_repository_init_options options;
  git_check(git_repository_init_options_init(&options, GIT_REPOSITORY_INIT_OPTIONS_VERSION));
  options.flags = GIT_REPOSITORY_INIT_MKPATH;
  if (kind == RepositoryKind::bare) options.flags |= GIT_REPOSITORY_INIT_BARE;
  options.initial_head = "main";
  // Made aside and renamed, so that a kill leaves no half of one, and the first of two makers wins.
  const fs::path git_folder = kind == RepositoryKind::bare ? folder : folder / ".git";
  save_folder(git_folder.parent_path());
  const TempDir scratch(git_folder.parent_path());
  git_own(git_repository_free, git_repository_init_ext, (scratch.path() / "new").c_str(), &options);
  const fs::path made = scratch.path() / (kind == RepositoryKind::bare ? "new" : "new/.git");
  sync_tree(made);
  if (std::rename(made.c_str(), git_folder.c_str()) != 0 && errno != ENOTEMPTY)
    throw_errno("make " + git_folder.string());
  sync_path(git_folder.parent_path());
}

GitOwner<git_repository> open_or_make(const fs::path& folder, RepositoryKind kind) {
  if (!has_repository(folder)) make_repository(folder, kind);
  return git_own(git_repository_free, git_repository_open, folder.c_str());
}

void write_branch(git_repository* repository, const std::string& branch, const std::string& parent,
                  const FileTree& files, const std::string& message) try {
  const auto base =
      parent.empty() ? GitOwner<git_commit>(nullptr, git_commit_free) : commit_at(repository, branch_ref(parent));
  const git_oid id =
      create_commit(repository, nullptr, base.get(), tree_with(repository, nullptr, "", files).get(), message);
  const std::string ref = branch_ref(branch);
  fs::remove(fs::path(git_repository_path(repository)) / (ref + ".lock"));
  git_own(git_reference_free, git_reference_create, repository, ref.c_str(), &id, 1, nullptr);
} catch (const SurroundingsError&) {
  blame_a_full_disk(repository);
  throw;
}

std::optional<std::string> committed_file(git_repository* repository, const git_commit* commit,
                                          const std::string& path) {
  if (commit == nullptr) return std::nullopt;
  git_tree_entry* found = nullptr;
  const int result = git_tree_entry_bypath(&found, git_own(git_tree_free, git_commit_tree, commit).get(), path.c_str());
  if (result == GIT_ENOTFOUND) return std::nullopt;
  git_check(result);
  const GitOwner<git_tree_entry> entry(found, git_tree_entry_free);
  if (git_tree_entry_type(entry.get()) != GIT_OBJECT_BLOB) return std::nullopt;
  const auto blob = git_own(git_blob_free, git_blob_lookup, repository, git_tree_entry_id(entry.get()));
  return std::string(static_cast<const char*>(git_blob_rawcontent(blob.get())), git_blob_rawsize(blob.get()));
}

std::string write_folder(git_repository* repository, const Git::ChooseFolder& choose, const FileTree& files,
                         const std::string& message) try {
  const fs::path git_folder = git_repository_path(repository);
  const FileLock turn(git_folder / "opsmith-lock");
  const fs::path unfinished = git_folder / "opsmith-unfinished";
  const bool has_work_tree = git_repository_is_bare(repository) == 0;

  if (fs::exists(unfinished)) {
    remove_stale_locks(repository);
    std::string left = read_file(unfinished);
    std::array<char*, 1> left_list = {left.data()};
    if (has_work_tree && commit_at(repository, "HEAD")) check_out(repository, {left_list.data(), 1});
    fs::remove(unfinished);
  }
  const auto head = commit_at(repository, "HEAD");
  std::string folder = choose([&](const std::string& path) { return committed_file(repository, head.get(), path); });
  std::array<char*, 1> list = {folder.data()};
  const git_strarray paths{list.data(), list.size()};
  const auto tree = tree_with(repository, head.get(), folder + "/", files);
  if (has_work_tree) require_clean(repository, paths);
  if (head && git_oid_equal(git_commit_tree_id(head.get()), git_tree_id(tree.get())) != 0)
    return git_oid_tostr_s(git_commit_id(head.get()));
  if (fs::exists(git_folder / "index.lock"))
    throw SurroundingsError(fmt::format("another git command holds {}", (git_folder / "index.lock").string()));

  save_file(unfinished, folder);
  const git_oid id = create_commit(repository, "HEAD", head.get(), tree.get(), message);
  if (has_work_tree) check_out(repository, paths);
  fs::remove(unfinished);
  sync_path(git_folder);  // or a later run would discard the user's edits as ours
  return git_oid_tostr_s(&id);
} catch (const SurroundingsError&) {
  blame_a_full_disk(repository);
  throw;
}

class Libgit2 : public Git {
 public:
  Libgit2() {
    git_check(git_libgit2_init());
    git_check(git_libgit2_opts(GIT_OPT_ENABLE_FSYNC_GITDIR, 1));
  }

  bool is_repository(const fs::path& folder) const override { return has_repository(folder); }

  bool has_branch(const fs::path& repository, const std::string& branch) const override {
    const auto opened = open_or_make(repository, RepositoryKind::bare);
    return commit_at(opened.get(), branch_ref(branch)) != nullptr;
  }

  void commit_branch(const fs::path& repository, const std::string& branch, const std::string& parent,
                     const FileTree& files, const std::string& message) const override {
    write_branch(open_or_make(repository, RepositoryKind::bare).get(), branch, parent, files, message);
  }

  std::string commit_folder(const fs::path& repository, const ChooseFolder& choose, const FileTree& files,
                            const std::string& message) const override {
    return write_folder(open_or_make(repository, RepositoryKind::with_work_tree).get(), choose, files, message);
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
