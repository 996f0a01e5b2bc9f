#include "measure/worker/calibration.h"

#include <fmt/core.h>

#include <chrono>
#include <cstdlib>

#include "support/testing.h"
#include "util/base/parallel.h"
#include "util/data/json.h"

namespace opsmith::test {
namespace {

/// A target whose calibration is a script that plays back one prepared result a run.
class Calibration : public FolderTest {
 protected:
  struct Reading {
    double tflops;
    double gb_s;
    bool disturbed;
  };

  void SetUp() override { setenv("OPSMITH_CACHE", path("cache").c_str(), 1); }
  void TearDown() override { unsetenv("OPSMITH_CACHE"); }

  void prepare(const std::vector<Reading>& readings) const {
    std::string lines;
    for (const auto& [tflops, gb_s, disturbed] : readings) {
      lines += dump_json(mfu::Profile{.name = "host",
                                      .cores = 1,
                                      .matrix_tflops = {{"fp32", tflops}},
                                      .memory = {{"DRAM", {.kib = 1, .gb_s = gb_s}}},
                                      .disturbed = disturbed}) +
               "\n";
    }
    write("readings", lines);
    write("runs", "");
    write("target/play.sh",
          fmt::format("#!/bin/sh\ncd '{}'; echo >>runs; sed -n \"$(wc -l <runs)p\" readings | grep .\n",
                      path().string()));
  }

  mfu::Profile calibrate(bool afresh = false) const {
    const Target target{.name = "fake",
                        .folder = path("target"),
                        .compiler = {{"echo", "1.0"}},
                        .calibration_source = "play.sh",
                        .calibration_build = {"cp", "{input}", "{output}"}};
    return calibrated_profile(target, 1, SandboxKind::none, afresh);
  }

  size_t runs() const { return read_file(path("runs")).size(); }

  fs::path cached_file() const {
    for (const auto& entry : fs::directory_iterator(path("cache/calibration"))) {
      if (entry.path().extension() == ".json") return entry.path();
    }
    return {};
  }
};

TEST_F(Calibration, IsTakenOnceHoweverManyAsk) {
  prepare({{1, 10, false}});
  parallel_for(4, 4, [&](size_t) { EXPECT_EQ(calibrate().matrix_tflops.at("fp32"), 1); });
  EXPECT_EQ(runs(), 1);
}

TEST_F(Calibration, AfreshKeepsTheBestOfEachFigure) {
  prepare({{1, 10, false}, {2, 5, true}});
  calibrate();
  calibrate(true);
  const mfu::Profile best = calibrate();
  EXPECT_EQ(best.matrix_tflops.at("fp32"), 2);
  EXPECT_EQ(best.memory.at("DRAM").gb_s, 10);
  EXPECT_FALSE(best.disturbed);
}

TEST_F(Calibration, ADisturbedOneIsRepeatedAtOnceAndThenOnlyAfterAPause) {
  prepare({{1, 10, true}, {2, 10, true}, {3, 10, false}});
  EXPECT_TRUE(calibrate().disturbed);
  EXPECT_EQ(calibrate().matrix_tflops.at("fp32"), 2);
  EXPECT_EQ(runs(), 2);
  for (int hour = 0; hour < 2; ++hour) {
    fs::last_write_time(cached_file(), fs::file_time_type::clock::now() - std::chrono::hours(1));
    EXPECT_FALSE(calibrate().disturbed);
    EXPECT_EQ(runs(), 3);
  }
}

TEST_F(Calibration, ADamagedCacheIsMeasuredAgainAndAFailureIsNeverAGuess) {
  prepare({{1, 10, false}, {2, 10, false}, {3, 10, false}});
  calibrate();
  write_file(cached_file(), "{");
  EXPECT_EQ(calibrate().matrix_tflops.at("fp32"), 2);
  write_file(cached_file(), replace_all(read_file(cached_file()), "10.0", "90.0"));
  EXPECT_EQ(calibrate().memory.at("DRAM").gb_s, 10);
  EXPECT_THROW(calibrate(true), SurroundingsError);
}

using HostCalibration = FolderTest;

TEST_F(HostCalibration, MeasuresEveryFigureThatTheCeilingReads) {
  const CliResult result = opsmith({"mfu", "calibrate", "--threads", "1", "--json"});
  ASSERT_EQ(result.exit, 0) << result;
  const mfu::Profile host = mfu::load_profile(write("host.json", result.out));
  EXPECT_EQ(host.cores, 1);
  for (const char* dtype : {"fp16", "bf16", "tf32"})
    EXPECT_GE(host.peak(mfu::Engine::matrix, dtype), host.peak(mfu::Engine::vector, "fp32"));
  EXPECT_TRUE(host.exp_g_s && host.overhead_us);
  ASSERT_GE(host.memory.size(), 2);
  const mfu::MemoryLevel last_cache = host.levels().at(host.memory.size() - 2).second;
  EXPECT_THAT(last_cache.usable_kib, ::testing::Optional(::testing::Le(last_cache.kib)));
  const Json tiny =
      opsmith(split("mfu ceiling --hw host --threads 1 --op vector --dims rows=1,cols=64 --dtype fp32 --json", ' '))
          .json();
  EXPECT_TRUE(tiny["times_us"].contains("L1"));
  EXPECT_FALSE(tiny["times_us"].contains("DRAM"));
}

}  // namespace
}  // namespace opsmith::test
