#include "util/proc/process.h"

#include "support/testing.h"
#include "util/proc/sandbox.h"

namespace opsmith::test {
namespace {

using ProcessTest = FolderTest;

Command shell(const std::string& script) { return {.argv = {"/bin/sh", "-c", script}}; }

TEST_F(ProcessTest, CapturesBothStreamsAndTheStatus) {
  const RunResult result = run_command(shell("cat; echo oops >&2; exit 4"), {.input = "hello"});
  EXPECT_EQ(result.out, "hello");
  EXPECT_EQ(result.err, "oops\n");
  EXPECT_EQ(result.status.code, 4);
}

TEST_F(ProcessTest, EndsAFloodAtTheTimeLimit) {
  const RunResult result = run_command(shell("yes"), {.timeout_seconds = 0.2, .max_output = 100});
  EXPECT_TRUE(result.timed_out);
  EXPECT_LE(result.out.size(), 100U);
}

TEST_F(ProcessTest, DoesNotWaitForAGrandchildThatHoldsThePipe) {
  EXPECT_TRUE(run_command(shell("sleep 100 &"), {.timeout_seconds = 50}).ok());
}

TEST_F(ProcessTest, AMissingProgramIsAFaultOfTheSurroundings) {
  EXPECT_THROW(run_command({.argv = {"no-such-program"}}), SurroundingsError);
}

TEST_F(ProcessTest, ASandboxShowsOnlyItsMounts) {
  write("secret", "x");
  write("shown/file", "visible");
  SandboxPolicy policy;
  policy.add_system_programs().mounts.push_back({path("shown"), "/work", Access::read});
  const auto runs = [&](const std::string& script) {
    return run_command(sandboxed(shell(script), policy, SandboxKind::bubblewrap)).ok();
  };
  EXPECT_TRUE(runs("cat /work/file"));
  EXPECT_FALSE(runs("touch /work/new"));
  EXPECT_FALSE(runs("cat " + path("secret").string()));
}

TEST_F(ProcessTest, ATreeRefusesALinkThatLeadsOut) {
  write("secret", "x");
  write("kernel/a.cpp", "a");
  fs::create_symlink("a.cpp", path("kernel/b.cpp"));
  EXPECT_EQ(read_tree(path("kernel")), (FileTree{{"a.cpp", "a"}, {"b.cpp", "a"}}));
  fs::create_symlink("../secret", path("kernel/c.cpp"));
  EXPECT_THAT(input_error([&] { read_tree(path("kernel")); }), HasSubstr("c.cpp: is a link that leads out"));
}

}  // namespace
}  // namespace opsmith::test
