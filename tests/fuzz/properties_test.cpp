#include <fmt/core.h>
#include <rapidcheck.h>
#include <rapidcheck/detail/TestListenerAdapter.h>

#include <cmath>
#include <sstream>

#include "gates/precision_rule.h"
#include "mfu/ceiling.h"
#include "support/effort.h"
#include "support/testing.h"
#include "util/data/json.h"
#include "workflow/history.h"
#include "workflow/journal.h"
#include "workflow/workflow.h"

namespace opsmith::test {
namespace {

using Property = FolderTest;

/// rc::check takes its seed from the clock.
void holds(int rounds, const std::function<void()>& property) {
  const rc::detail::TestParams settings{.seed = std::hash<std::string>{}(test_seed()), .maxSuccess = rounds * effort()};
  rc::detail::TestListenerAdapter silent;
  const auto result = rc::detail::checkTestable([&] { property(); }, rc::detail::TestMetadata{}, settings, silent,
                                                std::unordered_map<std::string, rc::detail::Reproduce>{});
  std::ostringstream words;
  rc::detail::printResultMessage(result, words);
  EXPECT_TRUE(result.is<rc::detail::SuccessResult>())
      << tail(replace_all(replace_all(words.str(), "int:\n", ""), "\n\n", " "), 2000);
}

/// Both ends are included.
int any_between(int low, int high) { return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(low, high + 1)); }
bool any_flag() { return any_between(0, 1) == 1; }
/// Spread evenly over the powers of two.
double any_magnitude(int low, int high) { return std::exp2(any_between(8 * low, 8 * high) / 8.0); }
std::string any_word(const Strings& words) { return words.at(any_between(0, static_cast<int>(words.size()) - 1)); }

Event any_event() {
  Event event{.event = static_cast<Event::Kind>(any_between(1, static_cast<int>(Event::Kind::resumed))),
              .phase = 1,
              .to_state = any_word({"a", "b"}),
              .why = any_word({"", "two\nlines", "\"}", "算子", std::string(1, '\0')}),
              .elapsed = any_magnitude(-3, 12),
              .attempt = any_between(0, 2),
              .assignment = Assignment{"worker"}};
  if (any_flag()) event.submission = Submission{.source_sha256 = "hash"};
  if (any_flag()) event.cost = Cost{{.output_tokens = any_between(0, 1000), .dollars = any_magnitude(-8, 3)}};
  if (any_flag()) event.score = Score{.status = any_flag() ? Status::pass : Status::fail};
  return event;
}

/// Random events, less those that do not follow from the earlier ones.
std::vector<Event> any_run(int tries) {
  std::vector<Event> run{{.event = Event::Kind::phase_started, .phase = 1, .to_state = "a"}};
  History history;
  history.apply(run.front());
  for (int i = 0; i < tries; ++i) {
    const Event event = any_event();
    try {
      History longer = history;
      longer.apply(event);
      history = longer;
      run.push_back(event);
    } catch (const InputError&) {
      continue;
    }
  }
  return run;
}

TEST_F(Property, AJournalTornAnywhereKeepsItsWholeLinesAndGoesOn) {
  holds(40, [&] {
    const std::vector<Event> run = any_run(12);
    std::string text;
    for (const Event& event : run) text += dump_json(event) + "\n";
    const size_t cut = any_between(0, static_cast<int>(text.size()) - 1);
    const size_t line_end = text.find('\n', cut) + 1;
    // Cut short, with zeros at the end of the last line, or with zeros in its middle.
    const std::string torn = any_word({text.substr(0, cut), text.substr(0, cut) + std::string(line_end - cut, '\0'),
                                       text.substr(0, line_end).replace(cut, 1, 1, '\0')});
    const auto kept =
        std::count(text.data(), text.data() + cut, '\n') + (torn.size() == cut && cut + 1 == line_end ? 1 : 0);
    JournalWriter(write("journal", torn)).append(run.back());

    Json expected = std::vector(run.begin(), run.begin() + kept);
    expected.push_back(run.back());
    Json read = Json::array();
    read_journal(path("journal"), [&](const Event& event) { read.push_back(event); });
    RC_ASSERT(dump_json(read) == dump_json(expected));
  });
}

TEST_F(Property, AHistoryOnlySpendsMoreAndOnlyDeliversWhatPassed) {
  holds(60, [] {
    History history;
    double dollars = 0;
    for (const Event& event : any_run(250)) {
      const Spend before = history.spend;
      history.apply(event);
      dollars += event.cost.value_or(Cost{}).dollars;
      RC_ASSERT(history.spend.dollars == dollars);
      RC_ASSERT(history.spend.spawns >= before.spawns && history.spend.hours >= before.hours);
      const PhaseHistory& phase = history.phases.back();
      for (const std::optional<int> id : {phase.best, phase.delivered})
        RC_ASSERT((!id || phase.attempts.at(*id).correct()));
      for (const auto& [name, value] : phase.facts()) RC_ASSERT(value.type() == fact_kind(name).fallback.type());
    }
  });
}

/// An expression with no more brackets than it needs, and the value that C++ gives it.
struct Worked {
  std::string text;
  int64_t value;
  int binding;  ///< from 0 for ?: to 7 for a single number

  std::string binding_at_least(int wanted) const { return binding >= wanted ? text : "(" + text + ")"; }
};

Worked any_expression(int depth) {
  if (depth == 0) {
    const int number = any_between(0, 9);
    return any_flag() ? Worked{"count.attempts", 3, 7} : Worked{std::to_string(number), number, 7};
  }
  const Worked a = any_expression(any_between(0, depth - 1));
  const Worked b = any_expression(depth - 1);
  const auto joined = [&](const std::string& word, int64_t value, int binding) {
    return Worked{a.binding_at_least(binding == 4 ? 5 : binding) + " " + word + " " + b.binding_at_least(binding + 1),
                  value, binding};
  };
  const auto quotient =
      b.value == 0 ? 0 : static_cast<int64_t>(std::floor(static_cast<double>(a.value) / static_cast<double>(b.value)));
  switch (any_between(0, b.value == 0 ? 10 : 12)) {
    case 0: return {fmt::format("{} ? {} : 1", a.binding_at_least(1), b.text), a.value != 0 ? b.value : 1, 0};
    case 1: return joined(any_word({"or", "||"}), a.value != 0 || b.value != 0 ? 1 : 0, 1);
    case 2: return joined(any_word({"and", "&&"}), a.value != 0 && b.value != 0 ? 1 : 0, 2);
    case 3: return {"not " + b.binding_at_least(3), b.value == 0 ? 1 : 0, 3};
    case 4: return joined("<=", a.value <= b.value ? 1 : 0, 4);
    case 5: return joined("!=", a.value != b.value ? 1 : 0, 4);
    case 6: return joined("+", a.value + b.value, 5);
    case 7: return joined("-", a.value - b.value, 5);
    case 8: return joined("*", a.value * b.value, 6);
    case 9: return {"-" + b.binding_at_least(7), -b.value, 7};
    case 10: return {fmt::format("min({}, {})", a.text, b.text), std::min(a.value, b.value), 7};
    case 11: return joined("//", quotient, 6);
    default: return joined("%", a.value - b.value * quotient, 6);
  }
}

TEST_F(Property, AConditionMeansWhatItReads) {
  holds(1000, [] {
    const Worked worked = any_expression(any_between(1, 4));
    RC_LOG() << worked.text;
    RC_ASSERT(Expression(worked.text, {}).evaluate_integer([](auto&) { return Value(3); }) == worked.value);
  });
}

Value any_value_of(const FactKind& kind) {
  if (!kind.values.empty()) return any_word(kind.values);
  if (kind.fallback.type() == Value::Type::text) return any_word({"fused", "tune", ""});
  return kind.fallback.type() == Value::Type::boolean ? Value(any_flag()) : Value(any_between(0, 4));
}

TEST_F(Property, WhateverTheFactsAWorkflowEndsAndAcceptsOnlyWhatWasDelivered) {
  for (const char* file : {"workflows/port.yaml", "workflows/optimize.yaml"}) {
    const Workflow workflow = Workflow::load(source_path(file));
    holds(60, [&] {
      std::map<std::string, int> visits;
      bool delivered = false;
      const State* state = &workflow.state(workflow.start());
      for (int steps = 0; state->kind != State::Kind::end; ++steps) {
        RC_ASSERT(steps < 500);
        Facts facts;
        for (const Transition& transition : state->next) {
          for (const std::string& name : transition.when ? transition.when->names() : Strings{})
            facts[name] = any_value_of(fact_kind(name));
        }
        ++visits[state->name];
        for (const auto& [name, count] : visits) facts[std::string(visit_facts) + name] = count;
        if (state->kind == State::Kind::decision) facts[std::string(choice_fact)] = any_word(state->choices());
        if (state->cap) RC_ASSERT(visits[state->name] <= state->cap->visits);
        if (state->action == actions::finalize) delivered = facts.at("best.delivered").truth();
        const Route route = workflow.route(state->name, facts).value();
        RC_ASSERT(workflow.route(state->name, route.facts).value().to == route.to);  // the journal's facts are enough
        state = &workflow.state(route.to);
      }
      RC_ASSERT(state->accepts == delivered);
    });
  }
}

OutputEvidence any_output() {
  const double yardstick = any_magnitude(-30, -4);
  const double kernel = yardstick * any_magnitude(-2, 10);
  return {.dtype = static_cast<Dtype>(any_between(0, 2)),
          .values = static_cast<int64_t>(any_magnitude(0, 20)),
          .kernel = {kernel, kernel * any_magnitude(0, 6)},
          .yardstick = {yardstick, yardstick * any_magnitude(0, 4)},
          .row_error = any_magnitude(-2, 8)};
}

TEST_F(Property, ASmallerErrorOrARougherYardstickNeverTurnsAPassIntoAFailure) {
  holds(2000, [] {
    const std::string profile = any_word({"normal", "offset"});
    OutputEvidence output = any_output();
    const bool passed = precision_failure(output, profile).empty();
    for (double* error : {&output.kernel.mean, &output.kernel.max, &output.row_error}) *error *= any_magnitude(-3, 0);
    for (double* error : {&output.yardstick.mean, &output.yardstick.max}) *error *= any_magnitude(0, 3);
    RC_ASSERT(!passed || precision_failure(output, profile).empty());
  });
}

TEST_F(Property, TheYardstickItselfPassesUntilOneValueIsWrong) {
  holds(1000, [] {
    const std::string profile = any_word({"normal", "offset"});
    OutputEvidence output = any_output();
    output.kernel = output.yardstick;
    output.row_error = 1;
    RC_ASSERT(precision_failure(output, profile).empty());
    switch (any_between(0, 5)) {
      case 0: output.unwritten = 1; break;
      case 1: output.nonfinite_mismatches = 1; break;
      case 2: output.integer_mismatches = 1; break;
      case 3: output.invalid_indices = 1; break;
      case 4: (any_flag() ? output.kernel.mean : output.kernel.max) = NAN; break;
      default: output.kernel.max = 129 * output.yardstick.max + 0x1p-12;
    }
    RC_ASSERT(!precision_failure(output, profile).empty());
  });
}

/// Levels that are farther away are larger and slower.
mfu::Profile any_hardware() {
  mfu::Profile hardware{.name = "any", .cores = any_between(1, 64), .exp_g_s = any_magnitude(0, 10)};
  hardware.vector_tflops["fp32"] = any_magnitude(-5, 6);
  hardware.matrix_tflops["fp32"] = any_magnitude(-5, 10);
  hardware.headroom = {any_magnitude(0, 1), any_magnitude(0, 1)};
  mfu::MemoryLevel level{.kib = 16, .gb_s = any_magnitude(8, 14)};
  for (int count = any_between(1, 4); count > 0; --count) {
    level = {.kib = level.kib * any_magnitude(2, 7), .gb_s = *level.gb_s / any_magnitude(0, 3)};
    hardware.memory[fmt::format("level{}", count)] = level;
  }
  return hardware;
}

mfu::Work any_work() {
  mfu::Work work{.op_class = any_word({"matmul", "elementwise"}),
                 .dtype = "fp32",
                 .flops = any_magnitude(4, 44),
                 .bytes = any_magnitude(4, 36)};
  if (any_flag()) work.transcendentals = any_magnitude(0, 36);
  if (any_flag()) work.resident_bytes = any_magnitude(4, 36);
  work.tiled = work.op_class == "matmul" && any_flag();
  return work;
}

constexpr double rounding = 1 + 1e-9;

TEST_F(Property, TheFloorLiesBetweenTheArithmeticAndTheGoal) {
  holds(1000, [] {
    const mfu::Ceiling ceiling = mfu::predict(any_hardware(), any_work());
    RC_ASSERT(ceiling.mfu_max > 0 && ceiling.mfu_max <= rounding);
    RC_ASSERT(ceiling.achievable_mfu <= ceiling.mfu_max * rounding);
    RC_ASSERT(ceiling.compute_us <= ceiling.floor_us * rounding);
    RC_ASSERT(ceiling.floor_us <= ceiling.achievable_us * rounding);
  });
}

TEST_F(Property, MoreWorkOrSlowerHardwareNeverLowersTheFloor) {
  holds(1000, [] {
    mfu::Profile hardware = any_hardware();
    mfu::Work work = any_work();
    const mfu::Ceiling before = mfu::predict(hardware, work);
    const std::vector<double*> amounts{&work.flops, &work.bytes, &work.transcendentals, &work.resident_bytes};
    const std::vector<double*> rates{&hardware.vector_tflops["fp32"], &hardware.matrix_tflops["fp32"],
                                     &*hardware.exp_g_s, &*hardware.memory["level1"].gb_s};
    *amounts[any_between(0, 3)] *= any_magnitude(0, 2);
    *rates[any_between(0, 3)] /= any_magnitude(0, 2);
    const mfu::Ceiling after = mfu::predict(hardware, work);
    RC_ASSERT(before.floor_us <= after.floor_us * rounding);
    RC_ASSERT(before.achievable_us <= after.achievable_us * rounding);
  });
}

}  // namespace
}  // namespace opsmith::test
