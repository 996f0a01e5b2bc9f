#include <fmt/core.h>

#include <algorithm>

#include "cli/command.h"
#include "knowledge/keeper.h"
#include "knowledge/lesson_file.h"
#include "knowledge/markdown.h"
#include "knowledge/retrieval.h"
#include "knowledge/shelves.h"
#include "mfu/work.h"
#include "plugin/mode.h"
#include "util/base/log.h"
#include "util/data/json.h"

namespace opsmith::cli {
namespace {

std::string any_or(const Strings& names) { return names.empty() ? "any" : join(names, ","); }

/// The option's values, each checked by `require`.
Strings checked_names(const Arguments& arguments, const char* option, void (*require)(const std::string&)) {
  Strings names;
  for (const std::string& name : arguments.texts(option)) {
    require(name);
    names.push_back(lowercase(name));
  }
  return names;
}

Strings named_targets(const Arguments& arguments) {
  return checked_names(arguments, "--target", [](const std::string& name) {
    if (!plugin_folders(PluginKind::language).contains(name)) find_plugin(PluginKind::target, name);
  });
}

Strings named_classes(const Arguments& arguments) {
  return checked_names(arguments, "--class", [](const std::string& name) { mfu::engine_of(name); });
}

Json lesson_json(const kb::Lesson& lesson) {
  Json json = lesson;
  json["supporting"] = lesson.tally().supporting;
  json["opposing"] = lesson.tally().opposing;
  return json;
}

void print_lessons(const Arguments& arguments, const kb::Found& found) {
  for (const std::string& problem : found.problems) log::warn("{}", printable(problem));
  Json lessons = Json::array();
  std::vector<Strings> rows{{"id", "status", "for", "against", "target", "from", "title"}};
  for (const kb::Lesson& lesson : found.lessons) {
    const kb::Tally tally = lesson.tally();
    if (arguments.wants_json()) lessons.push_back(lesson_json(lesson));
    rows.push_back({lesson.id, kb::status_name(lesson.status), std::to_string(tally.supporting),
                    std::to_string(tally.opposing), any_or(lesson.targets), lesson.bundled ? "bundled" : "own",
                    lesson.title});
  }
  arguments.print({{"folder", kb::own_folder().string()}, {"lessons", lessons}, {"problems", found.problems}},
                  found.lessons.empty() ? "No lesson fits.\n" : format_table(rows));
}

Exit list_lessons(const Arguments& arguments) {
  const Strings targets = named_targets(arguments);
  const Strings classes = named_classes(arguments);
  const std::string status = arguments.choice("--status", {"any", "candidate", "promoted", "demoted", "rejected"});
  const auto misses = [](const Strings& offered, const Strings& wanted) {
    return !offered.empty() && !wanted.empty() && !std::ranges::contains(offered, wanted.back());
  };
  kb::Found found = kb::all_lessons();
  std::erase_if(found.lessons, [&](const kb::Lesson& lesson) {
    return misses(lesson.targets, targets) || misses(lesson.classes, classes) ||
           (status != "any" && status != kb::status_name(lesson.status));
  });
  print_lessons(arguments, found);
  return arguments.has("--strict") && !found.problems.empty() ? Exit::bad_input : Exit::ok;
}

kb::Found lessons_of_a_brief(const Arguments& arguments) {
  if (arguments.has("WORDS") || arguments.has("--class") || arguments.has("--all"))
    throw InputError("--op shows what a brief would get, so it takes no words, --class or --all");
  const Operator op = load_operator(arguments.text("--op"));
  kb::Situation situation{op, arguments.text("--target", "cpu")};
  if (arguments.has("--verdict")) {
    situation.verdict = read_verification(arguments.text("--verdict"));
    situation.target = arguments.text("--target", situation.verdict->target);
  }
  if (arguments.has("--mode") || situation.verdict) {
    const Mode mode = load_mode(arguments.has("--mode") ? arguments.text("--mode") : situation.verdict->mode);
    situation.direction = mode.direction.value_or(Direction::forward);
  }
  return kb::lessons_for(situation);
}

Exit search_lessons(const Arguments& arguments) {
  kb::Query query{.text = join(arguments.texts("WORDS"), " "),
                  .target = join(named_targets(arguments), ""),
                  .op_class = join(named_classes(arguments), ""),
                  .limit = static_cast<size_t>(arguments.positive_integer("--limit").value_or(10))};
  if (arguments.has("--all"))
    query.statuses.insert(query.statuses.end(), {kb::LessonStatus::demoted, kb::LessonStatus::rejected});
  if (!arguments.has("--op") && (!arguments.has("WORDS") || arguments.has("--verdict") || arguments.has("--mode")))
    throw InputError("give words to look for, or --op with an optional --verdict and --mode");
  kb::Found found = arguments.has("--op") ? lessons_of_a_brief(arguments) : kb::find_lessons(query);
  found.lessons.resize(std::min(found.lessons.size(), query.limit));
  print_lessons(arguments, found);
  return Exit::ok;
}

Exit show_lesson(const Arguments& arguments) {
  const kb::Lesson lesson = kb::load_lesson(arguments.text("ID"));
  arguments.print(lesson_json(lesson), lesson.file + "\n" + kb::format_lesson(lesson));
  return Exit::ok;
}

kb::Lesson given_draft(const Arguments& arguments) {
  if (arguments.has("FILE") == arguments.has("--text")) throw InputError("give either a FILE or --text");
  const fs::path file = arguments.text("FILE");
  const std::string origin = file.empty() ? "--text" : file.string();
  kb::Lesson draft =
      kb::parse_draft(file.empty() ? arguments.text("--text") : read_file(file, kb::max_lesson_bytes), origin);
  draft.id = arguments.text("--id", file.stem());
  if (arguments.has("--title")) draft.title = arguments.text("--title");
  if (arguments.has("--target")) draft.targets = named_targets(arguments);
  if (arguments.has("--class")) draft.classes = named_classes(arguments);
  draft.symptoms.append_range(arguments.texts("--symptom"));
  if (const std::string excess = kb::excess_code(draft.text()); !excess.empty()) throw InputError({origin}, excess);
  return draft;
}

Exit add_lesson(const Arguments& arguments) {
  kb::Filed filed = kb::file_lesson(given_draft(arguments), {.detail = "added by a person"}, !arguments.has("--id"));
  kb::Lesson& lesson = filed.lesson;
  if (arguments.has("--promote")) lesson = kb::testify(lesson.id, {.effect = kb::Testimony::Effect::approved});
  Json json = lesson_json(lesson);
  json["merged"] = filed.merged;
  const std::string standing = fmt::format("{} ({})", lesson.id, kb::status_name(lesson.status));
  arguments.print(json, filed.merged
                            ? standing + " says this already, and has it as evidence now. To keep both, give --id.\n"
                            : standing + " is in " + lesson.file + "\n");
  return Exit::ok;
}

Exit decide_lesson(const Arguments& arguments, kb::Testimony::Effect effect) {
  const kb::Lesson lesson = kb::testify(arguments.text("ID"), {.effect = effect, .detail = arguments.text("--why")});
  arguments.print(lesson_json(lesson), fmt::format("{} is {}\n", lesson.id, kb::status_name(lesson.status)));
  return Exit::ok;
}

std::vector<Command> kb_commands() {
  using enum Parameter::Arity;
  const Parameter id{"ID", "", "The lesson's name, as `kb list` shows it", one, true};
  const Parameter why{"--why", "TEXT", "The reason, for its evidence"};
  const Parameter target{"--target", "NAME", "Only lessons that hold on this target"};
  const Parameter op_class{"--class", "NAME", "Only lessons that hold for this class of operators"};
  return {{"kb", "Keep the lessons that carry from one operator to the next; OPSMITH_KB names your own folder of them",
           "opsmith kb search tail of a vector loop"},
          {"kb list",
           "List the lessons, and name each file that is malformed",
           "opsmith kb list --status candidate",
           {target,
            op_class,
            {"--status", "WORD", "Only candidate, promoted, demoted or rejected ones"},
            {"--strict", "", "Exit 2 if a file is malformed", flag}},
           list_lessons},
          {"kb search",
           "Find lessons by their words, or those that a brief would get",
           "opsmith kb search tail of a vector loop --target cpu",
           {{"WORDS", "", "Such as a compiler's message", many},
            target,
            op_class,
            {"--limit", "N", "The most to show; by default 10"},
            {"--all", "", "Also demoted and rejected lessons", flag},
            {"--op", "DIR", "In place of words: the lessons for this operator's brief"},
            {"--verdict", "FILE", "With --op: the verification.json that the agent would start from"},
            {"--mode", "NAME", "With --op: the mode of that brief"}},
           search_lessons},
          {"kb show", "Print a lesson with its evidence", "opsmith kb show sum-the-tail", {id}, show_lesson},
          {"kb add",
           "Add a lesson as a candidate, or as evidence for one that says the same",
           "opsmith kb add --text 'Gathers are slow here: sort the indices first.' --target cpu",
           {{"FILE", "", "Markdown, with or without front matter; its name becomes the id"},
            {"--text", "TEXT", "The lesson, in place of a file"},
            {"--id", "NAME", "Its name; it is then never merged with another"},
            {"--title", "TEXT", "By default its heading or first sentence"},
            {"--target", "NAME", "A target that it holds on; by default any", many},
            {"--class", "NAME", "A class that it holds for; by default any", many},
            {"--symptom", "TEXT", "A reason code, or words of the failure", many},
            {"--promote", "", "Also promote it", flag}},
           add_lesson},
          {"kb promote",
           "Vouch for a lesson, so that briefs show it as proven",
           "opsmith kb promote sum-the-tail --why 'checked on our own kernels'",
           {id, why},
           [](const Arguments& arguments) { return decide_lesson(arguments, kb::Testimony::Effect::approved); }},
          {"kb reject",
           "Keep a lesson, and any that says the same, out of all briefs",
           "opsmith kb reject streaming-stores --why 'slower on our machines'",
           {id, why},
           [](const Arguments& arguments) { return decide_lesson(arguments, kb::Testimony::Effect::rejected); }}};
}

const Registration kb_registration(kb_commands);

}  // namespace
}  // namespace opsmith::cli
