#include <fmt/core.h>

#include "engine/run_fixture.h"

namespace opsmith::test {
namespace {

using OddRun = RunTest;

std::string scale_gradient(int delay) {
  return replace_all(scale_kernel(delay), "a.y[i] = a.x[i] * a.w[i]", "a.grad_x[i] = a.grad_y[i] * a.w[i]");
}

TEST_F(OddRun, OptimizeAfterBackwardSpeedsUpTheGradient) {
  write("op/op.yaml", text("op/op.yaml") + "backward: {wrt: [x]}\n");
  agent({{"backward-*", writes(scale_gradient(50000))},
         {"optimize-*",
          "grep -q grad_x op.h kernel/kernel.cpp || exit 1\n" + writes(scale_gradient(0)) + hands_off("plateau")}});
  const CliResult result = run("backward,optimize", {"--archive", "repo", "--max-spawns", "2", "--json"});
  ASSERT_EQ(result.exit, 0) << result;
  EXPECT_EQ(result.json()["phases"][1]["direction"], "gradient");
  EXPECT_EQ(text("ws/phases/2-optimize/start/kernel/kernel.cpp"), scale_gradient(50000));
  EXPECT_EQ(text("repo/scale/cpu/gradient/kernel/kernel.cpp"), scale_gradient(0));
  // The archive's README says how to judge it again.
  const std::string readme = text("repo/scale/cpu/gradient/README.md");
  Command again = opsmith_command(split(trim(readme.substr(readme.rfind("opsmith verify") + 8)), ' '));
  again.directory = path("repo/scale/cpu/gradient");
  const RunResult judged = run_command(again);
  EXPECT_TRUE(judged.ok()) << judged.out << judged.err;
}

TEST_F(OddRun, FilesFromWindowsInFoldersWithSpacesAndChineseNames) {
  const auto as_windows_saves = [](const std::string& text) {
    return "\xEF\xBB\xBF" + replace_all(text, "\n", "\r\n");
  };
  const std::string top = "我的 算子/";
  write(top + "op 1/op.yaml",
        as_windows_saves(
            replace_all(replace_all(replace_all(text("op/op.yaml"), "name: scale", "name: 缩放 v2"), "fp32", "Float32"),
                        "reference.cpp", "my code\\参考.cpp")));
  write(top + "op 1/my code/参考.cpp", as_windows_saves(text("op/reference.cpp")));
  write(top + "my flow.yaml", as_windows_saves(read_file(source_path("workflows/port.yaml"))));
  write(top + "my config.yaml", as_windows_saves("backend: command\noptions: {run: my agent.sh, timeout: '1e3'}\n"));
  write(top + "my agent.sh", "#!/bin/sh\n" + writes(as_windows_saves(scale_kernel())) +
                                 "mv kernel/kernel.cpp 'kernel/核 1.cpp'\n" + hands_off("done", "完成"));
  fs::create_directory(path(top + "临时 tmp"));
  const CliResult result =
      opsmith({"run", top + "op 1", "--mode", "port", "--threads", "1", "--config", top + "my config.yaml",
               "--workflow", "port=" + top + "my flow.yaml", "--archive", top + "it's a repo", "--json"},
              {{"TMPDIR", path(top + "临时 tmp")}});
  ASSERT_EQ(result.exit, 0) << result;
  EXPECT_EQ(result.json()["phases"][0]["attempts"][0]["summary"], "完成");
  EXPECT_EQ(text(top + "it's a repo/缩放 v2/cpu/forward/kernel/核 1.cpp"), as_windows_saves(scale_kernel()));
  EXPECT_EQ(opsmith({"finalize", "opsmith-runs/缩放 v2-cpu"}).exit, 0);
}

TEST_F(OddRun, OptionsWithNoBackendAreBlamedAtTheirLine) {
  write("config.yaml", "options:\n  timeout: 60\n  run: ./agent.sh\n");
  const auto plan = [&](Strings more) {
    more.insert(more.begin(), {"run", "op", "--mode", "port", "--plan", "--config", "config.yaml"});
    return opsmith(more);
  };
  for (const Strings& flags : {Strings{}, Strings{"--backend", "manual"}})
    EXPECT_THAT(plan(flags).err,
                ::testing::StartsWith("opsmith: config.yaml:3: this file does not say which backend 'run' is for"));
  EXPECT_EQ(plan({"--backend", "command"}).exit, 0);
}

TEST_F(OddRun, AnAgentThatTakesTooMuchMemoryIsEndedAndItsKernelJudged) {
  // No one of its processes is past the limit.
  agent({{"*", writes(scale_kernel()) +
                   "for i in 1 2 3; do python3 -c 'import time; a = b\"x\" * 2**25; time.sleep(300)' & done; wait"}});
  const CliResult result = run("port", {"-B", "max_memory_mb=80"});
  EXPECT_EQ(result.exit, 0) << result;
  EXPECT_THAT(result.err, HasSubstr("stopped at the limit of 80 MiB of memory"));
}

TEST_F(OddRun, AHandoffEndsATurnThatWasCutShortUnlessEditsFollowedIt) {
  const std::string dies = "kill -9 $PPID; exec sleep 300";
  agent({{"*", writes(broken_kernel()) + hands_off("done") + "touch -d '-1 min' handoff.json\n" + dies}});
  ASSERT_EQ(run("port", {"--sandbox", "none"}).exit, 137);
  agent({{"*", writes(scale_kernel()) + hands_off("done", "the second start") + dies}});
  ASSERT_EQ(opsmith({"resume", "ws"}).exit, 137);
  const CliResult result = opsmith({"resume", "ws", "--json"});
  ASSERT_EQ(result.exit, 0) << result;
  EXPECT_EQ(result.json()["phases"][0]["attempts"][0]["summary"], "the second start");
  EXPECT_EQ(result.json()["spent"]["spawns"], 1);
}

}  // namespace
}  // namespace opsmith::test
