#include <fmt/core.h>

#include <cmath>
#include <random>

#include "plugin/plugin.h"
#include "support/testing.h"

namespace opsmith::test {
namespace {

/// Drives the real plugin, with a formula in place of the device.
class Tune : public FolderTest {
 protected:
  using Values = std::vector<double>;
  /// No time means that the variant is wrong.
  using Timing = std::function<std::optional<double>(const Values&)>;

  /// The number after each "= ".
  static Values values_in(const FileTree& kernel) {
    Values values;
    const Strings parts = split(kernel.at("k.cpp"), '=');
    for (size_t i = 1; i < parts.size(); ++i) values.push_back(std::strtod(parts[i].c_str(), nullptr));
    return values;
  }

  static FileTree marked(size_t marks, const std::string& choices) {
    std::string text;
    for (size_t i = 0; i < marks; ++i) text += fmt::format("constexpr int v{} = 1;  // tune: {}\n", i, choices);
    return {{"k.cpp", text}};
  }

  Envelope turn(const FileTree& start, const Timing& timing, BackendOptions options = {}) {
    write_tree(path("scratch/kernel"), start);
    const auto check = [&](const FileTree& kernel) {
      checked.push_back(kernel);
      const auto us = timing(values_in(kernel));
      // A wrong kernel may well be fast.
      return Verification{.status = us ? Status::pass : Status::fail, .performance = {.us = us.value_or(1e-3)}};
    };
    return plugin.contributions().backend->run({.scratch = path("scratch"),
                                                .stream = path("stream"),
                                                .phase = phase,
                                                .options = std::move(options),
                                                .check = check,
                                                .start = start,
                                                .limits = limits,
                                                .phase_key = path(std::to_string(phase))});
  }

  FileTree kept() const { return read_tree(path("scratch/kernel")); }

  Plugin plugin = find_plugin(PluginKind::backend, "tune");
  std::vector<FileTree> checked;
  int phase = 1;
  TurnLimits limits;
};

TEST_F(Tune, KeepsTheFastestCorrectVariantAndThenHasNothingMore) {
  const Timing timing = [](const Values& v) { return v[0] == 16 ? std::nullopt : std::optional(100 / v[0]); };
  const Envelope first = turn(marked(1, "4 8 16"), timing);
  EXPECT_EQ(first.outcome, Envelope::Outcome::finished);
  EXPECT_EQ(first.text, "v0=8 measured best among 4 of 4 combinations");
  EXPECT_EQ(kept().at("k.cpp"), "constexpr int v0 = 8;  // tune: 4 8 16\n");
  checked.clear();
  EXPECT_EQ(turn(kept(), timing).outcome, Envelope::Outcome::exhausted);
  EXPECT_TRUE(checked.empty());
}

TEST_F(Tune, OffersTheRunnerUpWhenTheEngineTurnedTheWinnerDown) {
  const Timing timing = [](const Values& v) { return 100 / v[0]; };
  turn(marked(1, "4 8"), timing);
  turn(marked(1, "4 8"), timing);
  EXPECT_EQ(values_in(kept()), Values{4});
  EXPECT_EQ(turn(marked(1, "4 8"), timing).outcome, Envelope::Outcome::exhausted);
}

TEST_F(Tune, KeepsTheSearchesOfTwoPhasesApart) {
  const Timing timing = [](const Values& v) { return 100 / v[0]; };
  turn(marked(1, "4 8"), timing);
  phase = 2;
  turn(marked(1, "4 8"), timing);
  EXPECT_EQ(values_in(kept()), Values{8});
  phase = 1;
  turn(marked(1, "4 8"), timing);
  EXPECT_EQ(values_in(kept()), Values{4});
}

TEST_F(Tune, IsExhaustedWithNothingMarkedOrNothingCorrect) {
  const FileTree plain{{"k.cpp", "// tune: 1 2\nint a = 1;  // tune:\nauto s = \"1 // tune: 1 2\";\n"}};
  EXPECT_THAT(turn(plain, nullptr).text, HasSubstr("marks nothing"));
  const Envelope wrong = turn(marked(2, "1 2"), [](const Values&) { return std::nullopt; });
  EXPECT_EQ(wrong.outcome, Envelope::Outcome::exhausted);
  EXPECT_THAT(wrong.text, HasSubstr("none is correct"));
  EXPECT_EQ(kept(), marked(2, "1 2"));
}

TEST_F(Tune, ReadsEveryFormOfMark) {
  const std::map<std::string, std::string> forms{
      {"#define TILE 4 // tune: 4, 8\r\n", "#define TILE 8 // tune: 4, 8\r\n"},
      {"#pragma GCC unroll 1  //tune: 1 16", "#pragma GCC unroll 16  //tune: 1 16"},
      {"bool stream = false;  /* tune: true false */", "bool stream = true;  /* tune: true false */"},
      {"using T = float;  // tune: float double", "using T = double;  // tune: float double"},
      {"int a = -1;  // tune: -1 2  // why", "int a = 2;  // tune: -1 2  // why"},
      {"for (i = 0; i < n - 4; i += 2) {  // tune: 2 8", "for (i = 0; i < n - 4; i += 8) {  // tune: 2 8"}};
  for (const auto& [before, after] : forms) {
    checked.clear();
    turn({{"k.cpp", before}}, [](const Values&) { return 1; });
    ASSERT_GE(checked.size(), 2) << before;
    EXPECT_EQ(checked[1].at("k.cpp"), after);
  }
}

TEST_F(Tune, OneLuckyTimeDoesNotWin) {
  bool lucky = true;
  turn(marked(1, "1 2 3 4"),
       [&](const Values& v) { return v[0] == 2 && std::exchange(lucky, false) ? 5 : 11 - v[0] / 2; });
  EXPECT_EQ(values_in(kept()), Values{4});
}

TEST_F(Tune, StopsAtItsTimeLimit) {
  limits.wall = 0;
  turn(marked(3, "1 2 3 4"), [](const Values&) { return 1; });
  EXPECT_EQ(checked.size(), 1);
}

/// A register tile that spills past a limit, two blocks that must fit a cache together, and a broken corner.
std::optional<double> tiled_product_time(const std::vector<double>& v) {
  if (v[0] == 1 && v[1] == 6) return std::nullopt;
  const double registers = v[0] * v[1] + v[1] + 1;
  const double tile = std::max(1.0, 8 / (v[0] * v[1])) * (1 + 0.4 / v[0] + 0.2 / v[1]) * (registers > 16 ? 2 : 1);
  return 100 * tile * (1 + 0.25 / v[2] + 0.15 / v[3]) * (v[2] * v[3] > 16 ? 1.2 : 1);
}

TEST_F(Tune, ComesWithinFivePercentOfTheBestInAFewNoisyTrials) {
  const double best = *tiled_product_time({6, 2, 4, 4});
  int near = 0;
  for (phase = 1; phase <= 5; ++phase) {
    std::mt19937 random(phase);
    const auto noisy = [&](const Values& v) {
      const auto us = tiled_product_time(v);
      const double noise = 1 + static_cast<double>(random() % 30) / 1000 + (random() % 10 == 0 ? 0.3 : 0);
      return us ? std::optional(*us * noise) : us;
    };
    checked.clear();
    turn(marked(4, "1 2 3 4 5 6"), noisy, {{"seed", std::to_string(phase)}});
    EXPECT_LE(checked.size(), 49);
    near += *tiled_product_time(values_in(kept())) <= 1.05 * best ? 1 : 0;
  }
  EXPECT_GE(near, 4);
}

TEST_F(Tune, SearchesASpaceTooLargeToList) {
  const auto timing = [](const Values& v) { return 1 + std::abs(v[3] - 7) + std::abs(v[20] - 4); };
  const Envelope result = turn(marked(25, "1 2 3 4 5 6 7 8 9 10"), timing, {{"trials", "20"}});
  EXPECT_THAT(result.text, HasSubstr("20 of 1e+25 combinations"));
  EXPECT_LE(timing(values_in(kept())), 3);
}

}  // namespace
}  // namespace opsmith::test
