// What each release has stored, as tools/freeze-release made it. These files never change: if a test here fails,
// users could not open their own.

#include "engine/run_fixture.h"

namespace opsmith::test {
namespace {

Strings past_releases() {
  Strings versions;
  for (const auto& entry : fs::directory_iterator(source_path("tests/releases")))
    if (entry.is_directory()) versions.push_back(entry.path().filename());
  return versions;
}

class Release : public RunTest, public ::testing::WithParamInterface<std::string> {
 protected:
  void SetUp() override {
    fs::copy(source_path("tests/releases/" + GetParam()), path(), fs::copy_options::recursive);
    fs::rename(path("workspace"), path("ws"));
    agent({{"*", "true"}});  // the edits that the stopped turn left are right
  }

  Json json_of(Strings arguments, int exit = 0) const {
    arguments.emplace_back("--json");
    const CliResult result = opsmith(arguments);
    EXPECT_EQ(result.exit, exit) << result;
    return result.json();
  }

  /// The bundled plugins change with nearly every release.
  const Strings resume{"resume", "ws", "--accept-changes", "--backend", "command", "-B", "run=./agent.sh"};
};

TEST_P(Release, ItsWorkspaceIsShownFinalizedAndResumed) {
  const Json before = json_of({"status", "ws"});
  EXPECT_EQ(before["status"], "INTERRUPTED");
  EXPECT_EQ(before["phases"][0]["attempts"][0]["score"]["status"], "FAIL");
  EXPECT_EQ(before["phases"][0]["best"], 2);
  EXPECT_EQ(before["phases"][0]["attempts"][1]["score"]["against"], "reference");
  EXPECT_EQ(before["spent"]["dollars"], 0.75);
  const Json report = json_of({"report", "ws", "--out", "report.html"});
  EXPECT_EQ(report["operators"], 1);
  EXPECT_EQ(report["problems"], Json::array());

  EXPECT_EQ(json_of({"finalize", "ws", "--archive", "repo"}, 1)["phases"][0]["status"], "PASS");
  EXPECT_EQ(text("repo/scale/cpu/forward/kernel/kernel.cpp"), text("ws/phases/1-port/attempts/002/kernel/kernel.cpp"));

  const Json after = json_of(resume);
  EXPECT_EQ(after["status"], "PASS");
  EXPECT_EQ(after["spent"]["spawns"], 3);
  EXPECT_THAT(text("repo/scale/cpu/gradient/kernel/kernel.cpp"), HasSubstr("grad_x"));
  json_of({"export", "ws", "--out", "package"});
}

TEST_P(Release, ItsRecordingIsReplayed) {
  const Json replayed =
      json_of({"run", "ws/frozen/op", "--mode", "port", "--threads", "1", "--backend", "replay", "-B", "from=ws"});
  EXPECT_EQ(replayed["phases"][0]["best"], 2);
}

TEST_P(Release, ItsSnapshotIsComparedWithTodays) {
  json_of({"conformance", "diff", "snapshot.json", "snapshot.json"});
  fs::rename(path("ws"), path("workspace"));  // its name is a part of each key
  json_of({"conformance", "capture", "workspace", "--out", "today.json"});
  const Json stored = read_json(path("snapshot.json"));
  EXPECT_FALSE(stored["statuses"].empty());
  EXPECT_EQ(read_json(path("today.json"))["statuses"], stored["statuses"]);
  // Gates and routes may have changed since, and then the two differ.
  EXPECT_THAT(opsmith({"conformance", "diff", "snapshot.json", "today.json"}).exit, ::testing::AnyOf(0, 1));
}

TEST_P(Release, EachOfItsFilesIsRefusedInANewerFormat) {
  const std::string accepted = "ws/phases/1-port/attempts/002/";
  const std::string stopped = "ws/phases/2-backward/attempts/001/";
  const Strings replay{"run", "ws/frozen/op", "--mode", "port", "--backend", "replay", "-B", "from=ws"};
  const std::vector<std::pair<std::string, Strings>> readers{
      {"ws/workspace.json", {"status", "ws"}},
      {"ws/state_transitions.jsonl", {"status", "ws"}},
      {"ws/frozen/2-backward/workflow.yaml", resume},
      {accepted + "evidence.json", {"finalize", "ws"}},
      {"ws/phases/1-port/verification.json", {"export", "ws", "--out", "package"}},
      {"ws/recording/recording.yaml", replay},
      {"ws/recording/1-port/001/turn.json", replay},
      {"snapshot.json", {"conformance", "diff", "snapshot.json", "snapshot.json"}}};
  const auto expect_refusal = [&](const std::string& file, const Strings& command) {
    const CliResult result = opsmith(command);
    EXPECT_EQ(result.exit, 2) << file << "\n" << result;
    EXPECT_THAT(result.err, ::testing::AllOf(HasSubstr(fs::path(file).filename()), HasSubstr("upgrade opsmith")));
  };
  for (const auto& [file, command] : readers) {
    const std::string original = text(file);
    std::string newer = original;
    write(file, newer.insert(newer.find_first_of("0123456789", newer.find("format")), "9"));
    expect_refusal(file, command);
    write(file, original);
  }
  for (const char* name : {"result.json", "usage.json"}) {
    write(stopped + name, R"({"format": 99})");
    expect_refusal(name, resume);
    fs::remove(path(stopped + name));
  }
}

INSTANTIATE_TEST_SUITE_P(Past, Release, ::testing::ValuesIn(past_releases()));

}  // namespace
}  // namespace opsmith::test
