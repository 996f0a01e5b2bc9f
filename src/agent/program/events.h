#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "plugin/backend.h"
#include "util/data/document.h"

namespace opsmith {

/// One entry of a manifest's `spawn.events`. Values are found by JSON pointer.
struct EventRule {
  std::map<std::string, Strings> when;  ///< each value must fit one of its shell patterns
  std::string marker;                   ///< text that every fitting line holds, so that others need no parsing
  int count = 1;                        ///< it applies from this fitting event on
  std::string once_per;                 ///< it skips an event that repeats this value
  std::optional<Envelope::Outcome> outcome;
  bool working = false;  ///< the model is answering, so an earlier outcome was not the last word
  bool stop = false;     ///< the program is ended at once
  std::string text;
  std::string retry_after;
  std::string reset_at;
  std::map<std::string, Strings> usage;  ///< each field is a sum of values
  bool total = false;                    ///< `usage` replaces the count so far
};

std::vector<EventRule> read_event_rules(const Document& events);

/// Folds the JSON lines that an agent's program prints into an envelope. Other lines are ignored.
class EventReader {
 public:
  /// `rules` must outlive it.
  explicit EventReader(const std::vector<EventRule>& rules) : rules_(&rules), seen_(rules.size()) {}

  void read_line(std::string_view line);

  /// Its outcome means something only once `has_result`.
  const Envelope& envelope() const { return envelope_; }
  bool has_result() const { return has_result_; }
  bool must_stop() const { return must_stop_; }
  bool model_answered() const { return model_answered_; }

 private:
  struct Seen {
    int count = 0;
    std::string last;
  };
  void apply(const EventRule& rule, const Json& event);

  const std::vector<EventRule>* rules_;
  std::vector<Seen> seen_;
  Envelope envelope_;
  bool has_result_ = false;
  bool must_stop_ = false;
  bool model_answered_ = false;
};

}  // namespace opsmith
