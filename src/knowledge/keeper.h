#pragma once

// All that writes to the user's knowledge base. Each call holds the folder's lock, and replaces one file by a
// rename, so parallel jobs lose nothing and a killed one leaves no half of a lesson. With the same
// Testimony::key, a call can be repeated and changes nothing more.

#include <optional>
#include <string>

#include "knowledge/lesson.h"

namespace opsmith::kb {

/// An unknown id is an InputError that suggests the near one.
Lesson load_lesson(const std::string& id);

/// Adds to a lesson's evidence, and returns the lesson as it then stands.
Lesson testify(const std::string& id, const Testimony& testimony);

struct Filed {
  Lesson lesson;
  bool merged = false;  ///< the draft became evidence for this lesson, which says it already
};

/// Files `draft` as a new lesson, unless one covers it. `origin` says where it came from. A draft without an id is
/// named by its title. One that has a bundled lesson's id replaces that, and is never merged.
Filed file_lesson(Lesson draft, Testimony origin, bool may_merge = true);

/// Only the merging: the lesson that covers `draft`, if any.
std::optional<Lesson> merge_if_covered(const Lesson& draft, Testimony origin);

}  // namespace opsmith::kb
