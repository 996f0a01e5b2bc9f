#include "workflow/workflow.h"

#include "support/testing.h"
#include "util/data/json.h"

namespace opsmith::test {
namespace {

const std::string small_workflow = R"(name: small
start: write
states:
  write:
    role: worker
    cap: {visits: 2, to: refused, stop: attempts}
    next:
      - to: measure
  measure:
    action: measure
    next:
      - {when: attempt.status == 'PASS', to: finalize}
      - to: write
  finalize:
    action: finalize
    next:
      - to: accepted
  accepted: {end: accepted}
  refused: {end: refused}
)";

std::string fault_after(const std::string& from, const std::string& to) {
  EXPECT_THAT(small_workflow, HasSubstr(from));
  return input_error([&] { Workflow::parse(replace_all(small_workflow, from, to), "w.yaml"); });
}

TEST(Workflow, TriesTransitionsInOrderAndReportsTheFactsThatDecided) {
  const Workflow workflow = Workflow::parse(small_workflow, "w.yaml");
  const Route route = *workflow.route("measure", {{"attempt.status", "PASS"}, {"count.attempts", 7}});
  EXPECT_EQ(route.to, "finalize");
  EXPECT_EQ(route.facts, (Facts{{"attempt.status", "PASS"}}));
  EXPECT_EQ(workflow.route("measure", {})->to, "write");
  EXPECT_FALSE(workflow.route("accepted", {}));
}

TEST(Workflow, ASpentCapRedirects) {
  const Workflow workflow = Workflow::parse(small_workflow, "w.yaml");
  EXPECT_EQ(workflow.route("measure", {{"visits.write", 1}})->to, "write");
  const Route route = *workflow.route("measure", {{"visits.write", 2}});
  EXPECT_EQ(route.to, "refused");
  EXPECT_EQ(route.stop, "attempts");
}

TEST(Workflow, EachFailedProofNamesItsLineAndCause) {
  const std::vector<Strings> faults = {
      {"to: finalize}", "to: finalise}", "w.yaml:12", "did you mean 'finalize'"},
      {"start: write", "start: wirte", "w.yaml:2", "did you mean 'write'"},
      {"attempt.status ==", "attempt.staus ==", "w.yaml:12", "did you mean 'attempt.status'"},
      {"'PASS'", "'PAS'", "w.yaml:12", "did you mean 'PASS'"},
      {"attempt.status == 'PASS'", "attempt.status > 1", "w.yaml:12", "text can only be compared"},
      {"attempt.status == 'PASS'", "count.attempts", "w.yaml:12", "not true or false"},
      {"attempt.status == 'PASS'", "visits.wirte > 1", "w.yaml:12", "did you mean 'write'"},
      {"- to: write", "- {when: best.exists, to: write}", "w.yaml:9", "no fallback"},
      {"when: attempt.status == 'PASS', ", "", "w.yaml:12", "never tried"},
      {"refused: {end: refused}", "refused: {end: refused}\n  lost: {end: refused}", "w.yaml:20", "cannot be reached"},
      {"    cap: {visits: 2, to: refused, stop: attempts}\n", "", "w.yaml:4", "write -> measure -> write"},
      {"visits: 2, to: refused", "visits: 2, to: measure", "w.yaml:4", "has no cap"},
      {"visits: 2, to: refused", "visits: 2, to: accepted", "w.yaml:18", "without finalize"},
      {"role: worker", "rol: worker", "w.yaml:5", "did you mean 'role'"},
      {"action: measure", "action: measure\n    width: 2", "w.yaml:11", "cannot have 'width'"},
      {"role: worker", "role: worker\n    free: true", "w.yaml:6", "its own `backend`"},
      {"name: small", "format: 2\nname: small", "w.yaml", "format"}};
  for (const Strings& fault : faults)
    EXPECT_THAT(fault_after(fault[0], fault[1]), ::testing::AllOf(HasSubstr(fault[2]), HasSubstr(fault[3])))
        << fault[1];
}

TEST(Workflow, NamesOnlyKnownActionsAndTheirResults) {
  ActionResults known = core_actions();
  known["weigh"] = {"light", "heavy"};
  const auto check = [&](const std::string& action, const std::string& condition) {
    const std::string text = replace_all(small_workflow, "action: measure", "action: " + action);
    Workflow::parse(replace_all(text, "attempt.status == 'PASS'", condition), "w.yaml").require_actions(known);
  };
  EXPECT_NO_THROW(check("weigh", "action.result == 'light'"));
  EXPECT_THAT(input_error([&] { check("mesure", "best.exists"); }),
              ::testing::AllOf(HasSubstr("w.yaml:9"), HasSubstr("did you mean 'measure'")));
  EXPECT_THAT(input_error([&] { check("weigh", "action.result == 'ligth'"); }),
              ::testing::AllOf(HasSubstr("w.yaml:12"), HasSubstr("did you mean 'light'")));
  EXPECT_THAT(input_error([&] { check("measure", "action.result == 'light'"); }), HasSubstr("no action with results"));
}

TEST(Workflow, MermaidKeepsConditionsAsText) {
  const std::string chart =
      mermaid(Workflow::parse(replace_all(small_workflow, "attempt.status == 'PASS'", "op.class == \"<b>|\""), "w"));
  EXPECT_THAT(chart, HasSubstr("s_measure -->|\"op.class == #34;#60;b#62;#124;#34;\"| s_finalize"));
  EXPECT_THAT(chart, HasSubstr("s_write -.->|cap| s_refused"));
}

/// Follows a built-in workflow through states that only route, to a role, a question or an action.
std::string destination(const std::string& file, Facts facts, std::string* stop = nullptr) {
  const Workflow workflow = Workflow::load(source_path("workflows") / file);
  facts.emplace("attempt.changed", true);
  const State* state = &workflow.state("measure");
  do {
    const Route route = *workflow.route(state->name, facts);
    if (stop != nullptr) *stop = route.stop;
    state = &workflow.state(route.to);
  } while (state->kind == State::Kind::action && state->action == actions::route);
  return state->kind == State::Kind::spawn ? state->spawn.role : state->name;
}

TEST(BuiltInWorkflows, SendEachSituationToItsRole) {
  for (const char* file : {"port.yaml", "optimize.yaml"}) {
    SCOPED_TRACE(file);
    EXPECT_EQ(destination(file, {{"gate.precision", "fail"}}), "precision_probe");
    EXPECT_EQ(destination(file, {{"gate.precision", "fail"}, {"gate.determinism", "fail"}}), "determinism_analyst");
    EXPECT_EQ(destination(file, {{"gate.precision", "fail"}, {"count.failed_rounds", 3}}), "researcher");
    EXPECT_EQ(destination(file, {{"handoff.status", "blocked"}}), "ask");
    EXPECT_EQ(destination(file, {{"handoff.status", "needs_decision"}}), "ask");
    Facts slow = {{"best.exists", true}, {"best.status", "BELOW_THRESHOLD"}};
    EXPECT_EQ(destination(file, slow), "optimizer");
    slow["handoff.status"] = "plateau";
    EXPECT_EQ(destination(file, slow), "finalize");
    slow["op.class"] = "fused";
    EXPECT_EQ(destination(file, slow), "fusion_optimizer");
  }
}

TEST(BuiltInWorkflows, TheSearchSaysWhyItStops) {
  const std::map<std::string, Facts> situations = {{"ceiling", {{"best.at_ceiling", true}}},
                                                   {"plateau", {{"count.stale_rounds", 2}}},
                                                   {"rounds", {{"visits.explore", 100}}}};
  for (const auto& [expected, facts] : situations) {
    std::string stop;
    EXPECT_EQ(destination("optimize.yaml", facts, &stop), "finalize");
    EXPECT_EQ(stop, expected);
  }
}

using WorkflowCommand = FolderTest;

TEST_F(WorkflowCommand, ChecksAndDrawsTheBuiltInWorkflows) {
  for (const auto& file : fs::directory_iterator(source_path("workflows"))) {
    if (file.path().extension() != ".yaml") continue;
    const CliResult checked = opsmith({"workflow", "check", file.path(), "--json"});
    ASSERT_EQ(checked.exit, 0) << checked;
    EXPECT_EQ(checked.json()["name"], file.path().stem().string());
    EXPECT_TRUE(opsmith({"workflow", "graph", file.path()}).out.starts_with("flowchart TD"));
  }
}

TEST_F(WorkflowCommand, RefusesAnUnknownGateBriefOrBackend) {
  const std::vector<Strings> faults = {
      {"attempt.status == 'PASS'", "gate.precison == 'pass'", "did you mean 'precision'"},
      {"role: worker", "role: poet", "poet.md"},
      {"role: worker", "role: worker\n    backend: replai", "did you mean 'replay'"}};
  for (const Strings& fault : faults) {
    const CliResult result =
        opsmith({"workflow", "check", write("w.yaml", replace_all(small_workflow, fault[0], fault[1]))});
    EXPECT_EQ(result.exit, 2) << result;
    EXPECT_THAT(result.err, ::testing::AllOf(HasSubstr("w.yaml:"), HasSubstr(fault[2])));
  }
}

}  // namespace
}  // namespace opsmith::test
