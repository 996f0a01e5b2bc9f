#include <fmt/core.h>
#include <sys/mount.h>
#include <sys/statvfs.h>

#include "engine/mishap_fixture.h"

namespace opsmith::test {
namespace {

/// Has a small disk of its own, in memory.
class DiskTest : public MishapTest {
 protected:
  void SetUp() override {
    RunTest::SetUp();
    if (!can_mount()) GTEST_SKIP() << "it needs the right to mount";
    agent({{"*", signs(scale_kernel())}});
  }

  void TearDown() override { umount2(disk_.c_str(), MNT_DETACH); }

  void mount_at(const std::string& folder) {
    disk_ = path(folder);
    fs::create_directories(disk_);
    ASSERT_EQ(mount("tmpfs", disk_.c_str(), "tmpfs", 0, "size=1g,nr_inodes=100000"), 0);
  }

  void leave_room(size_t pages, size_t files, unsigned long flags = 0) const {
    struct statvfs now{};
    ASSERT_EQ(statvfs(disk_.c_str(), &now), 0);
    const std::string limits =
        fmt::format("nr_blocks={},nr_inodes={}", std::max<size_t>(now.f_blocks - now.f_bfree + pages, 1),
                    now.f_files - now.f_ffree + files);
    ASSERT_EQ(mount(nullptr, disk_.c_str(), nullptr, MS_REMOUNT | flags, limits.c_str()), 0);
  }

  /// Goes on with a little more room each time that there was too little, so that one write after another fails.
  void run_until_it_fits(const Strings& first, bool short_of_files) {
    size_t room = 0;
    for (int failures = 0; failures < 100 && !HasFailure(); ++failures) {
      leave_room(short_of_files ? 10000 : room, short_of_files ? room : 10000);
      const CliResult result = opsmith(going_on(first), environment());
      if (result.exit == 0) {
        EXPECT_GE(failures, 3);
        return;
      }
      SCOPED_TRACE(result);
      EXPECT_EQ(result.exit, 3);
      EXPECT_THAT(result.err, ::testing::AnyOf(HasSubstr("No space left"), HasSubstr("is full")));
      expect_whole_files();
      const bool wants_room_for_a_turn = matches_any({"*attempts/001 is full*"}, result.err);
      room = wants_room_for_a_turn ? (short_of_files ? 40 : 270) : room % 30 + random.between(1, 6);
    }
    ADD_FAILURE() << "the run never fitted";
  }

 private:
  fs::path disk_;
};

TEST_F(DiskTest, AWorkspaceThatRunsOutOfBytesGoesOn) {
  // A turn starts only with room to spare, so something else must take that meanwhile.
  agent({{"*", signs(scale_kernel()) + fmt::format("cat /dev/zero >'{}'; exit 0", path("disk/ballast").string())}});
  mount_at("disk");
  fs::create_directory(path("disk/ws"));
  fs::create_symlink("disk/ws", path("ws"));
  run_until_it_fits(run_arguments("port", {"--sandbox", "none"}), false);
  expect_complete(scale_kernel(), 1);
}

TEST_F(DiskTest, AWorkspaceThatRunsOutOfFilesGoesOn) {
  mount_at("ws");
  run_until_it_fits(run_arguments("port"), true);
  expect_complete(scale_kernel(), 1);
}

TEST_F(DiskTest, AFullArchiveGetsOneWholeCommitLater) {
  mount_at("repo");
  ASSERT_EQ(run("port").exit, 0);
  for (int round = 0; round < 2 * effort(); ++round) {
    shell("rm -rf repo/.git repo/scale");
    leave_room(0, 0);
    EXPECT_EQ(opsmith({"finalize", "ws", "--archive", "repo"}).exit, 3);
    run_until_it_fits({}, round % 2 == 0);
    expect_archived("repo", scale_kernel(), 1);
  }
}

TEST_F(DiskTest, AFullTemporaryFolderCostsNoTurn) {
  mount_at("tmp");
  leave_room(1, 10000);
  const CliResult full = run("port", {}, environment());
  EXPECT_EQ(full.exit, 3) << full;
  EXPECT_THAT(full.err, HasSubstr("tmp is full"));
  EXPECT_EQ(opsmith({"resume", "ws"}).exit, 0);
  expect_complete(scale_kernel(), 1);
}

TEST_F(DiskTest, AFullOrReadOnlyCacheIsNeverTheKernelsFault) {
  mount_at("cache");
  write("kernel.cpp", scale_kernel());
  write("hw.yaml", "cores: 1\nvector_tflops: {fp32: 100}\nmemory: {DRAM: {kib: 1e6, gb_s: 1e5}}\n");
  const auto verify = [&] {
    return opsmith({"verify", "op", "--kernel", "kernel.cpp", "--quick", "--hw", "hw.yaml"},
                   {{"OPSMITH_CACHE", path("cache")}});
  };
  int failures = 0;
  for (size_t pages = 1; !HasFailure(); pages *= 4, ++failures) {
    leave_room(pages, 10000);
    const CliResult result = verify();
    if (result.exit == 0) break;
    EXPECT_EQ(result.exit, 3) << result;
    EXPECT_THAT(result.err, ::testing::AnyOf(HasSubstr("No space left"), HasSubstr("is full")));
  }
  EXPECT_GE(failures, 3);
  EXPECT_TRUE(fs::is_empty(path("cache/scratch")));
  leave_room(1000, 1000, MS_RDONLY);
  const CliResult result = verify();
  EXPECT_EQ(result.exit, 3) << result;
  EXPECT_THAT(result.err, HasSubstr("Read-only"));
}

TEST_F(DiskTest, AReadOnlyWorkspaceCanBeReadAndItsCopyGoesOn) {
  mount_at("disk");
  Strings arguments = run_arguments("port", {"--backend", "manual"});
  std::ranges::replace(arguments, std::string("ws"), std::string("disk/my run"));
  ASSERT_EQ(opsmith(arguments).exit, 10);
  leave_room(100, 100, MS_RDONLY);
  EXPECT_THAT(opsmith({"status", "disk/my run"}).out, HasSubstr("opsmith resume 'disk/my run'"));
  for (const char* command : {"resume", "finalize"}) {
    const CliResult result = opsmith({command, "disk/my run"});
    EXPECT_EQ(result.exit, 3) << result;
    EXPECT_THAT(result.err, HasSubstr("Read-only"));
  }
  fs::copy(path("disk/my run"), path("ws"), fs::copy_options::recursive);
  write("ws/phases/1-port/attempts/001/scratch/kernel/kernel.cpp", scale_kernel());
  const CliResult result = opsmith({"resume", "ws"});
  EXPECT_EQ(result.exit, 0) << result;
}

}  // namespace
}  // namespace opsmith::test
