#include "batch/batch_fixture.h"
#include "util/data/schema.h"

namespace opsmith::test {
namespace {

/// One operator has passed a first night, in a mode whose gate the test can change.
class Reverify : public BatchTest {
 protected:
  void SetUp() override {
    BatchTest::SetUp();
    write("gated/plugin.yaml", "{kind: mode, name: gated, workflow: port.yaml, gates: [{name: rule, run: gate.sh}]}");
    batch_file({job("a", writes(scale_kernel()), "mode: gated")}, "tolerance: {speed: 1000}");
    const CliResult first = night_with_gate("exit 0");
    ASSERT_EQ(first.exit, 0) << first;
  }

  CliResult night_with_gate(const std::string& script) const {
    write("gated/gate.sh", "#!/bin/sh\n" + script + "\n");
    return run_batch({}, plugins());
  }

  Environment plugins() const { return {{"OPSMITH_PLUGIN_PATH", path("gated")}}; }
  Json status() const { return opsmith({"status", run_, "--json"}).json(); }
  CliResult export_it() const { return opsmith({"export", run_, "--out", "package", "--force"}); }

  void expect_refused_everywhere() const {
    EXPECT_EQ(status()["status"], "FAIL");
    EXPECT_THAT(status()["phases"][0]["why"].get<std::string>(), HasSubstr("now gets RULE_FAILED"));
    EXPECT_FALSE(status()["phases"][0].contains("kernel"));
    const CliResult refused = export_it();
    EXPECT_EQ(refused.exit, 2) << refused;
    EXPECT_THAT(refused.err, HasSubstr("now gets RULE_FAILED"));
    EXPECT_EQ(opsmith({"finalize", run_, "--archive", "repo"}, plugins()).exit, 1);
    EXPECT_FALSE(fs::exists(path("repo/scale")));
    EXPECT_EQ(read_json(path(phase_ + "verification.json"))["status"], "FAIL");
    EXPECT_EQ(opsmith({"report", run_, "--out", "report.html"}).exit, 0);
    EXPECT_THAT(text("report.html"), HasSubstr("now gets RULE_FAILED"));
  }

  void expect_restored_by_a_passing_night() const {
    EXPECT_EQ(night_with_gate("exit 0 # mended").exit, 0);
    EXPECT_EQ(status()["status"], "PASS");
    EXPECT_EQ(export_it().exit, 0);
    const Json shipped = read_json(path("package/forward-verification.json"));
    EXPECT_EQ(shipped["status"], "PASS");
    EXPECT_EQ(shipped["performance"]["us"], status()["phases"][0]["reverified"]["us"]);
    EXPECT_EQ(row("a").us, shipped["performance"]["us"].get<double>());
    EXPECT_EQ(opsmith({"finalize", run_}, plugins()).exit, 0);
    EXPECT_EQ(calls().size(), 1U);
  }

  const std::string run_ = "out/jobs/a/run-1";
  const std::string phase_ = run_ + "/phases/1-gated/";
};

TEST_F(Reverify, AFailureTakesTheDeliveryBackUntilALaterOnePasses) {
  EXPECT_EQ(night_with_gate("echo no; exit 1").exit, 1);
  EXPECT_EQ(row("a").status, Standing::fail);
  write("gated/gate.sh", "#!/bin/sh\n");  // finalize measures nothing, so even a gate that agrees restores nothing
  expect_refused_everywhere();
  expect_restored_by_a_passing_night();

  std::vector<int> formats;
  for (const std::string& line : split(trim(text(run_ + "/state_transitions.jsonl")), '\n')) {
    Json event = parse_json(line, "the journal");
    EXPECT_EQ(conform_to_schema(event, "journal").value_or(SchemaFault{}).cause, "") << line;
    if (event["event"] == "reverified") formats.push_back(event["format"]);
  }
  EXPECT_THAT(formats, ::testing::ElementsAre(2, 2));
}

TEST_F(Reverify, TheFirstReleasesFileBesideTheJournalCountsToo) {
  Json verdict = read_json(path(phase_ + "verification.json"));
  verdict["status"] = "FAIL";
  verdict["gates"]["rule"] = Verdict::fail("RULE_FAILED", "no");
  Json of_another_kernel = verdict;
  of_another_kernel["provenance"]["source_sha256"] = "an earlier best";
  write(phase_ + "reverified/evidence.json", text(phase_ + "evidence.json"));
  write(phase_ + "reverified/verification.json", dump_json(of_another_kernel));
  EXPECT_EQ(status()["status"], "PASS");

  write(phase_ + "reverified/verification.json", dump_json(verdict));
  EXPECT_EQ(run_batch({}, plugins()).exit, 1);
  expect_refused_everywhere();
  expect_restored_by_a_passing_night();
}

TEST_F(Reverify, AGateThatThrowsTakesNothingBackAndIsTriedAgain) {
  EXPECT_EQ(night_with_gate("exit 7").exit, 3);
  EXPECT_THAT(row("a").reason, HasSubstr("GATE_THREW"));
  EXPECT_EQ(status()["status"], "PASS");
  EXPECT_EQ(run_batch({}, plugins()).exit, 3);
  expect_restored_by_a_passing_night();
}

}  // namespace
}  // namespace opsmith::test
