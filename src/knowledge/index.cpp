#include "knowledge/index.h"

#include <algorithm>
#include <array>
#include <map>
#include <optional>

#include "knowledge/database.h"
#include "knowledge/shelves.h"
#include "knowledge/words.h"
#include "util/base/hash.h"
#include "util/base/interrupt.h"
#include "util/base/log.h"
#include "util/base/parallel.h"
#include "util/data/json.h"
#include "util/fs/paths.h"

namespace opsmith::kb {
namespace {

/// A part of the file's name, so releases that index or parse differently never share one.
constexpr const char* index_format = "2";
constexpr size_t most_query_words = 64;
/// A lesson's group is its status and whether it is bundled. It is stored as rowid % group_count, so a search learns
/// the group of each match without another query.
constexpr int64_t group_count = 8;

int64_t group_of(LessonStatus status, bool bundled) { return 2 * static_cast<int64_t>(status) + (bundled ? 1 : 0); }

/// Words that only filter, such as target_cpu. A lesson that names none of a kind gets target_any.
Strings fit_words(const std::string& kind, const Strings& names) {
  Strings words;
  for (const std::string& name : names) words.push_back(kind + "_" + join(words_in(name), "_"));
  return names.empty() ? Strings{kind + "_any"} : words;
}

std::string any_word(const Strings& words) { return "(\"" + join(words, "\" OR \"") + "\")"; }

/// Empty if the query has no word to look for.
std::string match_expression(const Query& query) {
  Strings words = telling_words(query.text);
  words.resize(std::min(words.size(), most_query_words));
  if (words.empty()) return "";
  const Strings pairs = word_pairs(query.text);
  std::copy_n(pairs.begin(), std::min(pairs.size(), most_query_words), std::back_inserter(words));
  Strings parts;
  const auto filter = [&](const std::string& kind, Strings names) {
    std::erase(names, "");
    names.emplace_back("any");
    if (names.size() > 1) parts.push_back(any_word(fit_words(kind, names)));
  };
  filter("target", {query.target});
  filter("class", {query.op_class});
  filter("code", query.codes);
  parts.push_back(any_word(words));
  return join(parts, " AND ");
}

std::string symptom_words(const Lesson& lesson) {
  std::string words;
  for (const std::string& symptom : lesson.symptoms)
    words += join(telling_words(symptom), " ") + " " + join(word_pairs(symptom), " ") + " ";
  return words;
}

/// Its classes, and those of the operators that it came from or has helped.
std::string class_words(const Lesson& lesson) {
  std::string classes = join(lesson.classes, " ");
  for (const Testimony& entry : lesson.evidence) classes += entry.is_against() ? "" : " " + entry.op_class;
  return join(telling_words(classes), " ");
}

/// One id as the folders have it now.
struct IndexedFile {
  std::string id;
  Shelves::Stamp stamp = 0;
  std::optional<Lesson> lesson;
  std::string problem;
};

class Index {
 public:
  Index(const Shelves& shelves, const fs::path& file) : shelves_(shelves), database_(file) {
    // The journal undoes what a killed process leaves. After a power cut the index is simply made again.
    database_.run("PRAGMA synchronous = OFF");
    database_.run("BEGIN");
    database_.run("CREATE TABLE IF NOT EXISTS stamps (name TEXT PRIMARY KEY, stamp INTEGER)");
    database_.run("CREATE TABLE IF NOT EXISTS files (id TEXT PRIMARY KEY, stamp INTEGER, row INTEGER) WITHOUT ROWID");
    database_.run("CREATE TABLE IF NOT EXISTS problems (id TEXT PRIMARY KEY, message TEXT)");
    database_.run(
        "CREATE VIRTUAL TABLE IF NOT EXISTS lessons USING fts5(title, symptoms, classes, body, fit, json UNINDEXED, "
        "tokenize = \"porter unicode61 tokenchars '_'\")");
  }

  void commit() const { database_.run("COMMIT"); }

  void refresh(bool thorough) const {
    if (!renew_stamp("folders", shelves_.folders_stamp()) && !thorough) return;
    const auto stamps = shelves_.stamps();
    Shelves::Stamp sum = 0;
    for (const auto& [id, stamp] : stamps) sum += stamp ^ std::hash<std::string>{}(id);
    if (!renew_stamp("files", sum)) return;
    std::map<std::string, Shelves::Stamp, std::less<>> changed;
    for (const auto& [id, stamp] : stamps) changed[id] += stamp;
    drop_outdated(changed);
    add(changed);
  }

  Strings problems() const {
    Strings messages;
    database_.run("SELECT message FROM problems ORDER BY id", {},
                  [&](const Database::Row& row) { messages.emplace_back(row.text(0)); });
    return messages;
  }

  std::vector<Lesson> all() const {
    std::vector<Lesson> lessons;
    database_.run("SELECT json FROM lessons", {}, [&](const Database::Row& row) { lessons.push_back(decode(row)); });
    std::ranges::sort(lessons, {}, &Lesson::id);
    return lessons;
  }

  std::vector<Lesson> search(const Query& query) const {
    const std::string expression = match_expression(query);
    if (expression.empty()) return {};
    std::array<size_t, group_count> room{};
    for (const LessonStatus status : query.statuses)
      room.at(group_of(status, false)) = room.at(group_of(status, true)) = query.limit;
    std::vector<Lesson> lessons;
    database_.run("SELECT rowid FROM lessons WHERE lessons MATCH ? ORDER BY bm25(lessons, 2, 4, 2, 1, 0)", {expression},
                  [&](const Database::Row& match) {
                    size_t& left = room.at(static_cast<size_t>(match.integer(0) % group_count));
                    if (left == 0) return;
                    --left;
                    database_.run("SELECT json FROM lessons WHERE rowid = ?", {match.integer(0)},
                                  [&](const Database::Row& row) { lessons.push_back(decode(row)); });
                  });
    return lessons;
  }

  bool is_current(const Lesson& lesson) const {
    return has_row("SELECT 1 FROM files WHERE id = ? AND stamp = ?", lesson.id, shelves_.stamp_of(lesson.id));
  }

 private:
  static Lesson decode(const Database::Row& row) { return parse_json(row.text(0), "the index").get<Lesson>(); }

  bool has_row(const char* sql, std::string_view name, Shelves::Stamp stamp) const {
    bool found = false;
    database_.run(sql, {name, static_cast<int64_t>(stamp)}, [&](const Database::Row& /*row*/) { found = true; });
    return found;
  }

  /// Stores the stamp. True if that has changed it.
  bool renew_stamp(std::string_view name, Shelves::Stamp stamp) const {
    if (has_row("SELECT 1 FROM stamps WHERE name = ? AND stamp = ?", name, stamp)) return false;
    database_.run("REPLACE INTO stamps VALUES (?, ?)", {name, static_cast<int64_t>(stamp)});
    return true;
  }

  /// Removes from the index each lesson whose file has changed or gone. Lessons that are up to date are erased from
  /// `present`, which leaves there just those to be indexed.
  void drop_outdated(std::map<std::string, Shelves::Stamp, std::less<>>& present) const {
    std::vector<std::pair<std::string, int64_t>> outdated;
    database_.run("SELECT id, stamp, row FROM files", {}, [&](const Database::Row& row) {
      const auto file = present.find(row.text(0));
      if (file != present.end() && file->second == static_cast<Shelves::Stamp>(row.integer(1))) {
        present.erase(file);
      } else {
        outdated.emplace_back(row.text(0), row.integer(2));
      }
    });
    for (const auto& [id, row] : outdated) {
      database_.run("DELETE FROM files WHERE id = ?", {id});
      database_.run("DELETE FROM problems WHERE id = ?", {id});
      database_.run("DELETE FROM lessons WHERE rowid = ?", {row});
    }
  }

  void add(const std::map<std::string, Shelves::Stamp, std::less<>>& stamps) const {
    constexpr size_t many = 200;
    std::vector<IndexedFile> files;
    files.reserve(stamps.size());
    for (const auto& [id, stamp] : stamps) files.push_back({id, stamp});
    if (files.size() > many) log::info("indexing {} lessons", files.size());
    parallel_for(files.size(), usable_cores().size(), [&](size_t index) {
      throw_if_interrupted();
      try {
        files[index].lesson = shelves_.load(files[index].id);
      } catch (const InputError& error) {
        files[index].problem = error.what();
      }
    });
    int64_t number = 0;
    database_.run("SELECT rowid FROM lessons ORDER BY rowid DESC LIMIT 1", {},
                  [&](const Database::Row& row) { number = row.integer(0) / group_count; });
    for (const IndexedFile& file : files) insert(file, ++number);
    // FTS5 writes a large insert as many b-trees. Merging them lets a search look each word up only once.
    if (files.size() > many) database_.run("INSERT INTO lessons (lessons) VALUES ('optimize')");
  }

  void insert(const IndexedFile& file, int64_t number) const {
    const int64_t row = file.lesson ? number * group_count + group_of(file.lesson->status, file.lesson->bundled) : 0;
    database_.run("INSERT INTO files VALUES (?, ?, ?)", {file.id, static_cast<int64_t>(file.stamp), row});
    if (!file.problem.empty()) database_.run("INSERT INTO problems VALUES (?, ?)", {file.id, file.problem});
    if (!file.lesson) return;
    const Lesson& lesson = *file.lesson;
    const std::string fit = join(fit_words("target", lesson.targets), " ") + " " +
                            join(fit_words("class", lesson.classes), " ") + " " +
                            join(fit_words("code", codes_in(join(lesson.symptoms, " "))), " ");
    database_.run("INSERT INTO lessons (rowid, title, symptoms, classes, body, fit, json) VALUES (?, ?, ?, ?, ?, ?, ?)",
                  {row, join(telling_words(lesson.title + " " + lesson.id), " "), symptom_words(lesson),
                   class_words(lesson), join(telling_words(lesson.body), " "), fit, dump_json(lesson)});
  }

  const Shelves& shelves_;
  Database database_;
};

Found consult_index(bool thorough, const std::function<std::vector<Lesson>(const Index&)>& read) {
  const Shelves shelves;
  Strings identity = shelves.folders();
  identity.emplace_back(index_format);
  const std::string file = cache_dir() / "knowledge" / (sha256_of_parts(identity).substr(0, 16) + ".sqlite");
  const FileLock lock(file + ".lock");
  const auto consult = [&] {
    const Index index(shelves, file);
    index.refresh(thorough);
    Found found{read(index), index.problems()};
    index.commit();
    return found;
  };
  try {
    return consult();
  } catch (const Interrupted&) {
    throw;
  } catch (const std::exception& error) {
    log::debug("the index of lessons is made again: {}", error.what());
  }
  for (const char* suffix : {"-journal", ""}) fs::remove(file + suffix);
  return consult();
}

}  // namespace

Found all_lessons() { return consult_index(true, &Index::all); }

Found find_lessons(const Query& query) {
  return consult_index(query.thorough, [&](const Index& index) {
    std::vector<Lesson> lessons = index.search(query);
    if (std::ranges::all_of(lessons, [&](const Lesson& lesson) { return index.is_current(lesson); })) return lessons;
    index.refresh(true);
    return index.search(query);
  });
}

}  // namespace opsmith::kb
