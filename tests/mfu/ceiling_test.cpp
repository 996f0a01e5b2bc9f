#include "mfu/ceiling.h"

#include <cmath>

#include "mfu/eta.h"
#include "support/testing.h"
#include "util/data/json.h"

namespace opsmith::test {
namespace {

using ::testing::Contains;
using ::testing::IsEmpty;
using ::testing::StartsWith;

class MfuCeiling : public FolderTest {
 protected:
  CliResult run(const std::string& words) const { return opsmith(split("mfu " + words, ' ')); }
  Json solve(const std::string& words) const {
    const CliResult result = run(words + " --json");
    EXPECT_EQ(result.exit, 0) << result;
    return result.json();
  }
  Json ceiling(const std::string& words) const { return solve("ceiling " + words); }

  const std::string gemv = " --op matmul --dims M=1,K=4096,N=4096 --dtype bf16";
  const std::string square = " --op matmul --dims M=4096,K=4096,N=4096 --dtype bf16";
  const std::string attention = "--hw 950PR --op flash_attention --dims B=1,H=8,S=2048,D=128 --dtype fp16 --causal";
  const std::string small_gradient = "--hw 910C_die --op mm_grad --dims M=512,K=256,N=512 --dtype fp16";
};

TEST_F(MfuCeiling, ASquareProductIsComputeBound) {
  const Json result = ceiling("--hw 910C" + square);
  EXPECT_EQ(result["mfu_max"], 1.0);
  EXPECT_EQ(result["bottleneck"], "compute");
  EXPECT_NEAR(result["peak_TFLOPS"], 727.4, 0.1);
  EXPECT_NEAR(result["ridge_ai"], 227.3, 0.1);
  EXPECT_FALSE(result.contains("done"));
}

TEST_F(MfuCeiling, OneRowIsMemoryBound) {
  const Json result = ceiling("--hw 910C" + gemv);
  EXPECT_NEAR(result["mfu_max"], 0.0044, 0.00005);
  EXPECT_EQ(result["bottleneck"], "memory");
}

TEST_F(MfuCeiling, AKernelThatSaturatesMemoryIsDone) {
  const Json result = ceiling("--hw 910C_die --us 21" + gemv);
  EXPECT_EQ(result["done"], true);
  EXPECT_NEAR(result["gap_to_achievable"], 1, 0.01);
  EXPECT_THAT(result["levers"], IsEmpty());
}

TEST_F(MfuCeiling, CausalAttention) {
  const Json result = ceiling(attention);
  EXPECT_EQ(result["arithmetic_intensity"], 512);
  EXPECT_EQ(result["bottleneck"], "compute");
  EXPECT_NEAR(result["floor_us"], 22.7, 0.05);
  const Json backward = ceiling(attention + " --backward");
  EXPECT_EQ(backward["flops"], 2.5 * result["flops"].get<double>());
  EXPECT_EQ(backward["bytes"], 2 * result["bytes"].get<double>());
}

TEST_F(MfuCeiling, ATimeBelowTheFloorIsNotDone) {
  const Json result = ceiling(attention + " --us 17");
  EXPECT_EQ(result["ceiling_exceeded"], true);
  EXPECT_EQ(result["done"], false);
  EXPECT_THAT(result["verdict"], HasSubstr("the measurement or the profile is wrong"));
}

TEST_F(MfuCeiling, OneCoreOfManyIsAdvisedAgainstAfterTheUnknownOverhead) {
  const Json result = ceiling(small_gradient + " --us 76.6 --cores 1");
  EXPECT_NEAR(result["current_mfu"], 0.0096, 0.00005);
  EXPECT_EQ(result["done"], false);
  EXPECT_EQ(result["overhead_bound"], true);
  EXPECT_THAT(result["levers"][0], HasSubstr("overhead is unknown"));
  EXPECT_THAT(result["levers"][1], HasSubstr("Use more cores: the launch used 1 of 24"));
  EXPECT_THAT(result["levers"][2], HasSubstr("arithmetic intensity"));
}

TEST_F(MfuCeiling, AKnownOverheadIsAllowedFor) {
  EXPECT_EQ(ceiling(small_gradient + " --us 67.2 --cores 24 --overhead-us 65")["done"], true);
}

TEST_F(MfuCeiling, TheBackwardOfMatmulIsMmGrad) {
  EXPECT_EQ(ceiling("--hw 910C_die --op matmul --backward --dims m=512,k=256,n=512 --dtype float16"),
            ceiling(small_gradient));
}

TEST_F(MfuCeiling, AVectorClassGetsItsOwnPeakAndNoAdvice) {
  const Json result = ceiling("--hw 950PR --op rmsnorm --dims rows=1000,cols=4000 --dtype fp32 --us 100 --cores 1");
  EXPECT_EQ(result["peak_TFLOPS"], 27);
  EXPECT_EQ(result["flops"], 16e6);
  EXPECT_EQ(result["bytes"], (8e6 + 4000) * 4);
  EXPECT_EQ(result["applicable_direction"], false);
  EXPECT_THAT(result["levers"], IsEmpty());
  EXPECT_THAT(result["verdict"], HasSubstr("a profile is needed"));
}

TEST_F(MfuCeiling, TheTiledBoundChargesEachLevelForTheOneBeforeIt) {
  const Json times = ceiling("--hw 910C --op matmul --dims M=65536,K=65536,N=65536 --dtype bf16 --tiled")["times_us"];
  const double flops = 2 * std::pow(65536.0, 3);
  EXPECT_NEAR(times["L2"], flops / std::sqrt(512 * 1024 / 2) * 2 / 5.28e6, 1);
  EXPECT_NEAR(times["HBM"], flops / std::sqrt(192 * 1024 * 1024 / 2) * 2 / 3.2e6, 1);
  EXPECT_EQ(ceiling("--hw 910C --tiled" + gemv)["floor_us"], ceiling("--hw 910C" + gemv)["floor_us"]);
}

TEST_F(MfuCeiling, AnAllReduceCanBeTheBottleneck) {
  const Json result = ceiling("--hw 910C --backward --devices 8 --us 200" + gemv);
  EXPECT_EQ(result["bottleneck"], "comm");
  EXPECT_NEAR(result["floor_us"], 2 * 7.0 / 8 * 4096 * 4096 * 2 / 392e3, 1e-6);
  EXPECT_THAT(result["levers"].get<Strings>(), Contains(StartsWith("Overlap or compress")));
}

TEST_F(MfuCeiling, EtaSaysWhereItComesFromAndWhenItIsStale) {
  const Json measured = ceiling("--hw 950PR --us 1000" + square);
  EXPECT_EQ(measured["eta"], 0.98);
  EXPECT_EQ(measured["eta_stale"], false);
  EXPECT_THAT(measured["eta_provenance"], HasSubstr("2026-06-26"));
  EXPECT_THAT(measured["levers"][0], HasSubstr("tiling, tails and pipelining"));
  EXPECT_EQ(ceiling("--hw H100" + square)["eta_calibrated"], false);

  const CliResult faster =
      run("ceiling --json --hw " + write("fast.yaml", "extends: 950PR\nclock_ghz: 1.8\n").string() + square);
  EXPECT_EQ(faster.json()["eta_stale"], true);
  EXPECT_THAT(faster.err, HasSubstr("the clock in GHz was 1.65 and is 1.8"));
  EXPECT_EQ(ceiling("--hw 950PR --toolchain CANN-10" + square)["eta_stale"], true);

  EXPECT_FALSE(mfu::is_old({.date = "2026-06-26"}, "2027-06-26T10:00:00Z"));
  EXPECT_TRUE(mfu::is_old({.date = "2026-06-26"}, "2027-06-27T10:00:00Z"));
}

TEST_F(MfuCeiling, BadInputIsExit2WithItsCause) {
  const std::string product = "--hw 910C --op matmul --dtype bf16 --dims ";
  const std::map<std::string, std::string> faults{
      {"--hw 910D" + gemv, "did you mean '910C'"},
      {"--hw 910C --op matmull --dims M=1 --dtype bf16", "did you mean 'matmul'"},
      {"--hw 910C --op matmul --dims M=1,K=1,N=1 --dtype fp17", "unknown dtype"},
      {"--hw 910C --op matmul --dims M=1,K=1,N=1", "--dtype"},
      {"--hw 910C --op softmax --dims rows=1,cols=1 --dtype int8", "no vector peak for int8"},
      {"--hw 910C_die --op softmax --dims rows=1,cols=1 --dtype fp16", "no vector peak"},
      {"--hw 910C --op conv --dtype fp16", "no formula"},
      {product + "M=0,K=1,N=1", "above zero"},
      {product + "M=-1,K=1,N=1", "above zero"},
      {product + "M=nan,K=1,N=1", "above zero"},
      {product + "M=1,K=1", "N is missing"},
      {product + "M=1,K=1,N=1,Q=1", "unknown size 'Q'"},
      {product + "M=1,m=2,K=1,N=1", "twice"},
      {product + "M=1,K=1,N=1 --us 0", "--us"},
      {product + "M=1,K=1,N=1 --us inf", "--us"},
      {product + "M=1,K=1,N=1 --causal", "only flash_attention"}};
  for (const auto& [words, cause] : faults) {
    const CliResult result = run("ceiling " + words);
    EXPECT_EQ(result.exit, 2) << words;
    EXPECT_THAT(result.err, HasSubstr(cause)) << words;
  }
}

TEST_F(MfuCeiling, ALayerSumsTheFloorsOfItsOperators) {
  const std::string layer = "layer --hw 910C --dims B=1,S=4096,H=32,D=128 --dtype bf16";
  const Json forward = solve(layer);
  const double n = 4096, products = 2 * n * n * n * 12, scores = 4 * n * n * n, vectors = (8 + 4) * n * n;
  const double vector_us = (2 * (2 * n * n + n) + 8 * n * n) * 2 / 3.2e6;
  const double floor_us = (products + scores) / 727.4496e6 + vector_us;
  EXPECT_NEAR(forward["floor_us"], floor_us, 1e-6);
  EXPECT_NEAR(forward["mfu_max"], (products + scores + vectors) / 727.4496e6 / floor_us, 1e-9);
  double shares = 0;
  for (const Json& part : forward["operators"]) shares += part["time_share"].get<double>();
  EXPECT_NEAR(shares, 1, 1e-9);
  EXPECT_EQ(solve(layer + " --training")["flops"], 3 * products + 3.5 * scores + 2 * vectors);
  EXPECT_THAT(run(layer).out, HasSubstr("down_projection"));
}

mfu::Profile cached_machine() {
  return {.name = "desk",
          .cores = 1,
          .vector_tflops = {{"fp32", 0.1}},
          .exp_g_s = 1,
          .memory = {{"cache", {.kib = 1024, .gb_s = 100}}, {"DRAM", {.kib = 1e6, .gb_s = 20, .read_gb_s = 10}}},
          .headroom = {.bandwidth = 2, .exp = 4}};
}

TEST(MfuRoofline, ACaseIsJudgedAgainstTheLevelThatHoldsItsData) {
  const auto at = [](double resident_mib) {
    return predict(cached_machine(), {"elementwise", "fp32", 0, 1e5, 0, resident_mib * 1024 * 1024});
  };
  EXPECT_EQ(at(0.25).limited_by, "cache");
  EXPECT_DOUBLE_EQ(at(0.25).achievable_us, 1);
  EXPECT_DOUBLE_EQ(at(1).achievable_us, 3);
  EXPECT_EQ(at(4).limited_by, "DRAM");
  EXPECT_DOUBLE_EQ(at(4).achievable_us, 5);
  // A quarter may sit in the cache, and a better loop may go twice as fast.
  EXPECT_DOUBLE_EQ(at(4).floor_us, 5 * 0.75 / 2);
}

TEST(MfuRoofline, ACacheThatBehavesAsASmallerOneMovesTheAchievableTimeButNotTheFloor) {
  const mfu::Work work{"elementwise", "fp32", 0, 1e5, 0, 512 * 1024};
  mfu::Profile shared = cached_machine();
  shared.memory.at("cache").usable_kib = 512;
  EXPECT_DOUBLE_EQ(predict(cached_machine(), work).achievable_us, 1);
  EXPECT_DOUBLE_EQ(predict(shared, work).achievable_us, 3);
  EXPECT_DOUBLE_EQ(predict(shared, work).floor_us, predict(cached_machine(), work).floor_us);
}

TEST(MfuRoofline, AKernelThatOnlyReadsMeetsTheReadBandwidth) {
  EXPECT_DOUBLE_EQ(predict(cached_machine(), {"reduce", "fp32", 0, 1e5, 0, 0, 0.0}).achievable_us, 10);
}

TEST(MfuRoofline, TranscendentalsAreOneMoreTerm) {
  const mfu::Ceiling ceiling = assess(cached_machine(), {"softmax", "fp32", 5e4, 8e4, 1e5}, 110);
  EXPECT_EQ(ceiling.limited_by, "exp");
  EXPECT_EQ(ceiling.bottleneck, "compute");
  EXPECT_DOUBLE_EQ(ceiling.floor_us, 25);
  EXPECT_TRUE(ceiling.done);
}

TEST(MfuRoofline, ACaseThatCannotBeScoredKeepsTheReportFromBeingDone) {
  const mfu::MeasuredWork good{"good", {"vector", "fp32", 0, 1e5}, 5};
  EXPECT_TRUE(assess_cases(cached_machine(), {good}).all_cases_done);
  EXPECT_FALSE(assess_cases(cached_machine(), {}).all_cases_done);
  const mfu::CeilingReport report = assess_cases(cached_machine(), {good, {"half", {"vector", "fp16", 1, 1}, 5}});
  EXPECT_FALSE(report.all_cases_done);
  ASSERT_EQ(report.skipped.size(), 1);
  EXPECT_THAT(report.skipped[0].reason, HasSubstr("no vector peak for fp16"));
  EXPECT_EQ(Json(Json(report).get<mfu::CeilingReport>()), Json(report));
}

}  // namespace
}  // namespace opsmith::test
