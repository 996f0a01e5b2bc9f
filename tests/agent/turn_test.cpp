#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <thread>

#include "agent/support/transcript.h"
#include "fixture.h"
#include "util/base/clock.h"
#include "util/base/interrupt.h"

namespace opsmith::test {
namespace {

using Turns = AgentTest;

TEST_F(Turns, AnAgentGetsTheBriefTheOperatorAndItsPlace) {
  const TurnResult result = take_turn(script(R"(cat > kernel/brief; ls > kernel/files
    echo $OPSMITH_MODE $OPSMITH_ROLE $OPSMITH_ATTEMPT $(cat kernel/kernel.cpp) > kernel/place; echo All done)"));
  EXPECT_EQ(result.envelope.outcome, Outcome::finished);
  const FileTree kernel = result.kernel.value_or(FileTree{});
  EXPECT_EQ(kernel.at("brief"), "Do it; $(touch /tmp/x) stays text.\n");
  EXPECT_EQ(kernel.at("files"), "BRIEF.md\nkernel\nop.h\nop.yaml\nreference.cpp\nsource\n");
  EXPECT_EQ(kernel.at("place"), "port worker 1 start\n");
  EXPECT_EQ(result.handoff.status, Handoff::Status::done);
  EXPECT_EQ(result.handoff.summary, "All done");
  EXPECT_FALSE(fs::exists(path("ws/attempts/1/scratch")));
}

TEST_F(Turns, TheHandoffAndTheCostAreRead) {
  const TurnResult result = take_turn(script(R"(echo '{"status":"plateau","summary":"flat\u001b[2J"}' > handoff.json
    echo '{"type":"result","input_tokens":2000000,"output_tokens":1000000}')",
                                             {{"price_input", "1"}, {"price_output", "5"}}));
  EXPECT_EQ(result.handoff.status, Handoff::Status::plateau);
  EXPECT_EQ(result.handoff.summary, "flat[2J");
  EXPECT_DOUBLE_EQ(result.envelope.usage.dollars, 7);
}

TEST_F(Turns, AFaultyHandoffLosesNoKernel) {
  write("private.json", R"({"summary": "private words"})");
  for (const std::string& handoff :
       Strings{R"(echo '{"status":"blokced"}' > handoff.json)", "echo '{' > handoff.json", "mkfifo handoff.json",
               "ln -s " + path("private.json").string() + " handoff.json"}) {
    const TurnResult result = take_turn(script("printf good > kernel/kernel.cpp; " + handoff));
    EXPECT_EQ(result.kernel, (FileTree{{"kernel.cpp", "good"}}));
    EXPECT_THAT(result.handoff.summary, HasSubstr("(ignored) handoff.json"));
  }
}

TEST_F(Turns, AKernelThatLeadsOutOrIsTooLargeIsRefused) {
  const std::string outside = write("outside/kernel.cpp", "private").parent_path();
  const std::map<std::string, std::string> refusals{{"ln -s " + outside + "/kernel.cpp kernel/a.h", "leads out"},
                                                    {"rm -r kernel; ln -s " + outside + " kernel", "no link"},
                                                    {"rm -r kernel", "must be a folder"},
                                                    {"mkfifo kernel/a.h", "not a regular file"},
                                                    {"truncate -s 1G kernel/a.h", "larger than"}};
  for (const auto& [body, cause] : refusals) {
    const TurnResult result = take_turn(script(body));
    EXPECT_FALSE(result.kernel) << body;
    EXPECT_THAT(result.refusal, HasSubstr(cause));
  }
}

TEST_F(Turns, AFinishedTurnIsNotPaidTwice) {
  const TurnRequest turn =
      script(R"(cat /proc/sys/kernel/random/uuid > kernel/id; echo '{"type":"result","dollars":2}')");
  const TurnResult first = take_turn(turn);
  const TurnResult again = take_turn(turn);
  EXPECT_EQ(again.kernel, first.kernel);
  EXPECT_DOUBLE_EQ(again.envelope.usage.dollars, 2);
}

TEST_F(Turns, ParallelTurnsKeepApart) {
  std::vector<TurnRequest> turns;
  while (turns.size() < 4) turns.push_back(script("printf $OPSMITH_ATTEMPT > /tmp/n; sleep 0.1; cp /tmp/n kernel/n"));
  std::vector<std::jthread> threads;
  threads.reserve(turns.size());
  for (const TurnRequest& turn : turns) {
    threads.emplace_back(
        [&turn] { EXPECT_EQ(take_turn(turn).kernel.value_or(FileTree{})["n"], std::to_string(turn.facts.attempt)); });
  }
}

using Supervision = AgentTest;

/// Whether any process has this word among its arguments.
bool is_running(const std::string& word) {
  for (const auto& entry : fs::directory_iterator("/proc")) {
    try {
      if (read_file(entry.path() / "cmdline").contains(word)) return true;
    } catch (const Error&) {
      continue;
    }
  }
  return false;
}

TEST_F(Supervision, AResultIsTakenFromAnAgentThatNeverExits) {
  const TurnResult result =
      take_turn(script(R"(echo '{"type":"result","text":"mine"}'; sleep 500)", {{"grace", "0.1"}}));
  EXPECT_EQ(result.envelope.outcome, Outcome::finished);
  EXPECT_EQ(result.envelope.text, "mine");
}

TEST_F(Supervision, ADetachedChildThatHoldsStdoutIsEnded) {
  const std::string name = path("child");
  const TurnResult result = take_turn(
      script("setsid bash -c 'touch up; exec -a " + name + " sleep 500' & until [ -e up ]; do sleep 0.01; done"));
  EXPECT_EQ(result.envelope.outcome, Outcome::finished);
  EXPECT_FALSE(is_running(name));
}

TEST_F(Supervision, SilenceNoProgressAndTheClockAreSeparateLimits) {
  const std::map<std::string, std::string> agents{
      {"idle_timeout", "sleep 500"},
      {"progress_timeout", "while :; do echo thinking; date > notes; sleep 0.05; done"},
      {"timeout", "while :; do echo editing; date +%N > kernel/a.h; sleep 0.05; done"}};
  for (const auto& [limit, body] : agents) {
    const TurnResult result = take_turn(script(body, {{limit, "0.3"}}));
    EXPECT_EQ(result.envelope.outcome, Outcome::timed_out);
    EXPECT_THAT(result.envelope.text, HasSubstr("(-B " + limit + ")"));
  }
}

TEST_F(Supervision, SilentEditsAreProgressAndSurviveATimeOut) {
  const TurnResult result =
      take_turn(script("printf good > kernel/kernel.cpp; while :; do touch kernel/a.h; sleep 0.1; done",
                       {{"idle_timeout", "2"}, {"progress_timeout", "2"}, {"timeout", "2.5"}}));
  EXPECT_THAT(result.envelope.text, HasSubstr("(-B timeout)"));
  EXPECT_EQ(result.kernel.value_or(FileTree{})["kernel.cpp"], "good");
}

TEST_F(Supervision, TheRunsDeadlineBoundsATurn) {
  TurnRequest turn = script("sleep 500");
  turn.seconds_left = 0.2;
  EXPECT_EQ(take_turn(turn).envelope.outcome, Outcome::timed_out);
}

TEST_F(Supervision, WorkBeforeACrashIsKept) {
  const TurnResult result = take_turn(script("printf good > kernel/kernel.cpp; echo broken >&2; exit 4"));
  EXPECT_EQ(result.envelope.outcome, Outcome::failed);
  EXPECT_EQ(result.envelope.text, "it ended with exit status 4: broken");
  EXPECT_EQ(result.kernel, (FileTree{{"kernel.cpp", "good"}}));
}

TEST_F(Supervision, AFloodIsLoggedOnlyAtItsEnds) {
  take_turn(script("echo first; yes $(printf %01000d 0) | head -c 40M; head -c 10M /dev/zero; echo; echo last"));
  const std::string log = read_file(path("ws/attempts/1/stream.log"), Transcript::max_head + 4 * Transcript::max_tail);
  EXPECT_TRUE(log.starts_with("first\n") && log.ends_with("\nlast\n"));
  EXPECT_NE(log.find("bytes are left out"), std::string::npos);
}

TEST_F(Supervision, ARateLimitIsWaitedOutAndOnlyTheKernelCarriesOver) {
  const Stopwatch clock;
  const TurnResult result = take_turn(script(R"(
    if [ ! -e kernel/half ]; then
      touch kernel/half kernel/.planted CLAUDE.md ~/planted /tmp/planted
      echo '{"type":"unavailable","retry_after":0.3}'; exit 1
    fi
    ls -A . kernel ~ /tmp | grep -c -e planted -e CLAUDE; grep -c "cut short")",
                                             {{"retry_delay", "0"}}));
  EXPECT_GE(clock.seconds(), 0.3);
  EXPECT_EQ(result.envelope.text, "0\n1");
}

TEST_F(Supervision, AnOutageThatLastsEndsTheRunAndKeepsTheEdits) {
  const std::string body = "printf x >> kernel/kernel.cpp; exit 75";
  TurnRequest turn = script(body, {{"retries", "2"}, {"retry_delay", "0.01"}});
  EXPECT_THAT(unavailable(turn), HasSubstr("after 3 tries"));
  turn.agent = script("true").agent;
  EXPECT_EQ(take_turn(turn).kernel, (FileTree{{"kernel.cpp", "startxxx"}}));
}

TEST_F(Supervision, AQuotaIsNotAwaitedPastTheDeadline) {
  TurnRequest turn = script(R"(echo '{"type":"unavailable","text":"Limit hit. Try again in 2 hours 5 minutes."}')");
  turn.seconds_left = 3600;
  EXPECT_THAT(unavailable(turn), HasSubstr("7500 s, past the run's deadline"));
}

TEST_F(Supervision, ABadKeyOrAMissingInterpreterFailsAtOnce) {
  EXPECT_THAT(unavailable(script("echo bad key; exit 77")), HasSubstr("cannot work as it is set up"));
  EXPECT_EQ(read_file(path("ws/attempts/1/stream.log")), "bad key\n");
  const fs::path agent = write("bin/odd", "#!/usr/bin/env no-such-language\n");
  EXPECT_THAT(unavailable(request("command", {{"run", agent}})), HasSubstr("no-such-language"));
}

TEST_F(Supervision, AKilledEngineLeavesNoProcessAndLosesNoEditOrCost) {
  const std::string name = path("orphan");
  const std::string spend = R"(printf x >> kernel/kernel.cpp; echo '{"type":"result","dollars":2}';)";
  TurnRequest turn =
      script(spend + "setsid bash -c 'touch up; exec -a " + name + " sleep 500' & wait", {{"grace", "500"}});
  const auto soon = [](const auto& condition) {
    for (const Stopwatch waited; !condition() && waited.seconds() < 60;) interruptible_sleep(0.02);
    return condition();
  };
  setenv("TMPDIR", path().c_str(), 1);
  const pid_t engine = fork();
  if (engine == 0) _exit(take_turn(turn).refusal.empty() ? 0 : 1);
  EXPECT_TRUE(soon([&] {
    return fs::exists(turn.folder / "scratch/up") && fs::exists(turn.folder / "usage.json") && is_running(name);
  }));
  kill(engine, SIGKILL);
  waitpid(engine, nullptr, 0);
  EXPECT_TRUE(soon([&] { return !is_running(name); }));

  turn.agent = script(spend).agent;
  const TurnResult result = take_turn(turn);
  EXPECT_EQ(result.kernel, (FileTree{{"kernel.cpp", "startxx"}}));
  EXPECT_DOUBLE_EQ(result.envelope.usage.dollars, 4);
}

}  // namespace
}  // namespace opsmith::test
