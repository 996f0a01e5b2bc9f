#include <fmt/core.h>

#include <cstdlib>

#include "agent/config/backends.h"
#include "agent/program/events.h"
#include "agent/support/options.h"
#include "agent/support/retry.h"
#include "fixture.h"
#include "util/data/json.h"

namespace opsmith::test {
namespace {

std::string recorded(const std::string& name) {
  return read_file(source_path("tests/agent/streams/" + name + ".jsonl"));
}

Envelope folded(const std::string& backend, const std::string& stream) {
  const auto rules = read_event_rules(backend_plugin(backend).manifest["spawn"]["events"]);
  EventReader reader(rules);
  for (const auto& line : split(stream, '\n')) reader.read_line(line);
  return reader.envelope();
}

class Streams : public AgentTest, public ::testing::WithParamInterface<const char*> {
 protected:
  /// Runs the backend on a program that prints `stream`, then exits with `ending` or hangs.
  Envelope play(const std::string& stream, const std::string& ending) {
    const fs::path program = write("program", fmt::format("#!/bin/sh\ncat <<'END'\n{}END\n{}\n", stream,
                                                          ending == "hangs" ? "sleep 500" : "exit " + ending));
    fs::create_directories(path("scratch/kernel"));
    const auto options = with_defaults(backend_plugin(GetParam()), {{"program", program}, {"model", "m"}});
    Turn turn{.scratch = path("scratch"), .stream = path("log"), .options = options};
    turn.limits.idle = ending == "hangs" ? 1 : 60;
    return backend_code(GetParam()).run(turn);
  }
};

TEST_P(Streams, EachRecordingGivesItsOutcome) {
  int played = 0;
  for (const auto& line : split(read_file(source_path("tests/agent/streams/expected.txt")), '\n')) {
    if (!line.starts_with(GetParam())) continue;
    const Strings row = split(line, ' ');
    const Envelope envelope = play(recorded(row[0]), row[1]);
    EXPECT_EQ(Json(envelope.outcome), row[2]) << line << ": " << envelope.text;
    EXPECT_NE(envelope.text, "") << line;
    ++played;
  }
  EXPECT_GE(played, 14);
}

TEST_P(Streams, AllReportOneEnvelope) {
  const Envelope envelope =
      folded(GetParam(), "noise\n{broken\n{\"type\":[1]}\n" + recorded(GetParam() + std::string("-success")));
  EXPECT_EQ(envelope.text, "Done: created hello.txt");
  EXPECT_EQ(envelope.usage.input_tokens, 240);
  EXPECT_EQ(envelope.usage.cached_tokens, 40);
  EXPECT_EQ(envelope.usage.output_tokens, 60);
  EXPECT_NEAR(envelope.usage.dollars, GetParam() == std::string("codex") ? 0 : 0.0015, 2e-5);
}

TEST_P(Streams, AProgramThatRefusesItsFlagsIsNoAttempt) {
  EXPECT_EQ(play("unknown flag\n", "2").outcome, Outcome::rejected);
}

INSTANTIATE_TEST_SUITE_P(Programs, Streams, ::testing::Values("claude", "codex", "opencode"),
                         [](const auto& test) { return std::string(test.param); });

TEST(Events, ANamedWaitIsRead) {
  EXPECT_EQ(folded("opencode", recorded("opencode-429")).retry_after, 2);
  const std::string quota =
      fmt::format(R"({{"type":"rate_limit_event","rate_limit_info":{{"status":"rejected","resetsAt":{}}}}})",
                  std::time(nullptr) + 5000);
  EXPECT_NEAR(folded("claude", quota + "\n" + recorded("claude-429")).retry_after.value_or(0), 5000, 60);
}

TEST(Events, ATurnThatIsCutShortStillHasACost) {
  const Usage usage = folded("claude", recorded("claude-sigterm")).usage;
  EXPECT_EQ(usage.input_tokens, 120);
  EXPECT_GT(priced(usage, with_defaults(backend_plugin("claude"), {})).dollars, 0);
}

TEST(Retry, ResetTimesAreReadFromProse) {
  const std::time_t noon = 1798891200;  // 2 January 2027
  const std::map<std::string, std::optional<double>> waits{{"Try again in 2 days 17 hours 14 minutes.", 234840},
                                                           {"Please try again in 1m30s.", 90},
                                                           {"Please try again in 250ms", 0.25},
                                                           {"or try again at 3:45 PM.", 13560},
                                                           {"try again at Jan 3rd, 2027 9:05 AM.", 75960},
                                                           {"You've hit your limit, resets 4pm (UTC)", 14460},
                                                           {"resets 11:30am", 84660},
                                                           {"try again in a moment", std::nullopt}};
  for (const auto& [message, wait] : waits) EXPECT_EQ(parse_reset_time(message, noon), wait) << message;
  EXPECT_EQ(parse_retry_after("Sat, 02 Jan 2027 12:01:00 GMT", noon), 60);
  EXPECT_EQ(parse_retry_after("soon", noon), std::nullopt);
}

TEST(Retry, TheDelayDoublesUpToALimit) {
  const BackendOptions options{{"retry_delay", "2"}};
  EXPECT_NEAR(retry_wait({}, 1, options), 2.25, 0.25);
  EXPECT_NEAR(retry_wait({}, 3, options), 9, 1);
  EXPECT_NEAR(retry_wait({}, 5000, options), 135, 15);
}

using CodexLogin = AgentTest;

TEST_F(CodexLogin, ComesBeforeAKeyAndNeverGoesToAnotherServer) {
  const fs::path program =
      write("program", "#!/bin/sh\ncp ~/.codex/config.toml kernel; echo '{\"type\":\"turn.completed\"}'");
  const auto settings = [&](BackendOptions options) {
    options["program"] = program;
    return take_turn(request("codex", options)).kernel.value_or(FileTree{})["config.toml"];
  };
  setenv("OPENAI_API_KEY", dummy_key, 1);
  EXPECT_THAT(settings({}), HasSubstr("env_key"));
  write("home/.codex/auth.json", "{}");
  EXPECT_THAT(settings({}), ::testing::AllOf(HasSubstr("requires_openai_auth"), Not(HasSubstr("env_key"))));
  EXPECT_THAT(settings({{"base_url", "http://localhost:1"}}), Not(HasSubstr("requires_openai_auth")));
}

using OutsideBackend = AgentTest;

TEST_F(OutsideBackend, AManifestAloneAddsAProgram) {
  write("plugins/backends/echo/agent", "#!/bin/sh\necho \"{\\\"end\\\": \\\"$# $1 $(cat ~/rc)\\\"}\"\n");
  write("plugins/backends/echo/plugin.yaml", R"(
name: echo
options: {word: {default: hello}, unused: {}}
spawn:
  program: ./agent
  arguments: ["{{word}}", "{{unused}}"]
  files: {rc: "rc-{{word}}"}
  events: [{when: {/end: "?*"}, outcome: finished, text: /end}]
)");
  setenv("OPSMITH_PLUGIN_PATH", path("plugins").c_str(), 1);
  EXPECT_EQ(take_turn(request("echo", {{"word", "a;$b"}})).envelope.text, "1 a;$b rc-a;$b");
}

}  // namespace
}  // namespace opsmith::test
