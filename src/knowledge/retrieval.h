#pragma once

#include <optional>
#include <string>

#include "evidence/verification.h"
#include "knowledge/index.h"

namespace opsmith::kb {

/// The most lessons in a brief, and the most bytes of them together.
inline constexpr size_t brief_lessons = 6;
inline constexpr size_t brief_bytes = 6000;

/// What an agent faces.
struct Situation {
  const Operator& op;
  std::string target;
  Direction direction = Direction::forward;
  std::optional<Verification> verdict;  ///< on the kernel that it starts from
  std::string approach;
};

/// The reasons of a refusal, or what bounds a correct kernel, such as MEMORY_BOUND.
Strings symptoms_of(const Verification& verdict);

/// The few lessons that fit, the best first, within the budget.
Found lessons_for(const Situation& situation, bool thorough = true);

/// As a brief shows it: its id in brackets, then its text, which is cut if it is long.
std::string brief_text(const Lesson& lesson);

}  // namespace opsmith::kb
