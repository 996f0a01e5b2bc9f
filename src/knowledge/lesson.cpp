#include "knowledge/lesson.h"

#include <algorithm>
#include <map>

#include "util/base/clock.h"
#include "util/data/enum_name.h"
#include "util/data/json.h"

namespace opsmith::kb {

OPSMITH_DEFINE_JSON_ENUM(LessonStatus, "candidate", "promoted", "demoted", "rejected")
OPSMITH_DEFINE_JSON_ENUM(Testimony::Effect, "proposed", "repeated", "approved", "rejected", "mended", "gained",
                         "failed", "slowed")
OPSMITH_DEFINE_JSON(Lesson, id, title, status, targets, classes, symptoms, author, evidence, file, bundled, body)

void to_json(Json& json, const Testimony& value) {
  json = {{"effect", value.effect}};
  for (const auto& [name, text] : {std::pair{"op", &value.op},
                                   {"class", &value.op_class},
                                   {"date", &value.date},
                                   {"key", &value.key},
                                   {"detail", &value.detail}}) {
    if (!text->empty()) json[name] = *text;
  }
}

void from_json(const Json& json, Testimony& value) {
  value = {json.at("effect").get<Testimony::Effect>(),
           json.value("op", ""),
           json.value("class", ""),
           json.value("detail", ""),
           json.value("date", ""),
           json.value("key", "")};
}

namespace {

/// A lesson is promoted once it has helped this many more operators than it has hurt, and demoted for the reverse. A
/// person's approval is worth as many.
constexpr int deciding_lead = 2;
constexpr size_t most_testimonies = 200;

int lead_of(const Tally& tally) { return tally.supporting - tally.opposing + (tally.approved ? deciding_lead : 0); }

LessonStatus status_by(const Tally& tally) {
  if (lead_of(tally) >= deciding_lead) return LessonStatus::promoted;
  return lead_of(tally) <= -deciding_lead ? LessonStatus::demoted : LessonStatus::candidate;
}

/// Only an operator's latest measurement counts. This drops the oldest entry that a later one for the same operator has
/// replaced, which shortens the evidence and leaves the tally as it is.
void drop_superseded(std::vector<Testimony>& evidence) {
  for (auto old = evidence.begin(); old != evidence.end(); ++old) {
    const auto supersedes = [&](const Testimony& later) {
      const bool are_both_measured = later.is_measured() && old->is_measured();
      return later.op == old->op && (later.effect == old->effect || are_both_measured);
    };
    if (std::none_of(old + 1, evidence.end(), supersedes)) continue;
    evidence.erase(old);
    return;
  }
}

}  // namespace

Tally Lesson::tally() const {
  Tally tally;
  std::map<std::string, bool> is_against;
  for (const Testimony& entry : evidence) {
    if (entry.is_measured()) is_against[entry.op] = entry.is_against();
    if (entry.effect != Testimony::Effect::approved) continue;
    tally.approved = true;
    is_against.clear();
  }
  for (const auto& [op, against] : is_against) {
    if (against) {
      ++tally.opposing;
    } else {
      ++tally.supporting;
    }
  }
  return tally;
}

bool Lesson::hear(Testimony testimony) {
  const auto is_same = [&](const Testimony& old) {
    return old.key == testimony.key && old.is_measured() == testimony.is_measured();
  };
  if (!testimony.key.empty() && std::ranges::any_of(evidence, is_same)) return false;
  if (testimony.date.empty()) testimony.date = utc_timestamp().substr(0, 10);
  // The file says `promoted` though the evidence does not, so a person has edited it. Record that as an approval, or
  // the next measurement would undo it.
  if (testimony.is_measured() && status == LessonStatus::promoted && status_by(tally()) != status)
    evidence.push_back({.effect = Testimony::Effect::approved, .detail = "promoted in its file"});
  evidence.push_back(testimony);
  if (evidence.size() > most_testimonies) drop_superseded(evidence);
  if (testimony.effect == Testimony::Effect::rejected) {
    status = LessonStatus::rejected;
  } else if (testimony.effect == Testimony::Effect::approved ||
             (testimony.is_measured() && status != LessonStatus::rejected)) {
    status = status_by(tally());
  }
  return true;
}

std::string Lesson::text() const {
  const std::string_view start = std::string_view(title).substr(0, title.rfind(" [...]"));
  return replace_all(body, "\n", " ").starts_with(start) ? body : std::string(trim(title + "\n" + body));
}

std::string status_name(LessonStatus status) { return enum_name(status); }

}  // namespace opsmith::kb
