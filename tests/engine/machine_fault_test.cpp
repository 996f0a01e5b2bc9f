// What the machine does to a measurement must neither stick to a kernel nor block a run for good.

#include <fmt/core.h>

#include <cmath>

#include "engine/run_fixture.h"
#include "engine/workspace/recorder.h"

namespace opsmith::test {
namespace {

/// Its modes have a gate that crashes while the file busy.md lies beside it.
class BusyMachine : public RunTest {
 protected:
  void SetUp() override {
    RunTest::SetUp();
    write("gated/plugin.yaml", "{kind: mode, name: gated, workflow: port.yaml, gates: [{name: moody, run: gate.sh}]}");
    write("gated/gate.sh", "#!/bin/sh\n[ ! -e /plugin/busy.md ] || exit 7\n");
  }

  void make_busy() const { write("gated/busy.md", ""); }
  Environment plugins() const { return {{"OPSMITH_PLUGIN_PATH", path("gated")}}; }
};

TEST_F(BusyMachine, TheSameSourceIsMeasuredAgainAfterAGateThrew) {
  make_busy();
  agent({{"gated-1", writes(scale_kernel())}, {"gated-2", "rm " + path("gated/busy.md").string()}});
  const CliResult result = run("gated", {"--sandbox", "none"}, plugins());
  ASSERT_EQ(result.exit, 0) << result;
  EXPECT_THAT(result.out, HasSubstr("FAIL GATE_THREW"));
  EXPECT_THAT(result.err, HasSubstr("measuring once more"));
  const PhaseHistory phase = workspace().history.phases[0];
  EXPECT_EQ(phase.delivered, 2);
  EXPECT_EQ(phase.attempts.at(1).submission->source_sha256, phase.attempts.at(2).submission->source_sha256);
  EXPECT_THAT(text("ws/phases/1-gated/attempts/002/brief.md"), HasSubstr("would be measured again"));
}

TEST_F(BusyMachine, FinalizeKeepsADeliveryWhenAGateThrows) {
  ASSERT_EQ(run("gated", {}, plugins()).exit, 0);
  make_busy();
  const CliResult result = opsmith({"finalize", "ws"}, plugins());
  EXPECT_EQ(result.exit, 3) << result;
  EXPECT_THAT(result.err, HasSubstr("GATE_THREW"));
  EXPECT_EQ(opsmith({"status", "ws", "--json"}).json()["status"], "PASS");
  EXPECT_EQ(read_json(path("ws/phases/1-gated/verification.json"))["status"], "PASS");
}

TEST_F(BusyMachine, AStartingKernelGetsNoVerdictUntilOneIsSure) {
  write("gated/plugin.yaml", replace_all(text("gated/plugin.yaml"), "port.yaml", "optimize.yaml, starts_from: kernel"));
  write("start/kernel.cpp", scale_kernel());
  agent({{"*", hands_off("plateau")}});
  make_busy();
  const CliResult stopped = run("gated", {"--kernel", "start", "--max-spawns", "1"}, plugins());
  EXPECT_EQ(stopped.exit, 3) << stopped;
  EXPECT_THAT(stopped.err, HasSubstr("--abandon 0"));
  EXPECT_FALSE(workspace().history.phases[0].attempts.at(0).score);
  fs::remove(path("gated/busy.md"));
  EXPECT_EQ(opsmith({"resume", "ws"}, plugins()).exit, 0);
  EXPECT_TRUE(workspace().history.phases[0].attempts.at(0).promoted);
}

TEST(Inconclusive, AreABuildThatRanOutOfTimeAndAGateThatThrew) {
  const auto score_with = [](std::map<std::string, Verdict> gates) { return score_of({.gates = std::move(gates)}); };
  const Verdict unmeasured = Verdict::error(Verdict::no_evidence, "");
  EXPECT_TRUE(score_with({{"build", Verdict::fail("BUILD_TIMEOUT", "")}, {"run", unmeasured}}).is_inconclusive());
  EXPECT_FALSE(score_with({{"build", Verdict::fail("BUILD_FAILED", "")}, {"run", unmeasured}}).is_inconclusive());
  // A kernel that is only too slow would have been accepted, but for the gate that threw.
  EXPECT_TRUE(score_with({{"performance", Verdict::fail("TOO_SLOW", "")}, {"own", Verdict::error("GATE_THREW", "")}})
                  .is_inconclusive());
}

/// Its target is the cpu, but that a kernel with the word WEDGE in it takes the worker down.
class WedgedDevice : public RunTest {
 protected:
  void SetUp() override {
    RunTest::SetUp();
    const fs::path compiler = write(
        "compile.sh", "#!/bin/sh\nif grep -q WEDGE \"$1\"; then kill -9 $PPID; exit 1; fi\nshift\nexec g++ \"$@\"\n");
    std::string manifest =
        replace_all(read_file(source_path("plugins/targets/cpu/plugin.yaml")), "name: cpu", "name: frail");
    manifest =
        replace_all(manifest, R"(command: ["{cxx}",)", fmt::format(R"(command: [{}, "{{input}}",)", compiler.string()));
    fs::copy(source_path("plugins/targets/cpu"), path("frail"), fs::copy_options::recursive);
    write("frail/plugin.yaml", manifest);
  }

  Environment plugins() const { return {{"OPSMITH_PLUGIN_PATH", path("frail")}}; }
  CliResult resume(Strings more = {}) const {
    more.insert(more.begin(), {"resume", "ws"});
    return opsmith(more, plugins());
  }
};

TEST_F(WedgedDevice, APersonAbandonsTheAttemptAndTheRunGoesOn) {
  agent({{"port-[12]", writes(scale_kernel() + "// WEDGE\n")}, {"port-3", writes(scale_kernel())}});
  const CliResult first = run("port", {"--target", "frail", "--hw", "H100", "--sandbox", "none"}, plugins());
  ASSERT_EQ(first.exit, 3) << first;
  EXPECT_THAT(first.err, HasSubstr("resume with --abandon 1"));
  EXPECT_EQ(resume().exit, 3);
  EXPECT_THAT(opsmith({"status", "ws"}).out, HasSubstr("--abandon 1"));
  for (const char* wrong : {"2", "start", "one", "99999999999"})
    EXPECT_EQ(resume({"--abandon", wrong}).exit, 2) << wrong;

  const CliResult result = resume({"--abandon", "1"});
  ASSERT_EQ(result.exit, 0) << result;
  EXPECT_THAT(result.out, ::testing::ContainsRegex("FAIL ABANDONED\n.*same as 1\n.*PASS, best"));
  EXPECT_THAT(text("ws/phases/1-port/attempts/002/brief.md"), HasSubstr("A person gave this kernel up"));
  EXPECT_THAT(resume({"--abandon", "3"}).err, HasSubstr("is not waiting to be measured"));
  EXPECT_EQ(opsmith({"report", "ws", "--out", "report.html", "--json"}).json()["problems"], Json::array());
}

using BadEvent = FolderTest;

TEST_F(BadEvent, IsRefusedBeforeItIsWritten) {
  write_json(path("workspace.json"), Job{.phases = {{.mode = "port"}}});
  Recorder recorder(Workspace::open(path()));
  recorder.record({.event = Event::Kind::phase_started, .phase = 1, .to_state = "a"});
  recorder.record({.event = Event::Kind::attempt_started, .attempt = 0, .assignment = Assignment{}});
  const std::string journal = read_file(path("state_transitions.jsonl"));

  // The cost would be charged before the missing score is noticed.
  const Event no_score{.event = Event::Kind::measured, .attempt = 0, .cost = Cost{{.dollars = 1}}};
  EXPECT_THAT(input_error([&] { recorder.record(no_score); }), HasSubstr("does not follow"));
  const Event unreadable{.event = Event::Kind::paused, .attempt = 0, .cost = Cost{{.dollars = NAN}}};
  EXPECT_THAT(input_error([&] { recorder.record(unreadable); }), HasSubstr("checking an event"));

  EXPECT_EQ(read_file(path("state_transitions.jsonl")), journal);
  EXPECT_EQ(recorder.spend().dollars, 0);
}

}  // namespace
}  // namespace opsmith::test
