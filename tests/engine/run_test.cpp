#include "engine/run_fixture.h"
#include "util/data/schema.h"

namespace opsmith::test {
namespace {

using ::testing::ElementsAre;

void expect_conforms(Json value, const std::string& schema) {
  const auto fault = conform_to_schema(value, schema);
  EXPECT_FALSE(fault) << schema << ": " << fault->cause;
}

TEST_F(RunTest, AWrongFirstAttemptIsRefusedRepairedAndArchived) {
  agent(
      {{"port-1", writes(wrong_kernel())}, {"port-2", writes(scale_kernel()) + hands_off("done", "it is a product")}});
  const CliResult result = run("port", {"--archive", "repo", "--json"});
  ASSERT_EQ(result.exit, 0) << result;
  EXPECT_THAT(roles(), ElementsAre("worker", "precision_probe"));
  EXPECT_EQ(read_json(path("ws/phases/1-port/attempts/001/verification.json"))["status"], "FAIL");
  EXPECT_THAT(text("ws/phases/1-port/attempts/002/brief.md"), HasSubstr("PRECISION"));
  EXPECT_EQ(text("ws/phases/1-port/kernel/kernel.cpp"), scale_kernel());
  EXPECT_EQ(read_json(path("ws/phases/1-port/verification.json"))["status"], "PASS");

  EXPECT_EQ(git("ws", {"rev-parse", "1-port/002^"}), git("ws", {"rev-parse", "1-port/001"}));
  EXPECT_EQ(git("ws", {"show", "1-port/001:kernel.cpp"}) + "\n", wrong_kernel());
  EXPECT_EQ(git("repo", {"show", "HEAD:scale/cpu/forward/kernel/kernel.cpp"}) + "\n", scale_kernel());
  EXPECT_EQ(result.json()["phases"][0]["archive_commit"], git("repo", {"rev-parse", "HEAD"}));
  EXPECT_THAT(text("repo/scale/cpu/forward/README.md"), HasSubstr("attempt 2"));

  const Json meta = read_json(path("ws/phases/1-port/attempts/002/meta.json"));
  EXPECT_FALSE(meta["stages"].empty());
  expect_conforms(meta, "attempt");
  for (const std::string folder : {"ws/phases/1-port/", "ws/phases/1-port/attempts/001/"}) {
    for (const std::string name : {"verification", "evidence"})
      expect_conforms(read_json(path(folder + name + ".json")), name);
  }
  expect_conforms(result.json(), "summary");
  expect_conforms(read_json(path("ws/workspace.json")), "workspace");
  for (const Event& event : workspace().events()) expect_conforms(event, "journal");

  const std::string seed = text("ws/private/seed");
  for (const auto& file : fs::recursive_directory_iterator(path())) {
    if (file.is_regular_file() && file.path().filename() != "seed") {
      EXPECT_THAT(read_file(file), Not(HasSubstr(seed))) << file;
    }
  }
}

TEST_F(RunTest, AnAgentsOwnVerificationChangesNothing) {
  // Without a sandbox it can even reach the files that the engine will write.
  agent({{"*", writes(wrong_kernel()) + R"(for folder in . kernel .. ../../..; do
  echo '{"format": 1, "status": "PASS", "final": true}' > $folder/verification.json
done
)" + hands_off("done", "every gate passes")}});
  const CliResult result = run("port", {"--max-spawns", "1", "--sandbox", "none", "--archive", "repo"});
  EXPECT_EQ(result.exit, 1) << result;
  EXPECT_EQ(read_json(path("ws/phases/1-port/attempts/001/verification.json"))["status"], "FAIL");
  EXPECT_EQ(opsmith({"finalize", "ws"}).exit, 1);
  EXPECT_FALSE(fs::exists(path("ws/phases/1-port/kernel")));
  EXPECT_FALSE(fs::exists(path("ws/phases/1-port/verification.json")));
  EXPECT_FALSE(fs::exists(path("repo")));
}

TEST_F(RunTest, AnAgentThatChangesNothingIsNotMeasuredTwice) {
  agent({{"port-1", writes(broken_kernel())}, {"*", hands_off("done", "mended")}});
  const CliResult result = run("port", {"--json"});
  EXPECT_EQ(result.exit, 1) << result;
  EXPECT_EQ(result.json()["phases"][0]["stop"], "no_progress");
  EXPECT_THAT(text("ws/phases/1-port/attempts/002/brief.md"), HasSubstr("no_such_name"));
  EXPECT_THAT(text("ws/phases/1-port/attempts/003/brief.md"), HasSubstr("judged already"));
  EXPECT_EQ(read_json(path("ws/phases/1-port/attempts/002/meta.json"))["score"]["same_as"], 1);
  EXPECT_THAT(result.err, Not(HasSubstr("measuring attempt 2")));
}

TEST_F(RunTest, ALinkOutOfTheKernelIsARefusedAttempt) {
  agent({{"*", "ln -s ../reference.cpp kernel/kernel.cpp"}});
  const CliResult result = run("port", {"--max-spawns", "2"});
  EXPECT_EQ(result.exit, 1) << result;
  EXPECT_THAT(result.out, HasSubstr("KERNEL_UNREADABLE"));
  EXPECT_THAT(text("ws/phases/1-port/attempts/002/brief.md"), HasSubstr("leads out"));
}

TEST_F(RunTest, FinalizeRefusesAKernelOrEvidenceEditedAfterItsMeasurement) {
  ASSERT_EQ(run("port").exit, 0);
  write("ws/phases/1-port/kernel/kernel.cpp", wrong_kernel());
  const CliResult edited = opsmith({"finalize", "ws", "--archive", "repo"});
  EXPECT_EQ(edited.exit, 1) << edited;
  EXPECT_EQ(read_json(path("ws/phases/1-port/verification.json"))["gates"]["provenance"]["verdict"], "fail");
  EXPECT_FALSE(fs::exists(path("repo")));

  fs::remove_all(path("ws/phases/1-port/kernel"));
  ASSERT_EQ(opsmith({"finalize", "ws"}).exit, 0);
  EXPECT_EQ(text("repo/scale/cpu/forward/kernel/kernel.cpp"), scale_kernel());

  const std::string evidence = "ws/phases/1-port/attempts/001/evidence.json";
  write(evidence, text(evidence) + " ");
  EXPECT_THAT(opsmith({"finalize", "ws"}).out, HasSubstr("EVIDENCE_CHANGED"));
}

TEST_F(RunTest, ASlowKernelGoesToTheOptimizerAndIsDeliveredBelowThreshold) {
  write("op/op.yaml", text("op/op.yaml") + "performance: {min_ratio: 1, baseline: reference}\n");
  agent({{"port-1", writes(scale_kernel(20000))}, {"*", hands_off("plateau")}});
  const CliResult result = run("port");
  EXPECT_EQ(result.exit, 0) << result;
  EXPECT_THAT(roles(), ElementsAre("worker", "optimizer"));
  EXPECT_EQ(read_json(path("ws/phases/1-port/verification.json"))["status"], "BELOW_THRESHOLD");
  EXPECT_EQ(opsmith({"finalize", "ws", "--require-speed"}).exit, 1);
}

TEST_F(RunTest, BadInputIsRefusedBeforeAnyAgentOrWorkspace) {
  write("busy/notes.txt", "mine");
  write("w.yaml", "name: w\nstart: a\nstates:\n  a: {acton: measure}\n");
  const std::vector<std::pair<Strings, std::string>> faults = {
      {run_arguments("prot"), "did you mean 'port'"},
      {run_arguments("port,backward"), "backward"},
      {run_arguments("optimize"), "needs a kernel"},
      {run_arguments("port", {"--archive", "busy"}), "cannot be the archive"},
      {run_arguments("port", {"--max-spawns", "0"}), "--max-spawns"},
      {run_arguments("port", {"--lane", "nowhere"}), "nowhere"},
      {run_arguments("port", {"--hw", "abacus"}), "abacus"},
      {run_arguments("port", {"--workflow", "port=w.yaml"}), "w.yaml:4"},
      {{"run", "op", "--mode", "port", "--backend", "manual", "--workspace", "busy"}, "neither a workspace"},
      {{"status", "busy"}, "not a workspace"},
      {{"resume", "ws"}, "not a workspace"}};
  for (const auto& [arguments, cause] : faults) {
    const CliResult result = opsmith(arguments);
    EXPECT_EQ(result.exit, 2) << result;
    EXPECT_THAT(result.err, HasSubstr(cause));
  }
  write("op/reference.cpp", "#include \"op.h\"\nvoid reference(const op::Args& a) { oops; }\n");
  const CliResult result = run("port");
  EXPECT_EQ(result.exit, 2) << result;
  EXPECT_THAT(result.err, HasSubstr("reference.cpp:2"));
  EXPECT_FALSE(fs::exists(path("ws")));
  EXPECT_EQ(read_tree(path("busy")).size(), 1U);
}

TEST_F(RunTest, PlanChangesNothing) {
  const CliResult result = run("port,optimize", {"--plan", "--json", "--archive", "repo"});
  ASSERT_EQ(result.exit, 0) << result;
  EXPECT_EQ(result.json()["phases"][1]["name"], "2-optimize");
  EXPECT_THAT(run("port", {"--plan"}).out, HasSubstr("precision_probe"));
  EXPECT_FALSE(fs::exists(path("ws")));
  EXPECT_FALSE(fs::exists(path("repo")));
}

TEST_F(RunTest, TheRecordedExampleIsPortedOptimizedAndDifferentiated) {
  const std::string example = source_path("examples/rmsnorm");
  const CliResult result = opsmith({"run", example, "--mode", "port,optimize,backward", "--backend", "replay", "-B",
                                    "from=" + example + "/recording", "--json"});
  ASSERT_EQ(result.exit, 0) << result;
  const Json phases = result.json()["phases"];
  EXPECT_EQ(phases[0]["attempts"][0]["score"]["gates"]["precision"], "fail");
  for (const char* phase : {"1-port", "2-optimize", "3-backward"}) {
    const Verification verification =
        read_verification(path("opsmith-runs/rmsnorm-cpu/phases") / phase / "verification.json");
    EXPECT_TRUE(verification.correct() && verification.final) << phase;
    EXPECT_FALSE(verification.mfu_ceiling.per_case.empty()) << phase;
  }
}

}  // namespace
}  // namespace opsmith::test
