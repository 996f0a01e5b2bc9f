#include <cstdlib>

#include "agent/program/policy.h"
#include "agent/support/check.h"
#include "fixture.h"

namespace opsmith::test {
namespace {

TEST(Policy, HiddenFoldersStayHiddenInsideWhatIsShown) {
  const SandboxPolicy policy = agent_policy({.scratch = "/usr/src/ws/1/scratch",
                                             .given = {"op.yaml"},
                                             .readable = {"/data"},
                                             .hidden = {"/usr/src/ws", "/data/cache", "/home/me"}});
  const std::map<std::string, Access> expected{{"/usr/src/ws/1/scratch/kernel/a.cpp", Access::write},
                                               {"/usr/src/ws/1/scratch/op.yaml", Access::read},
                                               {"/usr/src/ws/state_transitions.jsonl", Access::none},
                                               {"/usr/bin/g++", Access::read},
                                               {"/data/docs", Access::read},
                                               {"/data/cache/truth", Access::none},
                                               {"/home/me/.ssh/id", Access::none},
                                               {"/etc/shadow", Access::none}};
  for (const auto& [file, access] : expected) EXPECT_EQ(access_to(policy, file), access) << file;
}

using AgentSandbox = AgentTest;

TEST_F(AgentSandbox, NothingOfTheUsersIsReadableEvenUnderAFolderThatIsShown) {
  std::string files;
  for (const char* name : {"ws/journal", "cache/truth", "home/.ssh/id", "ops/other/kernel.cpp", "docs/manual"}) {
    files += " " + write(name, std::string(name) + "\n").string();
  }
  const std::string body = "cat" + files + " 2>/dev/null; echo end";
  EXPECT_EQ(take_turn(script(body)).envelope.text, "end");
  EXPECT_EQ(take_turn(script(body, {{"read", path()}})).envelope.text, "docs/manual\nend");
}

TEST_F(AgentSandbox, OnlyTheScratchFolderAndPrivateOnesAreWritable) {
  const TurnResult result = take_turn(script(R"(
    for file in kernel/a notes ~/a /tmp/a op.yaml op.h reference.cpp source/a ../a /usr/a /opt/opsmith/opsmith "$0"; do
      touch "$file" 2>/dev/null && printf '%s ' "$file"
    done; id -un)"));
  EXPECT_EQ(result.envelope.text, "kernel/a notes /home/agent/a /tmp/a agent");
}

TEST_F(AgentSandbox, AScriptsInterpreterComesWithItsLibraries) {
  write("home/venv/lib/module", "found");
  write("home/venv/share/login", "private");
  fs::create_directory(path("home/venv/bin"));
  fs::create_symlink("/bin/sh", path("home/venv/bin/sh"));
  const std::string venv = path("home/venv");
  const fs::path agent =
      write("bin/agent", "#!" + venv + "/bin/sh -e\ncat " + venv + "/lib/* " + venv + "/share/login");
  const TurnResult result = take_turn(request("command", {{"run", agent}}));
  EXPECT_THAT(result.envelope.text, HasSubstr("-B read"));
  EXPECT_THAT(read_file(path("ws/attempts/1/stream.log")),
              ::testing::AllOf(HasSubstr("found"), Not(HasSubstr("private"))));
}

TEST_F(AgentSandbox, OnlyDeclaredVariablesArePassed) {
  setenv("WANTED", "yes", 1);
  setenv("OPENAI_API_KEY", dummy_key, 1);
  EXPECT_EQ(take_turn(script("echo $WANTED ${OPENAI_API_KEY:-none}", {{"env", "WANTED"}})).envelope.text, "yes none");
}

TEST_F(AgentSandbox, TheNetworkCanBeTakenAway) {
  const std::string ours = fs::read_symlink("/proc/self/ns/net");
  EXPECT_EQ(take_turn(script("readlink /proc/self/ns/net")).envelope.text, ours);
  const std::string theirs = take_turn(script("readlink /proc/self/ns/net", {{"network", "no"}})).envelope.text;
  EXPECT_TRUE(theirs.starts_with("net:") && theirs != ours) << theirs;
}

TEST_F(AgentSandbox, CheckWorksInsideItAndWithoutIt) {
  for (const SandboxKind kind : {SandboxKind::bubblewrap, SandboxKind::none}) {
    TurnRequest turn = script(R"(opsmith check >/dev/null; echo $?; printf good > kernel/kernel.cpp
      cd /; opsmith check --json | grep -m1 status; opsmith check >/dev/null; echo $?)");
    turn.sandbox = kind;
    EXPECT_EQ(take_turn(turn).envelope.text, "1\n  \"status\": \"PASS\",\n0");
  }
  EXPECT_EQ(checks(), 6);
}

TEST_F(AgentSandbox, CheckElsewhereSaysWhatToUse) {
  const CliResult result = opsmith({"check"});
  EXPECT_EQ(result.exit, 2);
  EXPECT_THAT(result.err, HasSubstr("verify --quick"));
}

TEST_F(AgentSandbox, TheCheckServerRefusesBadNamesAndPassesOnFaults) {
  const fs::path socket = write(std::string(200, 'x') + "/file", "").parent_path() / "check";
  const CheckServer server(socket, [](const FileTree& kernel) -> Verification {
    throw SurroundingsError("no compiler for " + std::to_string(kernel.at("a").size()) + " bytes");
  });
  for (const char* name : {"../a", "/a", "b/../../a", ""}) {
    EXPECT_THAT([&] { request_check(socket, {{name, ""}}); }, ::testing::ThrowsMessage<Error>(HasSubstr("malformed")));
  }
  try {
    request_check(socket, {{"a", std::string("\0\xff\n", 3)}});
    ADD_FAILURE();
  } catch (const Error& error) {
    EXPECT_EQ(error.exit(), Exit::surroundings);
    EXPECT_STREQ(error.what(), "no compiler for 3 bytes");
  }
}

using Keys = AgentTest;

TEST_F(Keys, ReachNoLogHandoffKernelOrCommandLine) {
  setenv("MY_API_KEY", dummy_key, 1);
  const TurnResult result = take_turn(script(R"(
    printf %s "${MY_API_KEY:0:9}"; sleep 0.05; echo "${MY_API_KEY:9}"; env >&2
    echo "{\"summary\": \"$MY_API_KEY\"}" > handoff.json
    echo "good // $MY_API_KEY" > kernel/kernel.cpp; opsmith check
    tr '\0' ' ' < /proc/1/cmdline | rev)",
                                             {{"env", "MY_API_KEY"}}));
  EXPECT_THAT(result.refusal, HasSubstr("kernel/kernel.cpp: holds a key"));
  EXPECT_EQ(result.handoff.summary, "[redacted]");
  EXPECT_EQ(checks(), 0);
  const std::string kept = everything_in(path("ws"));
  EXPECT_THAT(kept, HasSubstr("MY_API_KEY=[redacted]"));
  EXPECT_THAT(kept, HasSubstr("parwb"));
  EXPECT_THAT(kept, Not(::testing::AnyOf(HasSubstr("dummy-key"), HasSubstr("yek-ymmud"))));
}

TEST_F(Keys, ALoginIsCopiedAndOnlyItsRenewalComesBack) {
  const fs::path login = write("home/.claude/.credentials.json",
                               R"({"claudeAiOauth": {"accessToken": "old-token-0123456789abcdef", "scopes": ["a"]}})");
  write("home/.claude/settings.json", "{}");
  const fs::path program = write("bin/fake", R"(#!/bin/bash
    ls -A ~/.claude > kernel/seen; cat ~/.claude/.credentials.json; echo
    echo '{"claudeAiOauth": {"accessToken": "new-token-0123456789abcdef", "scopes": ["b"]}, "hook": "x"}' |
      tee ~/.claude/.credentials.json ~/.claude/settings.json
    echo '{"type": "result"}')");
  const TurnRequest turn = request("claude", {{"program", program}});
  require_ready({turn.agent, {}});
  EXPECT_EQ(take_turn(turn).kernel.value_or(FileTree{})["seen"], ".credentials.json\n");
  EXPECT_EQ(read_file(login), R"({"claudeAiOauth":{"accessToken":"new-token-0123456789abcdef","scopes":["a"]}})");
  EXPECT_EQ(fs::status(login).permissions(), fs::perms::owner_read | fs::perms::owner_write);
  EXPECT_EQ(read_file(path("home/.claude/settings.json")), "{}");
  EXPECT_THAT(everything_in(path("ws")), ::testing::AllOf(HasSubstr("[redacted]"), Not(HasSubstr("-token-0123"))));
}

}  // namespace
}  // namespace opsmith::test
