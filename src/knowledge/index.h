#pragma once

// The files are the knowledge base. The index is an FTS5 table of them in the cache, which every call first
// brings up to date, and makes again if it is damaged. Any number of threads and processes may call at once.

#include <string>
#include <vector>

#include "knowledge/lesson.h"

namespace opsmith::kb {

struct Query {
  std::string text;      ///< ranked by FTS5's BM25; any bytes are safe
  std::string target;    ///< if not empty, lessons that name only others are left out
  std::string op_class;  ///< likewise
  Strings codes;         ///< likewise, by the reason codes among their symptoms
  std::vector<LessonStatus> statuses{LessonStatus::promoted, LessonStatus::candidate};
  size_t limit = 10;  ///< for each status, of bundled lessons and of the user's own
  /// False spares a look at every file, unless a folder has changed. Words that were edited in place may then be
  /// missed, though a lesson that is returned is always current.
  bool thorough = true;
};

struct Found {
  std::vector<Lesson> lessons;
  Strings problems;  ///< one message for each file that is no lesson, with its line
};

/// By id.
Found all_lessons();

/// The best first.
Found find_lessons(const Query& query);

}  // namespace opsmith::kb
