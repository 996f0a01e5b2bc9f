#include "engine/git/revision.h"

#include <git2.h>

#include <memory>

#include "util/base/error.h"
#include "util/fs/file_tree.h"

namespace opsmith {
namespace {

using GitObject = std::unique_ptr<git_object, decltype(&git_object_free)>;

class RevisionReader {
 public:
  explicit RevisionReader(std::string spec) : spec_(std::move(spec)) {
    git_repository* opened = nullptr;
    check(git_repository_open_ext(&opened, ".", GIT_REPOSITORY_OPEN_CROSS_FS, nullptr));
    repository_.reset(opened);
  }

  fs::path export_to(const fs::path& folder) const {
    const size_t colon = spec_.find(':');
    fs::path path = spec_.substr(colon + 1);
    const char* top = git_repository_workdir(repository_.get());
    if (top != nullptr && !path.empty() && (*path.begin() == "." || *path.begin() == ".."))
      path = (fs::current_path() / path).lexically_normal().lexically_relative(top);
    if (!path.has_filename()) path = path.parent_path();
    if (path == ".") path.clear();
    git_object* found = nullptr;
    check(git_revparse_single(&found, repository_.get(), (spec_.substr(0, colon + 1) + path.string()).c_str()));
    fs::path destination = folder / (path.empty() ? "top" : path.filename());
    write_object(GitObject(found, git_object_free), destination, 0);
    return destination;
  }

 private:
  void check(int code) const {
    if (code < 0) throw InputError({spec_}, std::string("is no file, and git says: ") + git_error_last()->message);
  }

  void write_object(const GitObject& object, const fs::path& destination, int depth) const {
    constexpr int max_depth = 64;
    if (git_object_type(object.get()) == GIT_OBJECT_BLOB) {
      const auto* blob = reinterpret_cast<const git_blob*>(object.get());
      write_file(destination, {static_cast<const char*>(git_blob_rawcontent(blob)), git_blob_rawsize(blob)});
      return;
    }
    if (git_object_type(object.get()) != GIT_OBJECT_TREE || depth > max_depth)
      throw InputError({spec_}, "is not a file or a folder of usual depth");
    const auto* tree = reinterpret_cast<const git_tree*>(object.get());
    for (size_t i = 0; i < git_tree_entrycount(tree); ++i) {
      const git_tree_entry* entry = git_tree_entry_byindex(tree, i);
      const fs::path child = destination / git_tree_entry_name(entry);
      if (!is_within(child, destination)) throw InputError({spec_}, "holds a name that would leave its folder");
      if (git_tree_entry_type(entry) == GIT_OBJECT_COMMIT) continue;  // a submodule's files are elsewhere
      git_object* found = nullptr;
      check(git_tree_entry_to_object(&found, repository_.get(), entry));
      write_object(GitObject(found, git_object_free), child, depth + 1);
    }
  }

  std::string spec_;
  std::unique_ptr<git_repository, decltype(&git_repository_free)> repository_{nullptr, git_repository_free};
};

}  // namespace

fs::path copy_revision(const std::string& spec, const fs::path& folder) {
  return RevisionReader(spec).export_to(folder);
}

}  // namespace opsmith
