#include "agent/program/events.h"

#include <algorithm>
#include <ctime>

#include "agent/support/retry.h"
#include "util/data/json.h"

namespace opsmith {
namespace {

/// Empty if the event has no such value.
std::string text_at(const Json& event, const std::string& pointer) {
  const Json::json_pointer place(pointer);
  if (pointer.empty() || !event.contains(place) || event[place].is_null()) return "";
  return event[place].is_string() ? event[place].get<std::string>() : dump_json(event[place]);
}

bool event_fits(const EventRule& rule, const Json& event) {
  return std::ranges::all_of(
      rule.when, [&](const auto& condition) { return matches_any(condition.second, text_at(event, condition.first)); });
}

Usage usage_in(const EventRule& rule, const Json& event) {
  const auto sum = [&](const char* field) {
    double total = 0;
    if (!rule.usage.contains(field)) return total;
    // Clamped, since the program's output is not trusted: a negative figure would lower the spend, and a huge one
    // overflow it.
    for (const auto& pointer : rule.usage.at(field)) {
      total += std::clamp(parse_number(text_at(event, pointer)).value_or(0), 0.0, 1e10);
    }
    return total;
  };
  return {.input_tokens = static_cast<int64_t>(sum("input_tokens")),
          .output_tokens = static_cast<int64_t>(sum("output_tokens")),
          .dollars = sum("dollars"),
          .cached_tokens = static_cast<int64_t>(sum("cached_tokens"))};
}

EventRule read_event_rule(const Document& entry) {
  EventRule rule{.count = static_cast<int>(entry["count"].integer(1)),
                 .once_per = entry["once_per"].text(),
                 .working = entry["working"].flag(),
                 .stop = entry["stop"].flag(),
                 .text = entry["text"].text(),
                 .retry_after = entry["retry_after"].text(),
                 .reset_at = entry["reset_at"].text(),
                 .total = entry["total"].flag()};
  for (const auto& [pointer, wanted] : entry["when"].entries()) {
    const Strings& patterns = rule.when[pointer] = wanted.texts();
    const bool literal = patterns.size() == 1 && patterns[0].find_first_of("*?[\\\"/") == std::string::npos;
    if (literal && patterns[0].size() > rule.marker.size()) rule.marker = patterns[0];
  }
  if (entry["outcome"]) rule.outcome = entry["outcome"].json().get<Envelope::Outcome>();
  for (const auto& [field, pointers] : entry["usage"].entries()) rule.usage[field] = pointers.texts();
  return rule;
}

std::optional<Json> parse_event(std::string_view line) {
  try {
    return parse_json(line, "event");
  } catch (const InputError&) {
    return std::nullopt;
  }
}

}  // namespace

std::vector<EventRule> read_event_rules(const Document& events) {
  std::vector<EventRule> rules;
  for (const Document& entry : events.items()) rules.push_back(read_event_rule(entry));
  return rules;
}

void EventReader::read_line(std::string_view line) {
  const auto marked = [&](const EventRule& rule) { return line.contains(rule.marker); };
  if (must_stop_ || !line.starts_with('{') || std::ranges::none_of(*rules_, marked)) return;
  const auto event = parse_event(line);
  for (size_t i = 0; event && i < rules_->size(); ++i) {
    const EventRule& rule = (*rules_)[i];
    if (!event_fits(rule, *event)) continue;
    const std::string id = text_at(*event, rule.once_per);
    if (!id.empty() && std::exchange(seen_[i].last, id) == id) continue;
    if (++seen_[i].count >= rule.count) apply(rule, *event);
  }
}

void EventReader::apply(const EventRule& rule, const Json& event) {
  if (rule.working) {
    model_answered_ = true;
    has_result_ = false;
  }
  if (rule.outcome) {
    envelope_.outcome = *rule.outcome;
    has_result_ = true;
  }
  must_stop_ = must_stop_ || rule.stop;
  if (std::string text = text_at(event, rule.text); !text.empty()) envelope_.text = std::move(text);
  const std::time_t now = std::time(nullptr);
  if (const auto wait = parse_retry_after(text_at(event, rule.retry_after), now)) envelope_.retry_after = wait;
  if (const auto reset = parse_number(text_at(event, rule.reset_at))) {
    envelope_.retry_after = std::max(*reset - static_cast<double>(now), 0.0);
  }
  if (rule.total) envelope_.usage = {};
  envelope_.usage += usage_in(rule, event);
}

}  // namespace opsmith
