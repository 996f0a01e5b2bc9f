#include "knowledge/proposals.h"

#include <fmt/core.h>

#include "knowledge/keeper.h"

namespace opsmith::kb {

Testimony testimony_of(const PhaseContext& phase, int attempt, const std::string& occasion) {
  constexpr size_t key_digits = 12;
  const PhaseInfo info = phase.info();
  const std::string place = phase.attempt(attempt).name;
  return {.op = info.op.name,
          .op_class = info.op.op_class,
          .detail = fmt::format("{} on {}", place, info.target),
          .key = phase.key({place, occasion}).substr(0, key_digits)};
}

Lesson file_proposal(const PhaseContext& phase, int attempt, size_t number, Lesson lesson) {
  const AttemptInfo author = phase.attempt(attempt);
  lesson.author = fmt::format("the {}, through the backend {}", author.role, author.backend);
  const Filed filed = file_lesson(std::move(lesson), testimony_of(phase, attempt, std::to_string(number)));
  phase.say(
      fmt::format("attempt {} {} the lesson {}", attempt, filed.merged ? "repeats" : "proposes", filed.lesson.id));
  return filed.lesson;
}

}  // namespace opsmith::kb
