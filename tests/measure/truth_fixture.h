#pragma once

#include "measure/truth/truth.h"
#include "support/testing.h"

namespace opsmith::test {

/// An operator from x[rows, cols] to y[rows, cols]. `formula` is its reference's loop body, for the element `i`.
inline Operator matrix_operator(const std::string& formula, const std::string& more_yaml = "",
                                const std::string& output = "{shape: [rows, cols]}") {
  const std::string yaml =
      "name: f\nclass: elementwise\ndims: {rows: {min: 1, max: 64}, cols: {min: 1, max: 8192}}\n"
      "inputs: {x: {shape: [rows, cols]}}\noutputs: {y: " +
      output + "}\nflops: rows * cols\ncases: [{rows: 8, cols: 512}]\n" + more_yaml;
  const std::string reference =
      "#include \"op.h\"\nvoid reference(const op::Args& a) { for (int64_t i = 0; i < a.rows * a.cols; ++i) " +
      formula + "; }\n";
  return parse_operator({{"op.yaml", yaml}, {"reference.cpp", reference}}, "f");
}

inline Trial matrix_trial(const Operator& op, int rows, int cols, Direction direction = Direction::forward,
                          const InputProfile& profile = normal_profile) {
  const Case sizes = make_case(op, direction, {{"rows", rows}, {"cols", cols}}, op.dtypes.front());
  return {{sizes.sizes, sizes.dtype, CaseKind::listed, profile.name}, sizes, profile};
}

}  // namespace opsmith::test
