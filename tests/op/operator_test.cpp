#include "op/operator.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "op/case.h"
#include "op/elements.h"
#include "op/generated_cases.h"
#include "op/header.h"
#include "op/names.h"
#include "op/values.h"
#include "support/testing.h"

namespace opsmith::test {
namespace {

const std::string scale_yaml = R"(name: scale
class: elementwise
dims:
  rows: {min: 1, max: 64}
  cols: {min: 1, max: 512}
inputs:
  x: {shape: [rows, cols]}
outputs:
  y: {shape: [rows, cols]}
attrs:
  factor: 2.0e-1
flops: rows * cols
cases:
  - {rows: 8, cols: 16}
)";

Operator edited(const std::string& from, const std::string& to) {
  EXPECT_THAT(scale_yaml, HasSubstr(from));
  return parse_operator({{"op.yaml", replace_all(scale_yaml, from, to)}, {"reference.cpp", ""}}, "ops");
}

std::string error_after(const std::string& from, const std::string& to) {
  return input_error([&] { edited(from, to); });
}

Operator example(const std::string& name) { return load_operator(source_path("examples/" + name)); }

TEST(OpYaml, ErrorsNameFileLineAndCause) {
  EXPECT_EQ(error_after("flops:", "flop:"), "ops/op.yaml:12: unknown key 'flop'; did you mean 'flops'?");
  EXPECT_THAT(error_after("flops: rows", "flops: rwos"),
              HasSubstr("op.yaml:12: in 'rwos * cols': unknown dimension or attribute 'rwos'; did you mean 'rows'?"));
  EXPECT_THAT(error_after("rows: 8,", "rows: 65,"),
              HasSubstr("op.yaml:14: in this case: rows = 65 is outside [1, 64]"));
  EXPECT_THAT(error_after("rows: 8, ", ""), HasSubstr("'rows' is not given"));
  EXPECT_THAT(error_after("max: 64", "max: many"), HasSubstr("op.yaml:4: 'dims/rows/max' must be of type integer"));
  EXPECT_THAT(error_after("min: 1, max: 64", "min: -1, max: 64"), HasSubstr("op.yaml:4:"));
  EXPECT_THAT(error_after("min: 1, max: 64", "min: 65, max: 64"), HasSubstr("op.yaml:4: no size of 'rows'"));
  EXPECT_THAT(error_after("cases:", "backward: {wrt: [z]}\ncases:"), HasSubstr("op.yaml:13: unknown input 'z'"));
  EXPECT_THAT(error_after("cases:", "reference: gone.cpp\ncases:"), HasSubstr("op.yaml:13: ops/gone.cpp is missing"));
  EXPECT_THAT(error_after("dims:", "dims:\n  a: b\n  b: a"), HasSubstr("depends on itself"));
  EXPECT_THAT(error_after("outputs:", "inout:"), HasSubstr("needs 'bytes'"));
}

TEST(OpYaml, RefusesNamesThatWouldBreakTheHeaderOrLeaveTheFolder) {
  EXPECT_THAT(error_after("  x:", "  class:"), HasSubstr("op.yaml:7: the name 'class' is a C++ keyword"));
  EXPECT_THAT(error_after("  x:", "  stream:"), HasSubstr("already has a meaning"));
  EXPECT_THAT(error_after("  x:", "  rows:"), HasSubstr("used twice"));
  for (const std::string name : {"../up", "'*'", ".git"})
    EXPECT_THAT(error_after("name: scale", "name: " + name), HasSubstr("must suit a folder"));
  EXPECT_THAT(error_after("cases:", "source: {path: a/../../b}\ncases:"), HasSubstr("must lie inside"));
}

TEST(OpYaml, OtherSpellingsGiveTheSameOperator) {
  const Operator clean = edited("name", "name");
  for (const Operator& other :
       {edited("2.0e-1", "\"2e-1\""), edited("rows: 8", "rows: '8'"), edited("\n", "\r\n"),
        edited("dims:", "dtypes: [FLOAT32]\ndims:"), edited("max: 64", "max: 64.0"), edited("max: 64", "max: '64.0'"),
        edited("rows: 8", "rows: 0x8"), edited("cols: 16", "cols: 1_6"),
        edited("dims:", "determinism: Required\ndims:"), edited("x: {", "x: {sorted: no, "),
        edited("x: {shape: [rows, cols]}\noutputs:\n  y: {shape: [rows, cols]}",
               "x: &t {shape: [rows, cols]}\noutputs:\n  y: {<<: *t}")}) {
    EXPECT_EQ(other.cases, clean.cases);
    EXPECT_EQ(kernel_header(other, Direction::forward, other.dtypes.at(0)),
              kernel_header(clean, Direction::forward, Dtype::fp32));
  }
}

TEST(OpYaml, TheBaselineIsTheSourceThenTheKernelThenTheReference) {
  EXPECT_EQ(example("rmsnorm").baseline, BaselineKind::source);
  EXPECT_EQ(example("rmsnorm").min_ratio, 1.0);
  EXPECT_EQ(example("gelu").baseline, BaselineKind::kernel);
  EXPECT_EQ(example("gelu").min_ratio, std::nullopt);
  EXPECT_EQ(edited("name", "name").baseline, BaselineKind::reference);
}

TEST(OpHeader, AGradientReadsSavedOutputsAndWritesEachWrt) {
  const std::string header = kernel_header(example("attention"), Direction::gradient, Dtype::bf16);
  for (const char* field :
       {"using real = bf16;", "const real* o;", "const float* lse;", "const real* grad_o;", "  real* grad_v;"}) {
    EXPECT_THAT(header, HasSubstr(field));
  }
  EXPECT_THAT(header, Not(HasSubstr("grad_lse")));
}

TEST(GeneratedCases, ReachEveryLimitWithinTheConstraints) {
  const Operator op = example("topk");
  std::map<std::string, std::set<int64_t>> seen;
  for (const Sizes& sizes : edge_cases(op)) {
    EXPECT_LE(sizes.at("k").integer(), sizes.at("cols").integer());
    for (const auto& [name, size] : sizes) seen[name].insert(size.integer());
  }
  for (const Dim& dim : op.dims) EXPECT_THAT(seen[dim.name], ::testing::IsSupersetOf({dim.min, dim.max})) << dim.name;
}

TEST(GeneratedCases, CoverEveryCombinationOfFlagsOnSizesThatAreNotEmpty) {
  const Operator op = example("batch_matmul");
  std::set<std::string> combinations;
  for (const Sizes& sizes : edge_cases(op)) {
    std::string flags;
    for (const Attribute& attribute : op.attrs) flags += sizes.at(attribute.name).text();
    if (make_case(op, Direction::forward, sizes, Dtype::fp32).flops > 0) combinations.insert(flags);
  }
  EXPECT_EQ(combinations.size(), 16U);
}

TEST(GeneratedCases, HeldBackOnesStayWhenMoreAreAdded) {
  const Operator op = example("rmsnorm");
  auto longer = held_back_cases(op, "seed", 9);
  ASSERT_EQ(longer.size(), 9U);
  longer.pop_back();
  EXPECT_EQ(held_back_cases(op, "seed", 8), longer);
  EXPECT_NE(held_back_cases(op, "another", 8), longer);
}

TEST(InputValues, UniqueIndicesFillATightRange) {
  const Operator op = example("kv_cache");
  const Case tight =
      make_case(op, Direction::forward, complete_sizes(op, {{"tokens", 50}, {"slots", 50}, {"heads", 1}, {"dim", 16}}),
                Dtype::fp16);
  std::vector<int64_t> slots(50);
  Random random({"test"});
  fill_input(tight.named("slot"), normal_profile, random, reinterpret_cast<std::byte*>(slots.data()));
  EXPECT_FALSE(std::ranges::is_sorted(slots));
  std::ranges::sort(slots);
  for (int64_t i = 0; i < 50; ++i) EXPECT_EQ(slots[i], i);
}

TEST(InputValues, EveryProfileKeepsARangeAndAnOrderAfterRounding) {
  const Operator op =
      edited("x: {shape: [rows, cols]}", "x: {shape: [rows * cols], dtype: bf16, range: [0.1, 0.3], sorted: true}");
  const TensorLayout x = make_case(op, Direction::forward, op.cases[0], Dtype::fp32).tensors[0];
  for (const InputProfile& profile : hostile_profiles()) {
    std::vector<std::byte> elements(x.bytes());
    Random random({profile.name});
    fill_input(x, profile, random, elements.data());
    std::vector<float> values(x.count);
    widen(x.dtype, elements.data(), values);
    EXPECT_TRUE(std::ranges::is_sorted(values));
    EXPECT_GE(values.front(), 0.1);
    EXPECT_LE(values.back(), 0.3);
  }
}

TEST(Elements, EveryHalfPrecisionValueSurvivesARoundTrip) {
  for (const Dtype dtype : {Dtype::fp16, Dtype::bf16}) {
    for (uint32_t pattern = 0; pattern <= 0xFFFF; ++pattern) {
      const auto bits = static_cast<uint16_t>(pattern);
      const double value = load_element(dtype, reinterpret_cast<const std::byte*>(&bits), 0);
      uint16_t again = 0;
      store_real(dtype, reinterpret_cast<std::byte*>(&again), 0, value);
      ASSERT_TRUE(again == bits || std::isnan(value)) << pattern;
    }
  }
}

TEST(OpYaml, NoMacroOfTheHeadersCanNameAField) {
  const Operator op = edited("name", "name");
  const RunResult listed = run_command(
      {.argv = {"g++", "-std=gnu++20", "-dM", "-E", "-x", "c++", "-"}, .environment = inherited_environment()},
      {.input = reference_header(op, "double")});
  ASSERT_TRUE(listed.ok()) << listed.err;
  const Document place = Document::parse("{}", "op.yaml", "");
  for (const std::string& line : split(listed.out, '\n')) {
    const std::string name = split(line, ' ').at(1);
    if (name.contains('(')) continue;  // it needs arguments, and a field gets none
    EXPECT_THROW(FieldNames().claim(name, place), InputError) << name;
  }
  for (const char* name : {"M", "M_TILE", "MAX_LEN", "size", "y1", "N_MAX"}) FieldNames().claim(name, place);
}

}  // namespace
}  // namespace opsmith::test
