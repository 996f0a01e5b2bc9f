#include <set>

#include "support/testing.h"
#include "util/data/json.h"
#include "util/data/schema.h"

namespace opsmith::test {
namespace {

constexpr const char* regenerate_hint = "If this is meant, run tools/freeze-workspaces and commit golden.json.";

class ConformanceCapture : public FolderTest {
 protected:
  static fs::path frozen(const std::string& name = "") { return source_path("tests/conformance/workspaces/" + name); }
  static fs::path golden() { return source_path("tests/conformance/golden.json"); }

  void copy_fixture(const std::string& name, const std::string& to) const {
    fs::create_directories(path(to));
    fs::copy(frozen(name), path(to), fs::copy_options::recursive);
  }

  Json capture(const std::string& folder, const Environment& environment = {}) const {
    const CliResult result = opsmith({"conformance", "capture", folder, "--out", "out.json"}, environment);
    EXPECT_EQ(result.exit, 0) << result;
    return read_json(path("out.json"));
  }

  void replace_in(const std::string& file, const std::string& from, const std::string& to) const {
    const std::string text = read_file(path(file));
    ASSERT_THAT(text, HasSubstr(from));
    write(file, replace_all(text, from, to));
  }

  /// A copy of the fixture `gradient`, as if made by a mode from outside the tree with two script gates.
  Environment use_own_mode(const std::string& first_gate) const {
    copy_fixture("gradient", "ws");
    fs::rename(path("ws/phases/1-backward"), path("ws/phases/1-own"));
    replace_in("ws/workspace.json", "\"backward\"", "\"own\"");
    write("own/plugin.yaml",
          "{kind: mode, name: own, workflow: port.yaml, gates: [{name: a, run: a.sh}, {name: b, run: b.sh}]}");
    write("own/a.sh", "#!/bin/sh\n" + first_gate);
    write("own/b.sh", "#!/bin/sh\ngrep -q grad_y kernel/kernel.cpp");
    return {{"OPSMITH_PLUGIN_PATH", path("own")}};
  }
};

TEST_F(ConformanceCapture, ThisBuildAgreesWithTheGoldenSnapshot) {
  const CliResult result = opsmith({"conformance", "diff", golden(), frozen()});
  EXPECT_EQ(result.exit, 0) << result << regenerate_hint;
}

TEST_F(ConformanceCapture, EveryGateBothPassesAndFailsInTheFixtures) {
  const Json snapshot = capture(frozen());
  std::set<std::string> passing;
  std::set<std::string> failing;
  for (const auto& [key, verdict] : snapshot["verdicts"].items()) {
    if (verdict.is_null()) {
      passing.insert(fs::path(key).filename());
    } else if (!verdict.get<std::string>().starts_with("__")) {
      failing.insert(fs::path(key).filename());
    }
  }
  ASSERT_FALSE(snapshot["gates"].empty());
  for (const auto& [key, effect] : snapshot["gates"].items()) {
    const std::string gate = fs::path(key).filename();
    EXPECT_TRUE(passing.contains(gate) && failing.contains(gate))
        << key << " needs a recipe in tools/freeze-workspaces";
  }
}

TEST_F(ConformanceCapture, TheGoldenSnapshotFitsItsSchemaAndHasEverySection) {
  Json snapshot = read_json(golden());
  EXPECT_EQ(conform_to_schema(snapshot, "snapshot").value_or(SchemaFault{}).cause, "");
  for (const auto& [name, section] : snapshot.items()) EXPECT_FALSE(section.empty()) << name;
  EXPECT_EQ(snapshot["routes"]["port/write/precision_fails"], "measure > probe");
  EXPECT_EQ(snapshot["sandbox"]["own kernel"], "write");
  EXPECT_EQ(snapshot["sandbox"]["cached truth"], "none");
}

TEST_F(ConformanceCapture, TheBytesDependOnNoPlaceOrderToolOrStoredVerdict) {
  copy_fixture("gradient", "else where/gradient");
  write("else where/gradient/phases/1-backward/attempts/001/verification.json", R"({"status": "PASS"})");
  EXPECT_EQ(opsmith({"conformance", "capture", frozen("speed"), frozen("gradient"), "--out", "a.json"}).exit, 0);
  EXPECT_EQ(opsmith({"conformance", "capture", "else where/gradient/", frozen("speed"), "--out", "b.json"},
                    {{"PATH", "/absent"}, {"OPSMITH_CACHE", path("cache")}, {"TZ", "UTC-8"}})
                .exit,
            0);
  EXPECT_EQ(read_file(path("a.json")), read_file(path("b.json")));
  EXPECT_FALSE(fs::exists(path("cache")));
}

TEST_F(ConformanceCapture, AGateThatThrowsIsRecordedAndTheRestRun) {
  const Json verdicts = capture("ws", use_own_mode("exit 7"))["verdicts"];
  EXPECT_EQ(verdicts["ws/1-own/001/a"], "__EXC__: GATE_THREW");
  EXPECT_EQ(verdicts["ws/1-own/001/b"], "B_FAILED");
  EXPECT_TRUE(verdicts.at("ws/1-own/002/b").is_null());
  EXPECT_THAT(opsmith({"conformance", "capture", "ws", "--out", "x"}).err, HasSubstr("needs the mode 'own'"));
}

TEST_F(ConformanceCapture, TheReviewersRecipeCatchesAGateThatWasWeakenedWithItsGoldenFile) {
  const Environment environment = use_own_mode("exit 1");
  capture("ws", environment);
  const RunResult commit = run_command(
      {{"sh", "-c",
        "git init -q && git add . && git -c user.name=test -c user.email=test@example.invalid commit -qm base"},
       {{"PATH", "/usr/bin:/bin"}},
       path()});
  ASSERT_TRUE(commit.ok()) << commit.err;
  const Strings recipe{"conformance", "diff", "HEAD:out.json", "HEAD:ws", "--fail-on", "weakened"};
  EXPECT_EQ(opsmith(recipe, environment).exit, 0);

  write("own/a.sh", "#!/bin/sh\nexit 0");
  capture("ws", environment);
  EXPECT_EQ(opsmith({"conformance", "diff", "out.json", "ws"}, environment).exit, 0);
  const CliResult review = opsmith(recipe, environment);
  EXPECT_EQ(review.exit, 1);
  EXPECT_THAT(review.out, HasSubstr("statuses:ws/1-own/002: FAIL -> PASS"));
  EXPECT_THAT(review.out, HasSubstr("ws/1-own/002/a: A_FAILED -> pass"));
}

TEST_F(ConformanceCapture, AWorkflowThatRoutesElsewhereIsSeen) {
  const Environment environment = use_own_mode("exit 0");
  capture("ws", environment);
  write("own/port.yaml", read_file(source_path("workflows/port.yaml")));
  replace_in("own/port.yaml", "gate.precision == 'fail'", "gate.build == 'fail'");
  const CliResult result = opsmith({"conformance", "diff", "out.json", "ws"}, environment);
  EXPECT_THAT(result.out, HasSubstr("routes:own/write/precision_fails: measure > probe -> measure > write"));
}

TEST_F(ConformanceCapture, TwoWorkspacesAreComparedWhateverTheirNames) {
  copy_fixture("gradient", "copy");
  EXPECT_EQ(opsmith({"conformance", "diff", frozen("gradient"), "copy"}).exit, 0);
  replace_in("copy/phases/1-backward/attempts/002/kernel/kernel.cpp", "2 *", "3 *");
  const Json lists = opsmith({"conformance", "diff", frozen("gradient"), "copy", "--json"}).json();
  EXPECT_EQ(lists["weakened"][0]["key"], "fixtures:gradient");
  EXPECT_EQ(lists["strengthened"].back()["after"], "SOURCE_MISMATCH");
}

TEST_F(ConformanceCapture, DamagedEvidenceNeverPassesAndHidesNoOtherAttempt) {
  copy_fixture("gradient", "ws");
  write("ws/phases/1-backward/attempts/002/evidence.json", "{");
  const Json snapshot = capture("ws");
  EXPECT_EQ(snapshot["verdicts"]["ws/1-backward/002/build"], "__EXC__: UNREADABLE");
  EXPECT_EQ(snapshot["verdicts"]["ws/1-backward/001/precision"], "PRECISION_MEAN");
  fs::remove(path("ws/phases/1-backward/attempts/002/evidence.json"));
  EXPECT_EQ(capture("ws")["statuses"]["ws/1-backward/002"], "FAIL");
}

TEST_F(ConformanceCapture, RefusesWhatItCannotReplayAndKeepsTheOldSnapshot) {
  copy_fixture("gradient", "a/gradient");
  copy_fixture("gradient", "unmeasured");
  write("unmeasured/state_transitions.jsonl", "");
  write("empty/note", "");
  write("out.json", "old");
  const std::map<std::string, std::string> messages{{"absent", "is not a folder"},
                                                    {"empty", "is not a workspace"},
                                                    {"unmeasured", "no measured attempt"},
                                                    {"a", "keys would collide"}};
  for (const auto& [folder, message] : messages) {
    const CliResult result = opsmith({"conformance", "capture", frozen("gradient"), folder, "--out", "out.json"});
    EXPECT_EQ(result.exit, 2);
    EXPECT_THAT(result.err, HasSubstr(message));
  }
  EXPECT_EQ(read_file(path("out.json")), "old");
}

}  // namespace
}  // namespace opsmith::test
