// Modes whose code is built outside the tree, against the plugins' headers alone.

#include "engine/run_fixture.h"

namespace opsmith::test {
namespace {

/// The library of two modes. `terse` ports, and has long kernels shortened. `essay` delivers a text.
constexpr const char* library_source = R"(#include <stdexcept>
#include "plugin/plugin.h"
using namespace opsmith;

std::string weigh(const PhaseContext& phase) {
  const std::string limit = phase.info().options.at("max-bytes").front();
  if (limit == "throw") throw std::runtime_error("the scales broke");
  if (limit == "shrug") return "maybe";
  if (limit == "judge") phase.record_verdict(1, {.status = Status::pass}, "");
  const FileTree files = phase.files_of(phase.attempts().back().id);
  return files.at("kernel.cpp").size() > std::stoul(limit) ? "heavy" : "light";
}

Verification mark(const FileTree& files) {
  if (files.contains("essay.md")) return {.status = Status::pass, .gates = {{"prose", Verdict::pass()}}};
  return {.gates = {{"prose", Verdict::fail("NO_ESSAY", "write essay.md")}}};
}

struct Essay : Product {
  Strings gate_names() const override { return {"prose"}; }
  TurnSetup set_up_turn(const PhaseContext&, int) const override { return {.reading = {{"theme.txt", "loops"}}, .check = mark}; }
  bool is_delivered(const PhaseContext& phase) const override { return fs::exists(phase.info().folder / "essay.md"); }
};

void opsmith_plugin_v1(const Plugin& plugin, Contributions& out) {
  if (plugin.name == "usurper") out.actions.push_back({.name = "finalize", .perform = weigh});
  if (plugin.name != "essay") return out.actions.push_back({"weigh", {"light", "heavy"}, weigh});
  out.product = std::make_unique<Essay>();
  out.actions.push_back({.name = "mark", .perform = [](const PhaseContext& phase) {
    for (const AttemptInfo& attempt : phase.attempts())
      if (!attempt.status) phase.record_verdict(attempt.id, mark(phase.files_of(attempt.id)), "marked");
    return "";
  }});
  out.actions.push_back({.name = "finalize", .perform = [](const PhaseContext& phase) {
    for (const AttemptInfo& attempt : phase.attempts())
      if (attempt.status == Status::pass) write_file(phase.info().folder / "essay.md", phase.files_of(attempt.id).at("essay.md"));
    return "";
  }});
}
)";

constexpr const char* terse_workflow = R"(name: terse
start: write
states:
  write:
    role: worker
    cap: {visits: 3, to: refused}
    next: [to: scales]
  scales:
    action: weigh
    next:
      - {when: action.result == 'heavy', to: write, why: the kernel is too long}
      - to: measure
  measure: {action: measure, next: [to: finalize]}
  finalize: {action: finalize, next: [to: accepted]}
  accepted: {end: accepted}
  refused: {end: refused}
)";

constexpr const char* essay_workflow = R"(name: essay
start: write
states:
  write: {role: worker, cap: {visits: 2, to: finalize}, next: [to: marking]}
  marking: {action: mark, next: [{when: gate.prose == 'fail', to: write}, to: finalize]}
  finalize: {action: finalize, next: [to: archive]}
  archive: {action: archive, next: [to: accepted]}
  accepted: {end: accepted}
)";

class OutsideLibrary : public RunTest {
 protected:
  void SetUp() override {
    RunTest::SetUp();
    write("modes.cpp", library_source);
    const RunResult built = run_command(
        {.argv = {"g++", "-std=c++20", "-shared", "-fPIC", "-I", source_path("src"), "modes.cpp", "-o", "plugin.so"},
         .environment = inherited_environment(),
         .directory = path()});
    ASSERT_TRUE(built.ok()) << built.err;
    add_mode("terse", terse_workflow, "options: {max-bytes: {value: N, required: true, help: The longest kernel}}");
    add_mode("essay", essay_workflow, "delivers: essays");
  }

  void add_mode(const std::string& name, const std::string& workflow, const std::string& more) const {
    const std::string folder = "plugins/modes/" + name;
    write(folder + "/plugin.yaml", "name: " + name + "\nworkflow: flow.yaml\nlibrary: plugin.so\n" + more + "\n");
    write(folder + "/flow.yaml", workflow);
    write(folder + "/plugin.so", text("plugin.so"));
  }

  Environment plugins() const { return {{"OPSMITH_PLUGIN_PATH", path("plugins")}}; }

  CliResult run_afresh(const std::string& mode, const Strings& more) const {
    fs::remove_all(path("ws"));
    return run(mode, more, plugins());
  }

  void expect_the_tools_know_its_actions() const {
    EXPECT_THAT(opsmith({"run", "--help"}, plugins()).out, HasSubstr("The longest kernel"));
    EXPECT_THAT(opsmith({"complete", "--", "run", "--max-b"}, plugins()).out, HasSubstr("--max-bytes"));
    ASSERT_EQ(opsmith({"conformance", "capture", "ws", "--out", "snapshot.json"}, plugins()).exit, 0);
    EXPECT_EQ(read_json(path("snapshot.json"))["routes"]["terse/scales/result heavy"], "write");

    write("loose.yaml", terse_workflow);
    EXPECT_EQ(opsmith({"workflow", "check", "loose.yaml"}, plugins()).exit, 0);
    EXPECT_THAT(opsmith({"workflow", "check", "loose.yaml"}).err, HasSubstr("unknown action 'weigh'"));
    EXPECT_THAT(run("port", {"--workflow", "port=loose.yaml", "--plan"}, plugins()).err,
                HasSubstr("unknown action 'weigh'"));
    const std::string own = "plugins/modes/terse";
    EXPECT_EQ(opsmith({"workflow", "check", own + "/flow.yaml"}).exit, 0);
    EXPECT_EQ(opsmith({"lint", own, "--strict"}).exit, 0);
    write(own + "/flow.yaml", replace_all(terse_workflow, "'heavy'", "'hevy'"));
    EXPECT_THAT(opsmith({"workflow", "check", own + "/flow.yaml"}).err, HasSubstr("did you mean 'heavy'"));
    EXPECT_THAT(opsmith({"lint", own}).out, HasSubstr("did you mean 'heavy'"));
    write(own + "/flow.yaml", terse_workflow);
  }

  void expect_faults_to_be_named() const {
    EXPECT_THAT(run_afresh("terse", {}).err, HasSubstr("terse needs --max-bytes N"));
    EXPECT_THAT(run_afresh("port", {"--max-bytes", "1"}).err, HasSubstr("no mode of this run takes --max-bytes"));
    EXPECT_THAT(run_afresh("terse", {"--max-bytes", "shrug"}).err,
                HasSubstr("'maybe', which is not among its results"));
    EXPECT_THAT(run_afresh("terse", {"--max-bytes", "judge"}).err, HasSubstr("only the gates give a verdict"));
    const CliResult thrown = run_afresh("terse", {"--max-bytes", "throw"});
    EXPECT_EQ(thrown.exit, 3);
    EXPECT_THAT(opsmith({"status", "ws"}).out,
                ::testing::AllOf(HasSubstr("the scales broke"), HasSubstr("action weigh")));
    add_mode("usurper", terse_workflow, "");
    EXPECT_THAT(run_afresh("usurper", {}).err, HasSubstr("already an action named 'finalize'"));
    add_mode("clash", terse_workflow, "options: {target: {help: Mine}}");
    EXPECT_THAT(run_afresh("clash", {}).err, HasSubstr("plugin.yaml:4: `opsmith run` has --target already"));
  }
};

TEST_F(OutsideLibrary, AModesOwnActionRoutesItsWorkflow) {
  agent({{"terse-1", writes(scale_kernel() + "// " + std::string(1000, 'x'))}, {"*", writes(scale_kernel())}});
  const CliResult result = run("terse", {"--max-bytes", "500"}, plugins());
  ASSERT_EQ(result.exit, 0) << result;
  EXPECT_EQ(text("ws/phases/1-terse/kernel/kernel.cpp"), scale_kernel());
  Strings results;
  for (const Event& event : workspace().events()) {
    if (event.facts.contains("action.result")) results.push_back(event.facts.at("action.result").text());
  }
  EXPECT_THAT(results, ::testing::ElementsAre("heavy", "light"));

  expect_the_tools_know_its_actions();
  expect_faults_to_be_named();
}

TEST_F(OutsideLibrary, AModeDeliversAProductOfItsOwnAndLendsItsLibrary) {
  agent({{"*-1", "opsmith check | grep -q NO_ESSAY && cp theme.txt kernel/notes.txt"},
         {"essay-2", "grep -q 'write essay.md' BRIEF.md && cp kernel/notes.txt kernel/essay.md"}});
  const CliResult result = run("essay", {"--archive", "repo"}, plugins());
  ASSERT_EQ(result.exit, 0) << result;
  EXPECT_THAT(result.out, HasSubstr("FAIL NO_ESSAY"));
  EXPECT_EQ(text("ws/phases/1-essay/essay.md"), "loops");
  EXPECT_EQ(opsmith({"status", "ws", "--json"}).json()["status"], "PASS");
  EXPECT_EQ(opsmith({"report", "ws", "--out", "report.html", "--json"}).json()["problems"], Json::array());

  // No turn of this one writes an essay, so the accepting end does not accept.
  write("plugins/modes/memo/flow.yaml", essay_workflow);
  write("plugins/modes/memo/plugin.yaml", "{name: memo, workflow: flow.yaml, delivers: essays}");
  const CliResult borrowed = run_afresh("memo", {});
  EXPECT_EQ(borrowed.exit, 1) << borrowed;
  EXPECT_THAT(borrowed.out, HasSubstr("FAIL NO_ESSAY"));
  EXPECT_TRUE(workspace().job.plugins.contains("mode essay"));
  write("plugins/modes/memo/plugin.yaml", "{name: memo, workflow: flow.yaml, delivers: esays}");
  EXPECT_THAT(run_afresh("memo", {}).err, HasSubstr("did you mean 'essays'"));
}

}  // namespace
}  // namespace opsmith::test
