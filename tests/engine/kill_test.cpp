#include <fmt/core.h>
#include <unistd.h>

#include <cmath>
#include <csignal>

#include "engine/mishap_fixture.h"

namespace opsmith::test {
namespace {

/// Each run repairs a wrong kernel, then takes the fastest of three candidates, and archives both phases.
class KillTest : public MishapTest {
 protected:
  static constexpr int spawns = 5;

  void SetUp() override {
    RunTest::SetUp();
    agent({{"port-1", signs(wrong_kernel())},
           {"port-2", signs(scale_kernel(50000))},
           {"optimize-2", signs(scale_kernel(), "plateau")},
           {"optimize-*", signs(wrong_kernel(), "plateau")}});
  }

  /// Mostly just after an event, where the engine writes, and sometimes deep in a turn or a measurement.
  double any_delay(double longest) { return longest * std::pow(0.003, random.uniform()); }

  /// Cuts a run short at up to `moments`, takes it to its end, and returns how many there were.
  int run_with_mishaps(int moments, int signal, const std::function<void(const Ending&)>& after_each) {
    const Strings first = run_arguments("port,optimize", {"--archive", "repo"});
    for (int count = 0; !HasFailure(); ++count) {
      const size_t events = count >= moments ? SIZE_MAX / 2 : count == 0 ? random.between(0, 3) : random.between(1, 12);
      const Ending ending = cut_short(going_on(first), events, any_delay(0.3), signal);
      if (!ending.signalled || ending.status.ok()) {
        EXPECT_TRUE(ending.status.ok()) << ending.printed;
        expect_complete(scale_kernel(), spawns);
        expect_archived("repo", scale_kernel(), 2);
        return count;
      }
      after_each(ending);
      expect_whole_files();
    }
    return moments;
  }

  /// The same for a `finalize` that must restore the kernel and start another archive.
  int finalize_with_kills(int moments) {
    fs::remove_all(path("ws/phases/2-optimize/kernel"));
    const Strings finalize{"finalize", "ws", "--archive", "second"};
    int count = 0;
    for (double seconds = 0;
         count < moments && cut_short(finalize, 0, seconds += 0.15 * random.uniform(), SIGKILL).signalled; ++count)
      expect_whole_files();
    const CliResult result = opsmith(finalize);
    EXPECT_EQ(result.exit, 0) << result;
    expect_complete(scale_kernel(), spawns);
    expect_archived("second", scale_kernel(), 1);
    return count;
  }
};

TEST_F(KillTest, AtAnyMomentTheSameKernelIsDeliveredAndNoTurnIsPaidTwice) {
  int in_runs = 0;
  int in_finalize = 0;
  while (in_runs + in_finalize < 10 * effort() && !HasFailure()) {
    for (const char* folder : {"ws", "repo", "second"}) fs::remove_all(path(folder));
    in_runs += run_with_mishaps(12, SIGKILL, [](const Ending&) {});
    in_finalize += finalize_with_kills(3);
  }
  fmt::print("killed at {} moments of run and resume, and {} of finalize\n", in_runs, in_finalize);
}

TEST_F(KillTest, CtrlCAtAnyMomentSaysHowToGoOn) {
  for (int round = 0; round < effort(); ++round) {
    for (const char* folder : {"ws", "repo"}) fs::remove_all(path(folder));
    run_with_mishaps(12, SIGINT, [](const Ending& ending) {
      if (ending.status.signal == SIGINT && ending.printed.empty()) return;  // before main
      EXPECT_EQ(ending.status.code, 3);
      EXPECT_THAT(ending.printed, HasSubstr("to go on"));
    });
  }
}

TEST_F(KillTest, APowerCutLosesNoEventAndNothingThatOneRefersTo) {
  if (!can_mount() || access("/dev/loop-control", W_OK) != 0)
    GTEST_SKIP() << "it needs the right to mount a disk image";
  // A copy of the image lacks all that is still in memory. The options keep ext4 from writing early.
  const std::string mount = "mount -o loop,noauto_da_alloc,commit=600 image disk";
  shell("mkdir disk; ln -s disk/ws ws; ln -s disk/repo repo");
  int cuts = 0;
  for (int round = 0; round < effort() && !HasFailure(); ++round) {
    shell("truncate -s 8M image; mkfs.ext4 -qF -E lazy_itable_init=0 image; " + mount +
          "; mkdir disk/ws disk/repo; sync -f disk");
    cuts += run_with_mishaps(12, SIGKILL, [&](const Ending&) {
      Strings events = split(journal(), '\n');
      if (!events.empty()) events.pop_back();  // the engine may still have been waiting for that one
      shell("cp image cut; umount disk; mv cut image; " + mount);
      EXPECT_THAT(journal(), ::testing::StartsWith(join(events, "\n")));
    });
    shell("umount disk");
  }
  fmt::print("the power was cut at {} moments\n", cuts);
}

TEST_F(KillTest, NeitherTheLoginsCopyNorAnAgentsChildOutlivesTheEngine) {
  write("home/.claude/.credentials.json", R"({"token": "a dummy login, long enough to count"})");
  write("claude", fmt::format("#!/bin/sh\ncp ~/.claude/.credentials.json '{}'\nsleep 600 &\nkill -9 $PPID\nwait\n",
                              path("seen").string()));
  const Ending ending =
      cut_short(run_arguments("port", {"--backend", "claude", "-B", "program=./claude", "--sandbox", "none"}),
                SIZE_MAX / 2, 0, SIGKILL);
  EXPECT_EQ(ending.status.signal, SIGKILL) << ending.printed;
  EXPECT_THAT(text("seen"), HasSubstr("dummy login"));
}

}  // namespace
}  // namespace opsmith::test
