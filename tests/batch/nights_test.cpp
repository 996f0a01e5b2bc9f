#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <csignal>

#include "batch/batch_fixture.h"
#include "batch/output/wording.h"
#include "util/data/enum_name.h"
#include "util/fs/paths.h"

namespace opsmith::test {
namespace {

using batch::Step;
using ::testing::ElementsAre;
using ::testing::UnorderedElementsAre;

class NightsTest : public BatchTest {
 protected:
  static std::string honest() { return writes(scale_kernel()) + costs(0.25); }

  /// "step: why" for each operator.
  Strings plan(Strings more = {}, const Environment& environment = {}) const {
    more.insert(more.end(), {"--plan", "--json"});
    const auto planned = run_batch(more, environment).json().get<batch::BatchSummary>();
    Strings steps;
    for (const batch::OpRow& op : planned.ops) steps.push_back(enum_name(op.step) + ": " + op.step_why);
    return steps;
  }
};

TEST_F(NightsTest, OneOperatorsFailureQuestionOrFaultStopsNoOther) {
  write("unreadable/op.yaml", "name: [");
  fs::copy(path("op"), path("unfit"));
  write("unfit/reference.cpp", "not C++");
  batch_file(
      {"unreadable", "unfit", job("wrong", writes(wrong_kernel()), "max_spawns: 1"),
       job("asks", "[ $OPSMITH_ATTEMPT = 1 ] && " + hands_off("needs_decision", "which <b>layout</b>?") + honest()),
       job("down", "exit 77\n"), job("good")},
      "jobs: 2");
  EXPECT_EQ(run_batch({"--plan"}).exit, 2);
  EXPECT_FALSE(fs::exists(path("out")));

  const CliResult result = run_batch({"--json"});
  EXPECT_EQ(result.exit, 3) << result;
  EXPECT_EQ(result.json(), read_json(path("out/summary.json")));
  Strings statuses;
  for (const batch::OpRow& op : summary().ops) statuses.push_back(enum_name(op.status));
  EXPECT_THAT(statuses, ElementsAre("ERROR", "ERROR", "FAIL", "WAITING", "INTERRUPTED", "PASS"));
  EXPECT_THAT(row("unreadable").reason, HasSubstr("unreadable/op.yaml:"));
  EXPECT_THAT(row("wrong").reason, HasSubstr("PRECISION"));
  EXPECT_THAT(row("asks").reason, HasSubstr("which <b>layout</b>?"));
  EXPECT_EQ(text("out/" + row("good").workspace + "/phases/1-port/kernel/kernel.cpp"), scale_kernel());
  EXPECT_TRUE(row("good").us && row("good").ratio && row("good").share_of_ceiling);
  EXPECT_THAT(text("out/junit.xml"), HasSubstr(R"(tests="6" failures="1" errors="3" skipped="1")"));
  EXPECT_THAT(text("out/report.html"), HasSubstr("unfit"));
  expect_schema("out/night.json", "batch-night");
  expect_schema("out/jobs/good/run-1.json", "batch-run");

  batch_file({job("asks", honest())});
  EXPECT_EQ(run_batch().exit, 10);
  ASSERT_EQ(opsmith({"decide", "out/jobs/asks/run-1", "continue", "--no-resume"}).exit, 0);
  EXPECT_EQ(run_batch().exit, 0);
  EXPECT_EQ(row("asks").spawns, 2);
}

TEST_F(NightsTest, OnlyAChangedOperatorMeetsAnAgentAgainAndItsRegressionsLead) {
  fs::copy(path("op"), path("other"));
  const std::string moved = replace_all(job("b", honest()), "op: op", "op: other");
  batch_file({job("a", honest()), moved}, "tolerance: {speed: 3}");
  EXPECT_THAT(plan(), ElementsAre("run: it has not run yet", "run: it has not run yet"));
  ASSERT_EQ(run_batch().exit, 0);
  EXPECT_EQ(summary().totals.dollars, 0.5);

  fs::rename(path("out"), path("moved"));
  ASSERT_EQ(opsmith({"batch", "nightly.yaml", "--out", "moved"}).exit, 0);
  fs::rename(path("moved"), path("out"));
  EXPECT_THAT(calls(), UnorderedElementsAre("a", "b"));
  EXPECT_EQ(summary().night, 2);
  EXPECT_EQ(summary().totals.dollars, 0);
  EXPECT_EQ(summary().lanes[0].measurements, 0);
  EXPECT_EQ(batch::read_summary(path("out/nights/1.json")).totals.dollars, 0.5);

  write("other/op.yaml", text("op/op.yaml") + "description: changed\n");
  job("b",
      fmt::format("cp kernel/kernel.cpp '{}'\n", path("draft").string()) + writes(scale_kernel(100000)) + costs(2));
  EXPECT_THAT(plan(), ElementsAre("keep: nothing has changed", "run: the operator changed"));
  ASSERT_EQ(run_batch().exit, 0);
  EXPECT_THAT(calls(), UnorderedElementsAre("a", "b", "b"));
  EXPECT_EQ(text("draft"), scale_kernel());
  EXPECT_EQ(row("b").workspace, "jobs/b/run-2");
  const Strings lines = split(text("out/summary.md"), '\n');
  EXPECT_EQ(lines.at(2), "## Regressions since the night before");
  EXPECT_THAT(lines.at(6), HasSubstr("| b | speed |"));
  EXPECT_THAT(lines.at(7), HasSubstr("| b | cost | $0.25 | $2.00 |"));
}

TEST_F(NightsTest, AFailureIsTriedAgainOnlyWhenAskedOrWithMoreToGoOn) {
  const std::string broken = writes(broken_kernel());
  batch_file({job("a", broken, "max_spawns: 1")});
  ASSERT_EQ(run_batch().exit, 1);
  EXPECT_EQ(run_batch().exit, 1);
  EXPECT_EQ(calls().size(), 1);
  EXPECT_THAT(plan({"--retry-failed"}), ElementsAre("run: it failed, and --retry-failed is given"));
  EXPECT_THAT(plan({"--again", "a*"}), ElementsAre("run: --again names it"));
  EXPECT_EQ(run_batch({"--again", "z"}).exit, 2);
  batch_file({job("a", "", "max_spawns: 1")});
  EXPECT_THAT(plan(), ElementsAre("run: it failed, and the agent changed"));

  batch_file({job("a", honest())});
  EXPECT_THAT(plan(), ElementsAre("resume: its own budget was raised"));
  ASSERT_EQ(run_batch().exit, 0);
  EXPECT_EQ(row("a").workspace, "jobs/a/run-1");
  batch_file({job("a", honest(), "mode: 'port,optimize'")});
  EXPECT_THAT(plan(), ElementsAre("resume: a mode was added"));
  batch_file({job("a", honest(), "archive: repo")});
  ASSERT_EQ(run_batch().exit, 0);
  EXPECT_EQ(text("repo/scale/cpu/forward/kernel/kernel.cpp"), scale_kernel());
  EXPECT_THAT(plan(), ElementsAre("keep: nothing has changed"));
  EXPECT_EQ(calls().size(), 2);
}

TEST_F(NightsTest, AChangedGateOrToolchainVerifiesAgainWithNoAgent) {
  write("plugins/modes/gated/plugin.yaml", R"(format: 1
kind: mode
name: gated
description: Port, with one more gate.
workflow: port.yaml
starts_from: reference
task: Write it.
gates: [{name: house_rule, run: ./gate.sh}]
)");
  const auto gate_says = [&](const Json& verdict) {
    write("plugins/modes/gated/gate.sh", "#!/bin/sh\necho '" + dump_json(verdict) + "'\n");
  };
  gate_says({{"verdict", "pass"}});
  Environment environment{{"OPSMITH_PLUGIN_PATH", path("plugins")}};
  batch_file({job("a", honest(), "mode: gated")}, "tolerance: {speed: 1000}");
  const CliResult first = run_batch({}, environment);
  ASSERT_EQ(first.exit, 0) << first;

  gate_says({{"verdict", "fail"}, {"reason", "NEW_RULE"}, {"detail", "no"}});
  EXPECT_THAT(plan({}, environment), ElementsAre("reverify: the mode gated changed"));
  EXPECT_EQ(run_batch({}, environment).exit, 1);
  ASSERT_EQ(summary().regressions.size(), 1);
  EXPECT_THAT(summary().regressions[0].detail, HasSubstr("the delivered kernel now gets NEW_RULE"));
  EXPECT_THAT(plan({}, environment), ElementsAre(HasSubstr("keep: nothing has changed since it failed")));
  gate_says({{"verdict", "pass"}});
  EXPECT_EQ(run_batch({}, environment).exit, 0);

  write("bin/g++", "#!/bin/sh\necho 'g++ 99.1'\n");
  environment["PATH"] = path("bin").string() + ":" + environment_variable("PATH").value();
  EXPECT_THAT(plan({}, environment),
              ElementsAre(::testing::MatchesRegex("reverify: the toolchain changed from .* to g.. 99.1")));
  EXPECT_THAT(calls(), ElementsAre("a"));
}

TEST_F(NightsTest, TheBudgetGoesByPriorityAndLastsOverARestart) {
  batch_file({job("c", honest()), job("b", honest(), "priority: 1"), job("a", honest(), "priority: 2")},
             "jobs: 1\nbudget: {dollars: 0.5}");
  EXPECT_EQ(run_batch().exit, 3);
  EXPECT_EQ(run_batch().exit, 3);
  EXPECT_THAT(calls(), ElementsAre("a", "b"));
  EXPECT_EQ(row("c").status, Standing::not_started);
  EXPECT_THAT(summary().stop, HasSubstr("budget in dollars is spent"));
  EXPECT_EQ(row("a").step, Step::run);

  EXPECT_EQ(run_batch({"--new-night"}).exit, 0);
  EXPECT_EQ(summary().totals.dollars, 0.25);
  EXPECT_EQ(row("a").step, Step::keep);
}

TEST_F(NightsTest, TheDeadlineEndsATurnAndTheNextNightGoesOn) {
  batch_file({job("a", awaits("go") + honest())});
  EXPECT_EQ(run_batch({"--max-hours", "0.0004"}).exit, 3);
  EXPECT_THAT(row("a").reason, HasSubstr("deadline has passed"));
  EXPECT_EQ(row("a").spawns, 0);
  EXPECT_TRUE(fs::exists(path("out/report.html")));
  write("go", "");
  EXPECT_EQ(run_batch({"--max-hours", "1"}).exit, 0);
  EXPECT_EQ(row("a").spawns, 1);
}

TEST_F(NightsTest, ARateLimitThatOneJobMeetsHoldsBackTheOthers) {
  const std::string stamp = fmt::format("date +%s.%N >> '{}'\n", path("times").string());
  const std::string limited = R"(echo '{"type": "unavailable", "retry_after": 2}'; exit 75)";
  batch_file(
      {job("a", fmt::format("[ -e '{}' ] || {{ {}{}; }}\n", path("times").string(), stamp, limited) + honest()),
       job("b", fmt::format("if [ $OPSMITH_ATTEMPT = 1 ]; then\n{}else\n{}fi\n", awaits("go"), stamp + honest()))});
  const auto dispatcher = start(opsmith_command(batch_arguments()));
  ASSERT_TRUE(eventually([&] { return text("batch.log").contains("every job leaves it alone"); }));
  write("go", "");
  EXPECT_TRUE(dispatcher->wait(300).value().ok()) << text("batch.log");
  const Strings times = split(text("times"), '\n');
  EXPECT_GE(std::stod(times.at(1)) - std::stod(times.at(0)), 2);
}

TEST_F(NightsTest, ALiveBatchKeepsItsSummaryCurrentRefusesASecondAndStopsOnCtrlC) {
  batch_file({job("quick", honest()), job("slow", awaits("go") + honest()), job("last", honest())}, "jobs: 1");
  const Fd terminal(posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC | O_NONBLOCK));
  ASSERT_EQ(unlockpt(terminal.get()), 0);
  const Fd screen(open(ptsname(terminal.get()), O_RDWR | O_NOCTTY | O_CLOEXEC));
  Command command = opsmith_command(batch_arguments(), {{"TERM", "xterm"}});
  command.fds = {{2, screen.get()}};
  Process dispatcher(command);
  std::string shown;
  ASSERT_TRUE(eventually([&] {
    std::array<char, 65536> bytes{};
    shown.append(bytes.data(), std::max<ssize_t>(read(terminal.get(), bytes.data(), bytes.size()), 0));
    return calls().size() == 2 && matches_any({"*quick: PASS*] 1/3 *about * left*slow *1-port: write*"}, shown) &&
           row("slow").status == Standing::running;
  })) << shown;
  EXPECT_TRUE(summary().running && summary().seconds_left);
  EXPECT_THAT(run_batch().err, HasSubstr("in use by another opsmith"));

  dispatcher.signal(SIGINT);
  EXPECT_EQ(dispatcher.wait(60).value().code, 3);
  EXPECT_EQ(row("slow").status, Standing::interrupted);
  EXPECT_EQ(row("last").status, Standing::not_started);
  EXPECT_THAT(text("out/summary.md"), HasSubstr("the same command goes on"));
  write("go", "");
  EXPECT_EQ(run_batch().exit, 0);
  EXPECT_EQ(summary().night, 1);
  EXPECT_THAT(calls(), ElementsAre("quick", "slow", "slow", "last"));
}

TEST_F(NightsTest, AHostThatGoesDownIsParkedAndItsRunEndsOnAnother) {
  SshServer server;
  const fs::path setup = write("setup.sh", "export OPSMITH_CACHE='" + SshServer::cache().string() + "'\n");
  const std::string lane = "ssh://device?retries=0&setup=" + setup.string();
  batch_file({job("a", fmt::format("if [ $OPSMITH_ATTEMPT = 1 ]; then\n{}else\n{}fi\n", writes(wrong_kernel()),
                                   awaits("go") + honest()))},
             fmt::format("lanes: ['{}', local]", lane));
  const auto dispatcher = start(opsmith_command(batch_arguments(), server.client_environment()));
  while (!eventually([&] { return calls().size() == 2; })) ASSERT_FALSE(dispatcher->wait(0)) << text("batch.log");
  server.cut_connections();
  server.stop_listening();
  write("go", "");
  EXPECT_TRUE(dispatcher->wait(300).value().ok()) << text("batch.log");
  EXPECT_NE(summary().lanes[0].parked, "");
  EXPECT_EQ(read_verification(path("out/jobs/a/run-1/phases/1-port/attempts/001/verification.json")).lane, lane);
  EXPECT_EQ(read_verification(path("out/jobs/a/run-1/phases/1-port/verification.json")).lane, std::nullopt);
}

}  // namespace
}  // namespace opsmith::test
