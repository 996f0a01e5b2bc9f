#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "knowledge/lesson.h"
#include "util/fs/files.h"

namespace opsmith::kb {

/// OPSMITH_KB, else knowledge/ in the user's configuration folder. It may not exist.
fs::path own_folder();

/// The folders of lessons: each target's knowledge/, and the user's own, which wins. It only reads.
class Shelves {
 public:
  /// Changes whenever a file does.
  using Stamp = uint64_t;

  Shelves();

  /// Those that exist.
  Strings folders() const;
  /// Of the folders alone. It misses only a file that is overwritten in place.
  Stamp folders_stamp() const;
  Stamp stamp_of(const std::string& id) const;
  /// One entry for each file, so an id may come twice. The stamps of an id add up to stamp_of(id).
  std::vector<std::pair<std::string, Stamp>> stamps() const;

  /// Nothing if there is none. A malformed one is an InputError.
  std::optional<Lesson> load(const std::string& id) const;
  std::optional<Lesson> load_bundled(const std::string& id) const;
  fs::path own_file(const std::string& id) const;

 private:
  std::vector<fs::path> bundles_;
  fs::path own_;
};

/// Whether a file of this name, with .md, would be a lesson in its folder.
bool is_lesson_id(const std::string& id);

}  // namespace opsmith::kb
