#include "engine/deliver/archive_place.h"
#include "engine/run_fixture.h"

namespace opsmith::test {
namespace {

class Archive : public RunTest {
 protected:
  /// Archives a kernel that ends with `remark`, and returns its folder.
  std::string archive(const std::string& hw, const std::string& remark) const {
    fs::remove_all(path("ws"));
    agent({{"*", writes(scale_kernel() + "// " + remark)}});
    const CliResult result = run("port", {"--hw", hw, "--archive", "repo", "--json"});
    EXPECT_EQ(result.exit, 0) << result;
    return result.json()["phases"][0]["archive_folder"];
  }

  std::string kernel_in(const std::string& folder) const { return text("repo/" + folder + "/kernel/kernel.cpp"); }

  /// Runs the command in a folder's README.
  Json judge_again(const std::string& folder) const {
    const std::string readme = text("repo/" + folder + "/README.md");
    const std::string command(trim(readme.substr(readme.rfind("verify op"))));
    Command again = opsmith_command(split(command + " --evidence ../evidence.json", ' '));
    again.directory = path("repo/" + folder);
    const RunResult judged = run_command(again);
    EXPECT_TRUE(judged.ok()) << judged.out << judged.err;
    return read_json(path("repo/" + folder + "/../evidence.json"));
  }
};

TEST_F(Archive, EachHardwareKeepsItsOwnKernel) {
  EXPECT_EQ(archive("H100", "for H100"), "scale/cpu/forward");
  EXPECT_EQ(archive("H200", "for H200"), "scale/cpu@H200/forward");
  EXPECT_THAT(kernel_in("scale/cpu/forward"), HasSubstr("for H100"));
  EXPECT_EQ(archive("h100", "a later one"), "scale/cpu/forward");
  EXPECT_THAT(kernel_in("scale/cpu/forward"), HasSubstr("a later one"));
  EXPECT_THAT(kernel_in("scale/cpu@H200/forward"), HasSubstr("for H200"));

  const Json evidence = judge_again("scale/cpu@H200/forward");
  EXPECT_EQ(evidence["hardware"]["name"], "H200");
  EXPECT_EQ(evidence["threads"], 1);
}

TEST_F(Archive, AProfileFromAFileTravelsWithTheKernel) {
  write("mine.yaml", "{extends: H100, name: my card}");
  const std::string folder = archive("mine.yaml", "mine");
  fs::remove(path("mine.yaml"));
  EXPECT_EQ(judge_again(folder)["hardware"]["name"], "my card");
}

TEST_F(Archive, WhatTheFirstReleaseArchivedIsNotReplacedByOtherHardware) {
  fs::create_directories(path("repo/scale/cpu/forward"));
  for (const char* name : {"kernel", "evidence.json", "verification.json"}) {
    fs::copy(source_path("tests/releases/0.1/workspace/phases/1-port") / name, path("repo/scale/cpu/forward") / name,
             fs::copy_options::recursive);
  }
  for (const Strings& command : {Strings{"init", "-q"}, {"add", "."}, {"commit", "-qm", "old"}}) git("repo", command);
  const std::string old = kernel_in("scale/cpu/forward");
  EXPECT_EQ(archive("H100", "new"), "scale/cpu@H100/forward");
  EXPECT_EQ(kernel_in("scale/cpu/forward"), old);
}

Evidence calibrated_on(const std::string& soc) {
  Evidence evidence;
  evidence.hardware = mfu::Profile{.name = "host", .soc = soc};
  return evidence;
}

TEST(ArchivePlace, TellsCalibratedMachinesApartAndKeepsDirectionsTogether) {
  FileTree branch;
  const auto place = [&](Direction direction, const std::string& soc) {
    const std::string folder = archive_place(
        {.op = "op", .target = "cpu"}, direction, calibrated_on(soc),
        [&](const std::string& path) { return branch.contains(path) ? std::optional(branch.at(path)) : std::nullopt; });
    branch[folder + "/evidence.json"] = dump_json(calibrated_on(soc));
    return folder;
  };
  EXPECT_EQ(place(Direction::forward, "AMD EPYC"), "op/cpu/forward");
  EXPECT_EQ(place(Direction::gradient, "Xeon(R) 6"), "op/cpu@Xeon-R-6/gradient");
  EXPECT_EQ(place(Direction::gradient, "AMD EPYC"), "op/cpu/gradient");
  EXPECT_EQ(place(Direction::gradient, "Xeon/R/6"), "op/cpu@Xeon-R-6-2/gradient");
  branch["op/cpu/forward/evidence.json"] = "damaged";
  EXPECT_EQ(place(Direction::forward, "AMD EPYC"), "op/cpu@AMD-EPYC/forward");
  branch.erase("op/cpu/forward/evidence.json");
  EXPECT_EQ(place(Direction::forward, "AMD EPYC"), "op/cpu@AMD-EPYC/forward");
}

}  // namespace
}  // namespace opsmith::test
