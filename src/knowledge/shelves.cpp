#include "knowledge/shelves.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>

#include <array>
#include <memory>

#include "knowledge/lesson_file.h"
#include "measure/cache/digest.h"
#include "plugin/plugin.h"
#include "util/fs/paths.h"

namespace opsmith::kb {
namespace {

/// 0 for a file that is not there.
Shelves::Stamp file_stamp(int folder, const char* name) {
  struct stat info{};
  if (fstatat(folder, name, &info, 0) != 0) return 0;
  const std::array<int64_t, 6> facts{static_cast<int64_t>(info.st_ino),
                                     info.st_size,
                                     info.st_mtim.tv_sec,
                                     info.st_mtim.tv_nsec,
                                     info.st_ctim.tv_sec,
                                     info.st_ctim.tv_nsec};
  return fast_digest(reinterpret_cast<const std::byte*>(facts.data()), sizeof facts, 0);
}

/// Not std::filesystem, which takes twice as long over a large folder.
void add_stamps(const std::string& folder, std::vector<std::pair<std::string, Shelves::Stamp>>& stamps) {
  const std::unique_ptr<DIR, int (*)(DIR*)> listing(opendir(folder.c_str()), closedir);
  if (!listing) throw_errno("read the lessons in " + folder);
  while (const dirent* entry = readdir(listing.get())) {
    const std::string_view name = entry->d_name;
    if (name.ends_with(".md")) {
      std::string id(name.substr(0, name.size() - 3));
      if (is_lesson_id(id)) stamps.emplace_back(std::move(id), file_stamp(dirfd(listing.get()), entry->d_name));
    } else if (entry->d_type == DT_DIR && !name.starts_with('.')) {
      stamps.emplace_back(std::string(name) + "/", 1);
    }
  }
}

Lesson read_lesson(const fs::path& file) {
  Lesson lesson = parse_lesson(read_file(file, max_lesson_bytes), file);
  lesson.id = file.stem();
  return lesson;
}

}  // namespace

fs::path own_folder() {
  const auto named = environment_variable("OPSMITH_KB");
  return named ? fs::absolute(*named) : config_dir() / "knowledge";
}

bool is_lesson_id(const std::string& id) {
  constexpr size_t longest_id = 252;  // a file's name may have 255 bytes, and .md takes three
  return !id.empty() && id.size() <= longest_id && id[0] != '.' && !id.contains('/') && id != "README";
}

Shelves::Shelves() : own_(own_folder()) {
  if (fs::exists(own_) && !fs::is_directory(own_)) throw InputError({own_}, "must be a folder of lessons");
  for (const PluginKind kind : {PluginKind::target, PluginKind::language}) {
    for (const auto& [name, folder] : plugin_folders(kind)) {
      if (fs::is_directory(folder / "knowledge")) bundles_.push_back(folder / "knowledge");
    }
  }
}

Strings Shelves::folders() const {
  Strings all(bundles_.begin(), bundles_.end());
  if (fs::exists(own_)) all.push_back(own_);
  return all;
}

Shelves::Stamp Shelves::folders_stamp() const {
  Stamp sum = 0;
  for (const std::string& folder : folders()) sum += file_stamp(AT_FDCWD, folder.c_str());
  return sum;
}

Shelves::Stamp Shelves::stamp_of(const std::string& id) const {
  Stamp sum = 0;
  for (const std::string& folder : folders()) sum += file_stamp(AT_FDCWD, (folder + "/" + id + ".md").c_str());
  return sum;
}

std::vector<std::pair<std::string, Shelves::Stamp>> Shelves::stamps() const {
  std::vector<std::pair<std::string, Stamp>> all;
  for (const std::string& folder : folders()) add_stamps(folder, all);
  return all;
}

fs::path Shelves::own_file(const std::string& id) const { return own_ / (id + ".md"); }

std::optional<Lesson> Shelves::load_bundled(const std::string& id) const {
  std::optional<Lesson> found;
  for (const fs::path& folder : bundles_) {
    const fs::path file = folder / (id + ".md");
    if (!fs::exists(file)) continue;
    if (found) throw InputError({file, 1}, "has the same name as " + found->file);
    found = read_lesson(file);
    found->bundled = true;
    if (found->title.empty()) throw InputError({file, 1}, "the lesson has no text");
  }
  return found;
}

std::optional<Lesson> Shelves::load(const std::string& id) const {
  if (id.ends_with('/'))
    throw InputError({id}, "is a folder inside a knowledge base, and is not read: move its lessons up");
  if (!is_lesson_id(id)) return std::nullopt;
  if (!fs::exists(fs::symlink_status(own_file(id)))) return load_bundled(id);
  Lesson own = read_lesson(own_file(id));
  if (!own.title.empty()) return own;
  std::optional<Lesson> bundled = load_bundled(id);
  if (!bundled) throw InputError({own.file, 1}, "has no text, and no target bundles a lesson of this name");
  bundled->status = own.status;
  bundled->evidence = own.evidence;
  return bundled;
}

}  // namespace opsmith::kb
