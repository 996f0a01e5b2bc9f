#pragma once

#include <optional>
#include <string>
#include <vector>

#include "evidence/verification.h"
#include "plugin/target.h"

namespace opsmith {

/// One earlier attempt of this phase.
struct Tried {
  int attempt = 0;
  std::string role;
  std::string summary;  ///< the agent's own words
  std::string outcome;  ///< the engine's, such as "refused: PRECISION_MAX" or "correct, 1.20 ms, the best so far"
};

/// All that a brief may say.
struct BriefFacts {
  Operator op;
  Target target;
  std::string language;  ///< empty: the target's own
  Direction direction = Direction::forward;
  std::string mode;
  std::string mode_brief;  ///< the task, in the words of the mode's plugin
  std::string role;
  int attempt = 1;
  std::optional<Verification> last;  ///< of the kernel that the turn starts from
  std::optional<Verification> best;  ///< of the best kernel so far, if that is another
  std::vector<Tried> history;        ///< oldest first
  std::string approach;              ///< the direction given to this candidate of a beam
  std::string notice;                ///< why the last turn was not measured, or what a person decided
  Strings lessons;
};

/// Proves that a template parses and names only known facts and parts. An InputError names `origin` and
/// the line.
void check_brief(const std::string& text, const std::string& origin);

/// Fills a Mustache template, in which {{> name}} stands for briefs/parts/name.md. Values stay raw text
/// and are never read as templates. docs/agents.md lists the keys; an unknown one is an InputError.
std::string render_brief(const std::string& text, const std::string& origin, const BriefFacts& facts);

}  // namespace opsmith
