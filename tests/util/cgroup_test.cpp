#include "util/base/cgroup.h"

#include "support/testing.h"

namespace opsmith::test {
namespace {

// The files are as the kernel's admin guide gives them, in cgroup-v2.rst and scheduler/sched-bwc.rst.
using Cgroups = FolderTest;

TEST_F(Cgroups, TheTightestLimitAboveTheProcessCounts) {
  write("proc/self/cgroup", "0::/system.slice/job:7/step\n");
  write("sys/fs/cgroup/system.slice/cpu.max", "800000 100000\n");
  write("sys/fs/cgroup/system.slice/job:7/cpu.max", "150000 100000\n");
  write("sys/fs/cgroup/system.slice/job:7/memory.max", "max\n");
  write("sys/fs/cgroup/system.slice/job:7/step/cpu.max", "max 100000\n");
  write("sys/fs/cgroup/system.slice/job:7/step/memory.max", "4096000\n");
  EXPECT_EQ(CgroupLimits::read(path()).cores, 1.5);
  EXPECT_EQ(CgroupLimits::read(path()).memory_bytes, 4096000);
}

TEST_F(Cgroups, AContainerOfVersionOneSeesItsOwnGroupAsTheRoot) {
  write("proc/self/cgroup", "5:memory:/docker/a1\n3:cpuset:/docker/a1\n2:cpu,cpuacct:/docker/a1\n");
  write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "200000\n");
  write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000\n");
  write("sys/fs/cgroup/memory/memory.limit_in_bytes", "8192000\n");
  EXPECT_EQ(CgroupLimits::read(path()).cores, 2);
  EXPECT_EQ(CgroupLimits::read(path()).memory_bytes, 8192000);

  write("sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "-1\n");
  EXPECT_EQ(CgroupLimits::read(path()).cores, std::nullopt);
}

}  // namespace
}  // namespace opsmith::test
