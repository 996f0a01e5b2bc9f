#include <fmt/core.h>
#include <unistd.h>

#include <csignal>

#include "batch/batch_fixture.h"

namespace opsmith::test {
namespace {

using ::testing::UnorderedElementsAre;

/// A real Slurm, in namespaces that end with the test.
class SlurmTest : public BatchTest {
 protected:
  void SetUp() override {
    if (geteuid() != 0) GTEST_SKIP() << "Slurm's daemons need root";
    BatchTest::SetUp();
    make_folder(path("cluster"));
    cluster_ = start({.argv = {"unshare", "--net", "--uts", "--pid", "--fork", "--mount-proc", "--kill-child",
                               source_path("tests/batch/slurm-cluster"), path("cluster")},
                      .environment = {{"PATH", "/usr/bin:/bin"}}});
    ASSERT_TRUE(eventually([&] {
      return fs::exists(path("cluster/started")) && slurm({"sinfo", "--noheader", "--format=%D %t"}) == "2 idle";
    })) << text("batch.log");
  }

  Command in_cluster(Command command) const {
    command.argv.insert(command.argv.begin(),
                        {"nsenter", "--net", "--uts", fmt::format("--target={}", cluster_->pid())});
    command.environment["SLURM_CONF"] = path("cluster/slurm.conf");
    command.environment.emplace("PATH", "/usr/bin:/bin");
    return command;
  }
  std::string slurm(const Strings& argv) const { return std::string(trim(run_command(in_cluster({argv})).out)); }
  Strings queue(const std::string& format) const {
    return split(slurm({"squeue", "--noheader", "--array", "--sort=i", "--format=" + format}), '\n');
  }
  std::unique_ptr<Process> start_on_slurm() const {
    return start(in_cluster(opsmith_command(batch_arguments({"--executor", "slurm"}))));
  }
  std::string held() const { return awaits("go") + writes(scale_kernel()); }

 private:
  std::unique_ptr<Process> cluster_;
};

TEST_F(SlurmTest, EachTaskTakesADeviceAndARequeuedOneResumes) {
  const std::string where = fmt::format("echo $SLURMD_NODENAME >> '{}'\n", path("nodes").string());
  batch_file(
      {job("done", writes(scale_kernel())), job("other", where + held()), job("cut", where + held()), job("boxed")},
      "jobs: 2\nslurm: {tasks: 2, gres: 'npu:1'}");
  const auto dispatcher = start_on_slurm();
  ASSERT_TRUE(eventually([&] {
    return calls().size() == 3 && row("done").passed && row("cut").status == Standing::running;
  })) << text("batch.log");
  EXPECT_THAT(queue("%N %b"),
              UnorderedElementsAre(::testing::MatchesRegex("node1 .*npu:1"), ::testing::MatchesRegex("node2 .*npu:1")));
  EXPECT_THAT(split(text("nodes"), '\n'), UnorderedElementsAre("node1", "node2"));

  slurm({"scontrol", "requeue", queue("%i").at(0)});
  ASSERT_TRUE(eventually([&] { return calls().size() == 4; })) << text("batch.log");
  write("go", "");
  EXPECT_TRUE(dispatcher->wait(300).value().ok()) << text("batch.log");
  EXPECT_THAT(calls(), UnorderedElementsAre("done", "other", "cut", "cut"));
  EXPECT_EQ(summary().totals.passed, 4);
  EXPECT_EQ(summary().stop, "");
  EXPECT_EQ(row("cut").spawns, 1);
}

TEST_F(SlurmTest, ANewDispatcherFollowsAKilledOnesTasksAndCtrlCCancelsThem) {
  batch_file({job("a", held()), job("b", held()), job("c", held())}, "slurm: {tasks: 3, gres: 'npu:1'}");
  auto dispatcher = start_on_slurm();
  ASSERT_TRUE(eventually([&] { return calls().size() == 2; })) << text("batch.log");
  const Strings tasks = queue("%i %T");
  EXPECT_THAT(tasks, UnorderedElementsAre("1_0 RUNNING", "1_1 RUNNING", "1_2 PENDING"));
  dispatcher->kill();
  EXPECT_THAT(run_batch().err, HasSubstr("Slurm's tasks are at work"));

  dispatcher = start_on_slurm();
  ASSERT_TRUE(eventually([&] { return text("batch.log").contains("this one follows them"); }));
  EXPECT_EQ(queue("%i %T"), tasks);
  dispatcher->signal(SIGINT);
  EXPECT_EQ(dispatcher->wait(120).value().code, 3);
  EXPECT_EQ(queue("%i"), Strings{});
  EXPECT_EQ(summary().totals.unfinished, 3);
  EXPECT_EQ(summary().stop, "interrupted");

  batch_file({job("a", held())}, "slurm: {gres: 'gpu:1'}");
  EXPECT_EQ(start_on_slurm()->wait(120).value().code, 3);
  EXPECT_THAT(text("batch.log"), HasSubstr("Invalid generic resource"));
}

}  // namespace
}  // namespace opsmith::test
