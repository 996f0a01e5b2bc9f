#include "mfu/json_text.h"
#include "support/testing.h"
#include "util/data/json.h"

namespace opsmith::test {
namespace {

class MfuInject : public FolderTest {
 protected:
  CliResult run(const std::string& command, const std::string& text, const std::string& options) const {
    return opsmith(split("mfu " + command + " " + write("v.json", text).string() + " --json " + options, ' '));
  }
  Json injected(const std::string& text, const std::string& options = "--hw 910C_die --op mm_grad") const {
    const CliResult result = run("inject", text, options);
    EXPECT_EQ(result.exit, 0) << result;
    EXPECT_EQ(mfu::parse_foreign_json(read_file(path("v.json")), "v.json")["mfu_ceiling"], result.json());
    return result.json();
  }
  static std::string original(const std::string& cases, const std::string& times) {
    return R"({"precision": {"cases": [)" + cases + R"(]}, "performance": {"ours_us": {)" + times + "}}}";
  }
};

TEST_F(MfuInject, TakesTheOriginalsFileAndChangesNothingElse) {
  const std::string before = R"({
    "zeta": 1.50, "error": NaN, "note": "} \"mfu_ceiling\": NaN",
    "precision": {"mfu_ceiling": 1, "cases": [{"MKN": [512, 256, 512], "dtype": "float16"}]},
    "performance": {"ours_us_two_runs": {"[512, 256, 512]": [76.2, 77.0]}})";
  const Json report = injected(before + "\n}\n", "--hw 910C_die --op mm_grad --cores 1");
  EXPECT_EQ(report["per_case"]["[512, 256, 512]"]["measured_us"], 76.6);
  EXPECT_NEAR(report["per_case"]["[512, 256, 512]"]["current_mfu"], 0.0096, 0.00005);
  const std::string once = read_file(path("v.json"));
  EXPECT_TRUE(once.starts_with(before + ",\n  \"mfu_ceiling\": {"));
  injected(once, "--hw 910C_die --op mm_grad --cores 1");
  EXPECT_EQ(read_file(path("v.json")), once);
}

TEST_F(MfuInject, AMemberIsReplacedWhereItStands) {
  EXPECT_EQ(mfu::with_member(R"({"k" : "a,}" , "b": [1]})", "k", 2), R"({"k" : 2 , "b": [1]})");
  EXPECT_EQ(mfu::with_member(R"({"b": "k", "k": {"k": [1, 2]} })", "k", 2), R"({"b": "k", "k": 2 })");
  EXPECT_EQ(mfu::with_member("{ }", "k", 2), "{\n  \"k\": 2 }");
}

TEST_F(MfuInject, NeverAssumesOrMergesDtypes) {
  const std::string text = original(R"({"MKN": [8, 8, 8], "dtype": "float16"}, {"MKN": [8, 8, 8], "dtype": "float32"})",
                                    R"("[8, 8, 8]": 1, "[9, 9, 9]": 1)");
  const Json report = injected(text);
  EXPECT_TRUE(report["per_case"].empty());
  EXPECT_THAT(report["skipped"][0]["reason"], HasSubstr("fp16 and fp32"));
  EXPECT_THAT(report["skipped"][1]["reason"], HasSubstr("no dtype"));
  EXPECT_EQ(injected(text, "--hw 910C_die --op mm_grad --dtype fp32")["per_case"].size(), 2);
}

TEST_F(MfuInject, OneBadCaseIsSkippedAndThenNotAllAreDone) {
  const std::string options = "--hw 910C_die --op matmul --dtype bf16";
  const std::string done = R"("[1, 4096, 4096]": 21)";
  EXPECT_EQ(injected(original("", done), options)["all_cases_done"], true);
  for (const char* bad : {R"("[1, 1, 1]": 0)", R"("[1, 1, 1]": [1, -1])", R"("[1, 1, 1]": [])", R"("[1, 1, 1]": NaN)",
                          R"("[1, 1, 1]": "n/a")", R"("[0, 1, 1]": 1)", R"("[1, 1]": 1)", R"("big": 1)"}) {
    const Json report = injected(original("", done + ", " + bad), options);
    EXPECT_EQ(report["skipped"].size(), 1) << bad;
    EXPECT_EQ(report["all_cases_done"], false) << bad;
  }
}

TEST_F(MfuInject, QuotedNumbersGiveTheSameCeiling) {
  const std::string text = R"({"format": '1', "performance": {"cases": [
      {"dims": {"M": '8', "K": 8, "N": 8}, "dtype": "fp16", "us": '1e1', "flops": '900'}]}})";
  EXPECT_EQ(injected(replace_all(text, "'", "\"")), injected(replace_all(text, "'", "")));
}

TEST_F(MfuInject, ACasesOwnFlopsComeFirst) {
  const Json report = injected(original(R"({"MKN": [8, 8, 8], "dtype": "float16", "flops": 77})", R"("[8, 8, 8]": 1)"));
  EXPECT_EQ(report["per_case"]["[8, 8, 8]"]["flops"], 77);
}

TEST_F(MfuInject, TakesOurFilesForAnyClassAndKeepsDtypesApart) {
  const Json cases = injected(R"({"format": 1, "mode": "backward", "performance": {"cases": [
      {"dims": {"rows": 10, "cols": 10}, "dtype": "fp32", "us": 5},
      {"dims": {"rows": 10, "cols": 10}, "dtype": "fp16", "us": 5, "flops": 900}]}})",
                              "--hw 950PR --op softmax --backward")["per_case"];
  EXPECT_EQ(cases["rows=10 cols=10 fp32"]["flops"], 1000);
  EXPECT_EQ(cases["rows=10 cols=10 fp16"]["flops"], 900);
  EXPECT_EQ(cases["rows=10 cols=10 fp16"]["peak_TFLOPS"], 54);
}

TEST_F(MfuInject, LeavesAFileThatItCannotUseAlone) {
  const std::string good = original("", R"("[1, 1, 1]": 1)");
  const std::vector<std::pair<std::string, std::string>> uses{
      {"", "--hw 910C --op matmul"},
      {"[]", "--hw 910C --op matmul"},
      {good.substr(0, 40), "--hw 910C --op matmul"},
      {R"({"performance": 3})", "--hw 910C --op matmul"},
      {R"({"format": 2, )" + good.substr(1), "--hw 910C --op matmul"},
      {good, "--hw nothing --op matmul"},
      {good, "--hw 910C --op nothing"},
      {good, "--hw 910C --op matmul --dtype nothing"},
      {good, "--hw 910C --op matmul --overhead-us -1"}};
  for (const auto& [text, options] : uses) {
    EXPECT_EQ(run("inject", text, options).exit, 2) << text << options;
    EXPECT_EQ(read_file(path("v.json")), text);
  }
}

TEST_F(MfuInject, WritesThroughALinkAndKeepsPermissions) {
  const fs::path real = write("real.json", original("", R"("[1, 1, 1]": 1)"));
  const auto owner_only = fs::perms::owner_read | fs::perms::owner_write;
  fs::permissions(real, owner_only);
  fs::create_symlink(real, path("link.json"));
  ASSERT_EQ(opsmith({"mfu", "inject", path("link.json"), "--hw", "H100", "--op", "matmul", "--dtype", "fp16"}).exit, 0);
  EXPECT_TRUE(read_json(real).contains("mfu_ceiling"));
  EXPECT_EQ(fs::status(real).permissions(), owner_only);
}

TEST_F(MfuInject, CompareGivesTheEtaOfOneTimeAsLinesThatAProfileTakes) {
  const std::string words = " --op matmul --dims M=4096,K=4096,N=4096 --dtype bf16 --us 428.2";
  const std::string out = opsmith(split("mfu compare --hw 910C_die" + words, ' ')).out;
  const fs::path mine = write("mine.yaml", "extends: 910C_die\n" + out.substr(out.find("eta:\n")));
  const Json result = opsmith(split("mfu ceiling --json --hw " + mine.string() + words, ' ')).json();
  EXPECT_EQ(result["eta"], 0.882);
  EXPECT_EQ(result["eta_stale"], false);
}

TEST_F(MfuInject, CompareFitsEtaAndOverheadAndIgnoresMemoryBoundCases) {
  // On 950DT the products need 4 and 32 us.
  const std::string text = original("", R"("[1000, 1000, 1000]": 18, "[2000, 2000, 2000]": 74, "[1, 4096, 4096]": 9)");
  const Json result = run("compare", text, "--hw 950DT --op matmul --dtype fp16").json();
  EXPECT_NEAR(result["implied_eta"], 0.5, 1e-9);
  EXPECT_NEAR(result["implied_overhead_us"], 10, 1e-9);
  EXPECT_FALSE(result["cases"][0].contains("implied_eta"));
  EXPECT_EQ(read_file(path("v.json")), text);
}

}  // namespace
}  // namespace opsmith::test
