#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "op/dtype.h"
#include "util/data/expression.h"
#include "util/fs/file_tree.h"

namespace opsmith {

enum class Direction { forward, gradient };
OPSMITH_DECLARE_JSON(Direction);

/// One case: a value for every dimension and attribute.
using Sizes = std::map<std::string, Value>;

struct Dim {
  std::string name;
  int64_t min = 1;
  int64_t max = 1;
  int64_t multiple_of = 1;
  std::vector<int64_t> values;        ///< if not empty, the only sizes allowed
  std::optional<Expression> derived;  ///< computed from other dimensions
};

struct Attribute {
  std::string name;
  std::vector<Value> values;  ///< all of one type; the first is the default
};

struct Tensor {
  enum class Role { input, output, inout };
  /// Where a gradient kernel's tensor comes from.
  enum class Origin { declared, saved_output, output_gradient, input_gradient };
  struct Range {
    Expression low;
    Expression high;
  };
  struct IndexOf {
    std::string input;
    int64_t axis = -1;
  };

  std::string name;
  Role role = Role::input;
  std::vector<Expression> shape;
  std::optional<Dtype> dtype;  ///< none: the dtype of the build
  std::optional<Expression> when;
  std::optional<Range> range;
  bool unique = false;  ///< along the last axis
  bool sorted = false;  ///< ascending along the last axis
  std::optional<IndexOf> index_of;
  Origin origin = Origin::declared;
  size_t forward_index = 0;  ///< the forward tensor that this is, or is the gradient of

  bool is_gradient() const { return origin == Origin::output_gradient || origin == Origin::input_gradient; }
};

/// What one kernel reads and writes, and the work that it does.
struct Signature {
  std::vector<Tensor> tensors;  ///< in the order of op::Args
  Expression flops;
  std::optional<Expression> bytes;
  std::optional<Expression> transcendentals;
};

/// The kernel that is being ported.
struct Source {
  std::string target;  ///< empty: the target of the run
  std::string path;
  std::string adapter;
  std::string hw;
  std::string lane;
  bool run = true;
  Strings forbid;
};

struct PrecisionPolicy {
  std::string compute;  ///< empty, or tf32, fp16 or bf16: what operands may be rounded to
  Strings skip_profiles;
  std::string reason;
};
OPSMITH_DECLARE_JSON(PrecisionPolicy);

enum class Determinism { required, best_effort, not_applicable };
OPSMITH_DECLARE_JSON(Determinism);

enum class BaselineKind { none, source, kernel, reference };
OPSMITH_DECLARE_JSON(BaselineKind);

struct Operator {
  std::string name;
  std::string description;
  std::string op_class;
  Location class_location;  ///< the hardware model checks the class, and blames this place
  std::vector<Dtype> dtypes;
  std::vector<Dim> dims;
  std::vector<Attribute> attrs;
  std::vector<Expression> constraints;
  Signature forward;
  std::optional<Signature> gradient;
  std::vector<Sizes> cases;
  std::string reference;
  std::optional<Source> source;
  Determinism determinism = Determinism::required;
  PrecisionPolicy precision;
  BaselineKind baseline = BaselineKind::reference;  ///< of the forward kernel
  std::optional<double> min_ratio;
  int threads = 0;          ///< 0: every usable core
  Strings allowed_symbols;  ///< shell patterns, beside the target's
  Strings libraries;        ///< linked as -lNAME

  /// All that a verdict depends on: op.yaml, the reference and the headers beside it, the source, and
  /// kernel/. Nothing else in the folder, such as a recording, is read.
  FileTree files;
  std::string sha256;
  /// A hash of what op.yaml says of tensors, sizes and precision. Comments, layout, the description, the listed cases
  /// and the baseline are not in it, as no truth depends on them.
  std::string meaning;
  std::string origin;  ///< the folder, for messages

  /// An InputError if op.yaml has no `backward` and the gradient is asked for.
  const Signature& signature(Direction direction) const;
  /// The dimensions, then the attributes, as in op::Args.
  Strings size_names() const;
  FileTree source_files() const;
  /// kernel/, which may be empty.
  FileTree starting_kernel() const;
  /// The headers beside op.yaml, which the reference may include.
  FileTree reference_headers() const;
};

/// Reads a folder, or the op.yaml in one.
Operator load_operator(const fs::path& folder);

/// The same, from Operator::files.
Operator parse_operator(const FileTree& files, const std::string& origin);

}  // namespace opsmith
