#pragma once

#include <string>
#include <vector>

#include "util/base/text.h"
#include "util/data/json_fwd.h"

namespace opsmith::kb {

/// Briefs show only candidates and promoted lessons.
enum class LessonStatus { candidate, promoted, demoted, rejected };
OPSMITH_DECLARE_JSON(LessonStatus);

/// One entry of a lesson's evidence.
struct Testimony {
  enum class Effect {
    proposed,  ///< an agent or a person wrote the lesson
    repeated,  ///< another wrote it again
    approved,  ///< a person promoted it
    rejected,
    mended,  ///< from here on: what was measured of an attempt that cited it
    gained,
    failed,
    slowed,
  };
  Effect effect = Effect::proposed;
  std::string op;
  std::string op_class;
  std::string detail;
  std::string date;
  std::string key;  ///< names the occasion, so that a resumed run does not count twice

  bool is_measured() const { return effect >= Effect::mended; }
  bool is_against() const { return effect >= Effect::failed; }
  bool operator==(const Testimony&) const = default;
};
OPSMITH_DECLARE_JSON(Testimony::Effect);
OPSMITH_DECLARE_JSON(Testimony);

/// Operators, each counted by its latest measurement since a person last approved the lesson.
struct Tally {
  int supporting = 0;
  int opposing = 0;
  bool approved = false;
};

struct Lesson {
  std::string id;  ///< its file's name, less .md
  std::string title;
  std::string body;
  Strings targets;   ///< empty: any
  Strings classes;   ///< likewise
  Strings symptoms;  ///< reason codes, and words of the failure
  std::string author;
  LessonStatus status = LessonStatus::candidate;
  std::vector<Testimony> evidence;
  std::string file;      ///< that holds its text
  bool bundled = false;  ///< that file belongs to a target

  Tally tally() const;
  /// Adds the entry, and moves the status to where the evidence now puts it. False if it was there already.
  bool hear(Testimony testimony);
  /// The title and the body, with nothing said twice.
  std::string text() const;
  bool operator==(const Lesson&) const = default;
};
OPSMITH_DECLARE_JSON(Lesson);

std::string status_name(LessonStatus status);

}  // namespace opsmith::kb
