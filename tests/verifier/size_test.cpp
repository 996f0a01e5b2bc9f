// What keeps a verdict affordable at real sizes.

#include <atomic>
#include <thread>

#include "verifier/verifier_fixture.h"

namespace opsmith::test {
namespace {

class RealSizes : public VerifierTest {
 protected:
  /// y = 2x at these cases, each written as in op.yaml.
  std::string doubling_op(const std::string& cases, const std::string& flops = "n") const {
    const std::string op = elementwise_op("a.y[i] = 2 * a.x[i]");
    std::string yaml = replace_all(read_file(path("op/op.yaml")), "[{n: 4096}]", "[" + cases + "]");
    yaml = replace_all(replace_all(yaml, "max: 4096", "max: 4194304"), "flops: n", "flops: " + flops);
    write("op/op.yaml", yaml);
    return op;
  }

  CliResult quick_verdict(const std::string& op, const std::string& formula, const std::string& cache_mb) const {
    return opsmith({"verify", op, "--kernel", elementwise_kernel(formula), "--quick", "--hw", "H100"},
                   {{"OPSMITH_CACHE", path("cache")}, {"OPSMITH_CACHE_MB", cache_mb}});
  }

  uintmax_t bytes_in_cache() const {
    uintmax_t bytes = 0;
    std::error_code gone;
    for (fs::recursive_directory_iterator file(path("cache/entries"), gone), end; file != end; file.increment(gone)) {
      std::error_code no_size;
      const uintmax_t size = file->file_size(no_size);
      if (!no_size) bytes += size;
    }
    return bytes;
  }
};

TEST_F(RealSizes, TheCacheIsNeverOverItsLimitAndSaysWhatWouldBeEnough) {
  constexpr uintmax_t limit_mb = 60;
  const std::string op = doubling_op("{n: 400000}, {n: 410000}, {n: 420000}, {n: 430000}");
  std::atomic<uintmax_t> peak{0};
  std::jthread watcher([&](const std::stop_token& stop) {
    for (; !stop.stop_requested(); std::this_thread::sleep_for(std::chrono::milliseconds(5)))
      peak = std::max(peak.load(), bytes_in_cache());
  });
  const CliResult small = quick_verdict(op, "a.y[i] = 2 * a.x[i]", std::to_string(limit_mb));
  watcher = {};
  ASSERT_EQ(small.exit, 0) << small;
  EXPECT_THAT(peak.load(), ::testing::AllOf(::testing::Gt(0), ::testing::Le(limit_mb << 20U)));

  const std::string advice = "Set OPSMITH_CACHE_MB to ";
  ASSERT_THAT(small.err, HasSubstr(advice));
  const std::string enough = std::to_string(std::stoi(small.err.substr(small.err.find(advice) + advice.size())));
  EXPECT_THAT(quick_verdict(op, "a.y[i] = 2 * a.x[i]", enough).err, Not(HasSubstr(advice)));
  EXPECT_THAT(quick_verdict(op, "a.y[i] = a.x[i] * 2", enough).err, Not(HasSubstr("computing the truth")));
}

TEST_F(RealSizes, ACommentDiscardsNoTruthAndAChangeOfMeaningDoes) {
  const std::string op = doubling_op("{n: 64}");
  const auto remakes_truth = [&] {
    return quick_verdict(op, "a.y[i] = 2 * a.x[i]", "1000").err.contains("computing the truth");
  };
  ASSERT_TRUE(remakes_truth());
  write("op/op.yaml", "# A comment.\ndescription: Doubles.\n" + read_file(path("op/op.yaml")));
  write("op/reference.cpp", "// A comment.\n" + read_file(path("op/reference.cpp")));
  EXPECT_FALSE(remakes_truth());
  write("op/reference.cpp", replace_all(read_file(path("op/reference.cpp")), "2 *", "3 *"));
  EXPECT_TRUE(remakes_truth());
}

TEST_F(RealSizes, AKernelThatIsWrongAtSmallSizesIsRefusedBeforeTheLargeTruthIsMade) {
  const std::string op = doubling_op("{n: 4194304}", "4096 * n");
  const Verification verdict = verify(op, elementwise_kernel("a.y[i] = 3 * a.x[i]"), {"--hw", "H100"});
  EXPECT_EQ(verdict.gates.at("precision").reason, "PRECISION_MEAN");
  for (const TrialEvidence& trial : evidence().trials) EXPECT_NE(trial.id.kind, CaseKind::listed);
}

}  // namespace
}  // namespace opsmith::test
