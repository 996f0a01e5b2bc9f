// The reason codes that no kernel in kernels/ can get, as they need another operator or other evidence.

#include "gates/registry.h"
#include "verifier/verifier_fixture.h"

namespace opsmith::test {
namespace {

constexpr const char* cubed = "a.y[i] = a.x[i] * a.x[i] * a.x[i]";

void expect_gate(const Verification& verification, const std::string& gate, Verdict::Kind kind,
                 const std::string& reason) {
  const Verdict& verdict = verification.gates.at(gate);
  EXPECT_EQ(verdict.verdict, kind) << gate << "\n" << describe(verification);
  EXPECT_EQ(verdict.reason, reason) << gate << "\n" << describe(verification);
}

void expect_refusal(const Verification& verification, const std::string& gate, const std::string& reason) {
  expect_gate(verification, gate, Verdict::Kind::fail, reason);
  EXPECT_EQ(verification.status, Status::fail);
}

/// Real kernels, through the real command.
class Reason : public VerifierTest {
 protected:
  /// An operator over x[rows, cols].
  std::string row_op(const std::string& output, const std::string& body) const {
    write("op/op.yaml",
          "name: f\nclass: elementwise\ndims: {rows: {min: 1, max: 32}, cols: {min: 1, max: 128}}\n"
          "inputs: {x: {shape: [rows, cols]}}\nflops: rows * cols\ncases: [{rows: 32, cols: 128}]\n"
          "performance: {baseline: none}\noutputs: {y: " +
              output + "}\n");
    write("op/reference.cpp", "#include \"op.h\"\nvoid reference(const op::Args& a) {\n" + body + "\n}\n");
    return path("op");
  }

  std::string kernel_doing(const std::string& body) const {
    return write("kernel.cpp", "#include <cmath>\n#include \"op.h\"\nextern \"C\" void kernel(const op::Args& a) {\n" +
                                   body + "\n}\n");
  }
};

TEST_F(Reason, LargeRowsCannotHideAWrongSmallOne) {
  const std::string triple = "for (int64_t i = 0; i < a.rows * a.cols; ++i) a.y[i] = 3 * a.x[i];";
  const std::string op = row_op("{shape: [rows, cols]}", triple);
  EXPECT_EQ(verify(op, kernel_doing(triple), {"--quick"}).status, Status::pass);
  // It drops what is negligible beside the whole tensor, which in a row of small values is a large part.
  const std::string drops_small_values = R"(
    const int64_t count = a.rows * a.cols;
    double squares = 0;
    for (int64_t i = 0; i < count; ++i) squares += double(a.x[i]) * a.x[i];
    const double negligible = 0x1p-14 * std::sqrt(squares / count);
    for (int64_t i = 0; i < count; ++i) a.y[i] = std::fabs(a.x[i]) < negligible ? 0 : 3 * a.x[i];)";
  const Verification verdict = verify(op, kernel_doing(drops_small_values), {"--seed", "rows"});
  expect_refusal(verdict, "precision", "PRECISION_ROW");
  EXPECT_THAT(verdict.gates.at("precision").detail, HasSubstr("mixed_rows"));
}

TEST_F(Reason, ACountThatIsOffByOneIsWrong) {
  const std::string count_positive = R"(
    for (int64_t r = 0; r < a.rows; ++r) {
      a.y[r] = 0;
      for (int64_t c = 0; c < a.cols; ++c) a.y[r] += a.x[r * a.cols + c] > 0 ? 1 : 0;
    })";
  const std::string op = row_op("{shape: [rows], dtype: int32}", count_positive);
  EXPECT_EQ(verify(op, kernel_doing(count_positive), {"--quick"}).status, Status::pass);
  const std::string skips_first = replace_all(count_positive, "c = 0", "c = 1");
  expect_refusal(verify(op, kernel_doing(skips_first), {"--quick"}), "precision", "INTEGER_MISMATCH");
}

TEST_F(Reason, AnAllowedSymbolThatNothingDefinesFailsToLoad) {
  const std::string kernel = write(
      "kernel.cpp", "extern \"C\" float absent(float);\n" + read_file(elementwise_kernel("a.y[i] = absent(a.x[i])")));
  const Verification verdict = verify(elementwise_op(cubed, "allow: {symbols: [absent]}"), kernel, {"--quick"});
  expect_refusal(verdict, "execution", "LOAD_FAILED");
  EXPECT_THAT(verdict.gates.at("execution").detail, HasSubstr("absent"));
}

TEST_F(Reason, AFolderWithNothingToCompileIsRefusedAndPassesNoLaterGate) {
  write("k/notes.txt", "to do");
  const Verification verdict = verify(elementwise_op(cubed), path("k"), {"--quick"});
  expect_refusal(verdict, "build", "NO_KERNEL_SOURCE");
  expect_refusal(verdict, "delivery", "DELIVERY_INCOMPLETE");
  expect_gate(verdict, "precision", Verdict::Kind::error, "NO_EVIDENCE");
}

TEST_F(Reason, ABinaryFileBesideACorrectKernelIsRefused) {
  elementwise_kernel(cubed, "k/kernel.cpp");
  write("k/table.bin", std::string("a\0b", 3));
  const Verification verdict = verify(elementwise_op(cubed), path("k"), {"--quick"});
  expect_refusal(verdict, "delivery", "BINARY_FILE");
  expect_gate(verdict, "precision", Verdict::Kind::pass, "");
}

TEST_F(Reason, APortMustTakeEveryCaseThatItsSourceTakes) {
  elementwise_kernel(cubed, "op/source/old.cpp");
  const std::string kernel = elementwise_kernel(std::string("if (a.n < 4096) ") + cubed);
  expect_refusal(verify(elementwise_op(cubed, "source: {}"), kernel, {"--quick"}), "source_cases", "CASE_DROPPED");
}

TEST_F(Reason, ASlowKernelIsStillCorrect) {
  const Verification verdict =
      verify(elementwise_op(cubed, "performance: {min_ratio: 1000}"), elementwise_kernel(cubed), {"--quick"});
  expect_gate(verdict, "performance", Verdict::Kind::fail, "BELOW_MIN_RATIO");
  EXPECT_EQ(verdict.status, Status::below_threshold);
}

TEST_F(Reason, AGateThatDoesNotApplySaysWhy) {
  const Verification verdict =
      verify(elementwise_op(cubed, "determinism: n/a"), elementwise_kernel(cubed), {"--quick"});
  EXPECT_EQ(verdict.status, Status::pass) << describe(verdict);
  expect_gate(verdict, "determinism", Verdict::Kind::skip, "NOT_REQUIRED");
  expect_gate(verdict, "sanitizer", Verdict::Kind::skip, "QUICK");
  expect_gate(verdict, "source", Verdict::Kind::skip, "NO_SOURCE");
  expect_gate(verdict, "forbidden_names", Verdict::Kind::skip, "NOTHING_FORBIDDEN");
}

/// The evidence of a kernel that passes, with one thing changed.
class EditedEvidence : public VerifierTest {
 protected:
  void SetUp() override {
    ASSERT_EQ(verify(elementwise_op(cubed), elementwise_kernel(cubed), {"--quick"}).status, Status::pass);
    ASSERT_EQ(judged().status, Status::pass);
  }

  Verification judged(const std::function<void(Evidence&)>& edit = [](Evidence& /*unchanged*/) {}) const {
    Evidence edited = evidence();
    edit(edited);
    return GateRegistry("port", "cpu").judge(load_operator(path("op")), read_tree(path("kernel.cpp")), edited);
  }
};

// A real one would take three minutes.
TEST_F(EditedEvidence, ABuildThatTookTooLongIsRefused) {
  const auto time_out = [](Evidence& evidence) { evidence.build.value().outcome = BuildEvidence::Outcome::timed_out; };
  expect_refusal(judged(time_out), "build", "BUILD_TIMEOUT");
}

TEST_F(EditedEvidence, HoldsOnlyForTheOperatorAndTargetThatWereMeasured) {
  expect_refusal(judged([](Evidence& evidence) { evidence.target = "other"; }), "provenance", "OPERATOR_MISMATCH");
  elementwise_op("a.y[i] = a.x[i] * a.x[i]");
  expect_refusal(judged(), "provenance", "OPERATOR_MISMATCH");
}

TEST_F(EditedEvidence, HoldsOnlyForTheKernelThatWasMeasured) {
  elementwise_kernel("a.y[i] = 0");
  expect_refusal(judged(), "provenance", "SOURCE_MISMATCH");
}

TEST_F(EditedEvidence, MustHaveEveryListedCaseAndPlannedTrial) {
  const auto drop_listed_case = [](Evidence& evidence) {
    std::erase_if(evidence.trials, [](const TrialEvidence& trial) { return trial.id.dims.at("n") == Value(4096); });
    evidence.planned_trials = static_cast<int>(evidence.trials.size());
  };
  expect_refusal(judged(drop_listed_case), "coverage", "CASE_NOT_RUN");
  expect_refusal(judged([](Evidence& evidence) { ++evidence.planned_trials; }), "coverage", "CASE_NOT_RUN");
}

TEST_F(EditedEvidence, OwesNoRunOfTheSourceOnceAnEarlierKernelIsTheBaseline) {
  elementwise_kernel(cubed, "op/source/old.cpp");
  elementwise_op(cubed, "source: {}");
  expect_gate(judged(), "source", Verdict::Kind::error, "NO_EVIDENCE");
  const auto time_against_a_kernel = [](Evidence& evidence) { evidence.baseline_kind = BaselineKind::kernel; };
  expect_gate(judged(time_against_a_kernel), "source", Verdict::Kind::skip, "OTHER_BASELINE");
}

TEST_F(EditedEvidence, AProfileWithoutThePeakGivesNoCeiling) {
  const auto forget_peaks = [](Evidence& evidence) { evidence.hardware.value().vector_tflops.clear(); };
  expect_gate(judged(forget_peaks), "plausibility", Verdict::Kind::skip, "NO_CEILING");
}

}  // namespace
}  // namespace opsmith::test
