#pragma once

// A lesson as text: YAML between two lines of ---, then Markdown. Each fault is an InputError with its line.

#include <string>

#include "knowledge/lesson.h"

namespace opsmith::kb {

inline constexpr size_t max_lesson_bytes = size_t{1} << 20U;

/// A file of a knowledge base. With neither a title nor a body it is a rider: the user's status and evidence for
/// the bundled lesson of the same name, whose text a later release may then still improve.
Lesson parse_lesson(const std::string& bytes, const std::string& origin);

/// What somebody offers as a lesson. It needs no front matter.
Lesson parse_draft(const std::string& bytes, const std::string& origin);

/// A lesson without a title is written as a rider.
std::string format_lesson(const Lesson& lesson);

/// The file `bytes` with the status and evidence of `lesson`. Its other lines stay as their author wrote them.
std::string with_standing(const std::string& bytes, const Lesson& lesson);

}  // namespace opsmith::kb
