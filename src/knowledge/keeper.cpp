#include "knowledge/keeper.h"

#include <algorithm>

#include "knowledge/index.h"
#include "knowledge/lesson_file.h"
#include "knowledge/shelves.h"
#include "knowledge/words.h"
#include "util/base/error.h"
#include "util/base/hash.h"
#include "util/base/spelling.h"
#include "util/fs/durable.h"

namespace opsmith::kb {
namespace {

/// The share of a draft's words that a lesson must have, to count as saying the same.
constexpr double covering_share = 0.75;
constexpr size_t max_derived_id = 48;

FileLock lock_own_folder() {
  FileLock lock(own_folder() / ".lock");
  if (!fs::exists(own_folder() / ".gitignore")) write_file(own_folder() / ".gitignore", ".lock\n.opsmith-*\n");
  return lock;
}

/// Parses the text first, so that a lesson that could not be read back is never written.
void write_lesson(const fs::path& file, const std::string& text) {
  parse_lesson(text, file);
  save_file(file, text);
}

Lesson testify_locked(const std::string& id, const Testimony& testimony) {
  Lesson lesson = load_lesson(id);
  if (!lesson.hear(testimony)) return lesson;
  const fs::path file = Shelves().own_file(id);
  const Lesson own = lesson.bundled ? Lesson{.status = lesson.status, .evidence = lesson.evidence} : lesson;
  write_lesson(file, fs::exists(file) ? with_standing(read_file(file), own) : format_lesson(own));
  return lesson;
}

/// Whether every name of `wanted` is among `offered`, where an empty list means any.
bool includes_names(const Strings& offered, const Strings& wanted) {
  const auto is_offered = [&](const std::string& name) { return std::ranges::contains(offered, name); };
  return offered.empty() || (!wanted.empty() && std::ranges::all_of(wanted, is_offered));
}

/// The existing lesson that already says what `draft` says, if any. Rejected lessons count too, so that one cannot come
/// back under another name.
std::optional<Lesson> covering_lesson(const Lesson& draft, const Testimony& origin) {
  using enum LessonStatus;
  const Query query{.text = draft.text(),
                    .target = draft.targets.empty() ? "" : draft.targets.front(),
                    .op_class = origin.op_class,
                    .statuses = {promoted, candidate, demoted, rejected}};
  std::optional<Lesson> nearest;
  double most = 0;
  for (const Lesson& lesson : find_lessons(query).lessons) {
    const double share = coverage(query.text, lesson.text() + "\n" + join(lesson.symptoms, "\n"));
    const bool applies = includes_names(lesson.targets, draft.targets) &&
                         (draft.classes.empty() || includes_names(lesson.classes, draft.classes));
    if (!applies || share < covering_share || share <= most) continue;
    most = share;
    nearest = lesson;
  }
  return nearest;
}

/// The draft's own words stay in the evidence, in case it meant something else after all.
Testimony as_repeat(const Lesson& draft, Testimony origin) {
  origin.effect = Testimony::Effect::repeated;
  origin.detail = head(replace_all(draft.text(), "\n", " "), 400);
  return origin;
}

std::string unused_id(const Shelves& shelves, const Lesson& draft) {
  std::string id;
  for (const std::string& word : words_in(draft.title)) {
    const bool is_ascii = std::ranges::all_of(word, [](unsigned char byte) { return byte < 0x80; });
    if (id.size() + word.size() >= max_derived_id) break;
    if (is_ascii) id += (id.empty() ? "" : "-") + word;
  }
  if (!id.empty() && shelves.stamp_of(id) == 0) return id;
  for (std::string hash = sha256(draft.text());; hash = sha256(hash)) {
    std::string longer = (id.empty() ? "lesson" : id) + "-" + hash.substr(0, 6);
    if (shelves.stamp_of(longer) == 0) return longer;
  }
}

void require_room(const Shelves& shelves, const std::string& id) {
  if (!is_lesson_id(id)) throw InputError("'" + head(id, 80) + "' cannot be the name of a lesson's file");
  if (fs::exists(shelves.own_file(id)) && !shelves.load(id)->bundled)
    throw InputError({shelves.own_file(id)}, "is there already: edit it, or choose another --id");
}

}  // namespace

Lesson load_lesson(const std::string& id) {
  if (std::optional<Lesson> lesson = Shelves().load(id)) return *lesson;
  Strings known;
  for (const auto& [other, stamp] : Shelves().stamps()) known.push_back(other);
  if (const auto nearest = nearest_name(id, known)) throw InputError(unknown_name("lesson", id, {*nearest}));
  // There may be thousands, which is too many to list.
  throw InputError(unknown_name("lesson", id, {}) + "; `opsmith kb list` has them all");
}

Lesson testify(const std::string& id, const Testimony& testimony) {
  load_lesson(id);  // so that a mistyped name makes no folder
  const FileLock lock = lock_own_folder();
  return testify_locked(id, testimony);
}

Filed file_lesson(Lesson draft, Testimony origin, bool may_merge) {
  const Shelves shelves;
  const FileLock lock = lock_own_folder();
  if (may_merge && !(is_lesson_id(draft.id) && shelves.load_bundled(draft.id))) {
    if (const auto covering = covering_lesson(draft, origin))
      return {testify_locked(covering->id, as_repeat(draft, std::move(origin))), true};
  }
  if (draft.id.empty()) draft.id = unused_id(shelves, draft);
  require_room(shelves, draft.id);
  draft.file = shelves.own_file(draft.id);
  draft.hear(std::move(origin));
  write_lesson(draft.file, format_lesson(draft));
  return {draft, false};
}

std::optional<Lesson> merge_if_covered(const Lesson& draft, Testimony origin) {
  const auto covering = covering_lesson(draft, origin);
  if (!covering) return std::nullopt;
  return testify(covering->id, as_repeat(draft, std::move(origin)));
}

}  // namespace opsmith::kb
