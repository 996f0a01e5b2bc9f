#include "mfu/profile.h"

#include "support/testing.h"
#include "util/data/json.h"

namespace opsmith::test {
namespace {

using MfuProfile = FolderTest;

TEST_F(MfuProfile, EveryBundledFigureHasASource) {
  const Strings no_figures{"format", "name", "description", "soc", "eta", "sources", "headroom", "disturbed", "memory"};
  for (const char* name : {"910C", "910C_superpod", "910C_die", "950PR", "950DT", "H100", "H200"}) {
    const mfu::Profile hardware = mfu::load_profile(source_path("profiles") / (name + std::string(".yaml")));
    const Json figures = hardware;
    for (const auto& [key, value] : figures.items())
      EXPECT_TRUE(matches_any(no_figures, key) || value.empty() || hardware.sources.contains(key))
          << name << " " << key;
    for (const std::string& level : keys_of(hardware.memory))
      EXPECT_TRUE(hardware.sources.contains("memory." + level)) << name << " " << level;
  }
}

TEST_F(MfuProfile, APublishedPeakOverridesTheDerivedOne) {
  const mfu::Profile hardware = mfu::load_profile("950dt");
  EXPECT_EQ(hardware.peak(mfu::Engine::matrix, "bf16"), 500e12);
  EXPECT_DOUBLE_EQ(hardware.peak(mfu::Engine::matrix, "tf32"), 4096 * 36 * 1.65e9);
}

TEST_F(MfuProfile, ItsJsonIsAProfileFile) {
  const Json written = mfu::load_profile("950PR");
  write_json(path("copy.json"), written);
  EXPECT_EQ(Json(mfu::load_profile(path("copy.json"))), written);
}

TEST_F(MfuProfile, AUserAddsOneThatExtendsAnother) {
  write("mine/capped.yaml", "extends: H200\nmemory:\n  HBM: {gb_s: 4000}\n");
  const CliResult result = opsmith({"mfu", "profiles", "capped", "--json"}, {{"OPSMITH_PROFILE_PATH", path("mine")}});
  ASSERT_EQ(result.exit, 0) << result;
  const auto hardware = result.json().get<mfu::Profile>();
  EXPECT_EQ(hardware.name, "capped");
  EXPECT_EQ(hardware.cores, 132);
  EXPECT_EQ(hardware.memory.at("HBM").gb_s, 4000);
  EXPECT_EQ(hardware.memory.at("HBM").kib, 141 << 20);
  EXPECT_FALSE(hardware.sources.contains("memory.HBM"));
  EXPECT_THAT(opsmith({"mfu", "profiles"}, {{"OPSMITH_PROFILE_PATH", path("mine")}}).out, HasSubstr("capped"));
}

TEST_F(MfuProfile, ADtypeMayBeSpelledAsInOpYaml) {
  const auto with = [&](const std::string& peaks) {
    return Json(mfu::load_profile(write("mine.yaml", "extends: H100\nvector_tflops: " + peaks)));
  };
  EXPECT_EQ(with("{FP32: 1, bfloat16: 2}"), with("{fp32: 1, bf16: 2}"));
  EXPECT_EQ(with("{float32: 1}")["vector_tflops"]["fp32"], 1);
}

TEST_F(MfuProfile, AFaultNamesItsLine) {
  const std::map<std::string, std::string> faults{
      {"extends: H100\ncorez: 1\n", "bad.yaml:2: unknown key 'corez'; did you mean 'cores'"},
      {"extends: H100\nlink_gb_s: 0\n", "bad.yaml:2"},
      {"extends: H100\nvector_tflops:\n  fp32: 1\n  FP32: 2\n", "bad.yaml:4: fp32 is given twice"},
      {"extends: H100\nvector_tflops:\n  fp17: 1\n", "bad.yaml:3: unknown dtype"},
      {"extends: H100\neta:\n  matmul: {value: 0.9}\n", "lacks the key 'date'"},
      {"extends: H100\neta:\n  conv: {value: 0.9, date: 1/2/2026, method: a, stale_after: b}\n", "year-month-day"},
      {"cores: 1\nextends: H101\n", "bad.yaml:2: unknown hardware profile"},
      {"extends: bad.yaml\n", "circle"},
      {"cores: 1\nmatrix_flops_per_cycle: {fp32: 2}\n", "bad.yaml:2: FLOPs a cycle give no peak"},
      {"cores: 1\nvector_tflops: {fp32: 2}\n", "needs 'memory'"}};
  for (const auto& fault : faults)
    EXPECT_THAT(input_error([&] { mfu::load_profile(write("bad.yaml", fault.first)); }), HasSubstr(fault.second));
}

}  // namespace
}  // namespace opsmith::test
