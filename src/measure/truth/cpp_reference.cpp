// A reference in C++. It is compiled with oracle/driver.cpp once for each type that op::real stands for.

#include <fmt/core.h>
#include <sys/resource.h>

#include <array>

#include "measure/toolchain/toolchain.h"
#include "measure/truth/reference.h"
#include "op/header.h"
#include "util/base/parallel.h"
#include "util/fs/paths.h"
#include "util/source/without_comments.h"

namespace opsmith {
namespace {

struct OracleVariant {
  const char* scalar;
  bool differentiates;
};

/// A forward truth needs only the first two.
constexpr std::array<OracleVariant, 4> oracle_variants{
    {{"double", false}, {"float", false}, {"double", true}, {"float", true}}};

FileTree oracle_sources(const Operator& op) {
  FileTree files = op.reference_headers();
  files[op.reference] = op.files.at(op.reference);
  for (auto& [name, text] : read_tree(resource_dir() / "oracle")) files["opsmith/" + name] = std::move(text);
  return files;
}

Strings oracle_compiler() {
  return {host_compiler,    "-std=c++20", "-O3", "-march=native", "-fno-math-errno", "-fdiagnostics-plain-output",
          "-fmax-errors=3", "-iquote",    "."};
}

/// So that a compiler which can build nothing is not blamed on the reference.
void require_working_compiler(const Toolchain& compiler) {
  Step step{oracle_compiler(), {{"empty.cpp", "#include <vector>\nint main() {}\n"}}};
  step.command.insert(step.command.end(), {"empty.cpp", "-o", step_output});
  const StepResult built = compiler.run(step);
  if (built.output) return;
  throw SurroundingsError(
      fmt::format("the compiler ({}) does not work here; CXX or PATH must lead to GCC 12 or later:\n{}",
                  compiler.description(), head(trim(built.log), 1000)));
}

Step oracle_step(const Operator& op, const OracleVariant& variant) {
  Step step{oracle_compiler(), oracle_sources(op)};
  step.files["op.h"] = reference_header(op, variant.differentiates ? "opsmith::oracle::Variable" : variant.scalar);
  if (variant.differentiates) {
    step.command.insert(step.command.end(),
                        {fmt::format("-DOPSMITH_SCALAR={}", variant.scalar), "-include", "opsmith/variable.h"});
  }
  step.command.insert(step.command.end(), {"-include", op.reference, "opsmith/driver.cpp", "-o", step_output});
  return step;
}

[[noreturn]] void throw_compile_error(const Operator& op, const OracleVariant& variant, const std::string& log) {
  const std::string file = reference_path(op);
  const std::string said =
      replace_all(replace_all(log, "In file included from <command-line>:\n", ""), "./" + op.reference, file);
  std::string cause = "the reference does not compile:\n" + head(trim(said), 3000);
  if (variant.differentiates) {
    cause +=
        "\nFor a gradient, op::real is a class: keep values in op::real, and call sqrt, exp and the like without "
        "std::.";
  }
  throw InputError({file}, cause);
}

class CompiledOracles : public OraclePrograms {
 public:
  CompiledOracles(const Operator& op, Direction direction, SandboxKind sandbox) : op_(op), sandbox_(sandbox) {
    const Toolchain compiler({host_compiler, "--version"}, sandbox);
    runtime_mounts_ = compiler.runtime_mounts();
    std::vector<StepResult> built(program_number(direction, Arithmetic::fp32) + 1);
    parallel_for(built.size(), usable_cores().size(),
                 [&](size_t i) { built[i] = compiler.run(oracle_step(op, oracle_variants.at(i))); });
    for (size_t i = 0; i < built.size(); ++i) {
      if (!built[i].output) {
        require_working_compiler(compiler);
        throw_compile_error(op, oracle_variants.at(i), built[i].log);
      }
      write_executable(folder_.path() / std::to_string(i), *built[i].output);
    }
  }

  size_t program_for(Direction direction, Arithmetic arithmetic) const override {
    return program_number(direction, arithmetic);
  }

  Command command(size_t program) const override {
    SandboxPolicy policy{.mounts = runtime_mounts_, .system_folders = false};
    policy.add_system_programs().mounts.push_back({folder_.path(), "/oracle"});
    return sandboxed({.argv = {fmt::format("/oracle/{}", program)}, .limits = {{RLIMIT_CORE, 0}}}, policy, sandbox_);
  }

  double seconds_to_start() const override { return 60; }

  [[noreturn]] void throw_no_answer(const std::string& ending, const TrialId& trial) const override {
    throw InputError(
        {reference_path(op_)},
        fmt::format("the reference {} at {}. Index tensors need a 'range' in op.yaml.", ending, trial.describe()));
  }

 private:
  /// Its place in oracle_variants.
  static size_t program_number(Direction direction, Arithmetic arithmetic) {
    return (direction == Direction::gradient ? 2 : 0) + (arithmetic == Arithmetic::fp32 ? 1 : 0);
  }

  const Operator& op_;
  SandboxKind sandbox_;
  std::vector<Mount> runtime_mounts_;
  TempDir folder_{cache_scratch()};
};

class CppReference : public Reference {
 public:
  explicit CppReference(const Operator& op) : op_(op) {}

  std::string identity() const override {
    FileTree sources = oracle_sources(op_);
    for (auto& [name, text] : sources) {
      if (!name.starts_with("opsmith/")) text = cpp_without_comments(text);
    }
    return tree_sha256(sources);
  }

  std::unique_ptr<OraclePrograms> build(Direction direction, SandboxKind sandbox, int /*threads*/) const override {
    return std::make_unique<CompiledOracles>(op_, direction, sandbox);
  }

  size_t oracles_for(size_t cores) const override { return cores; }

  Derivative derivative() const override { return Derivative::taped; }

  double seconds_in_plain_loops(const Trial& /*trial*/, double seconds) const override { return seconds; }

  std::optional<FileTree> as_kernel(Dtype dtype) const override {
    FileTree files = op_.reference_headers();
    files.insert({{"reference.inc", op_.files.at(op_.reference)}, {"baseline.cpp", reference_as_kernel(op_, dtype)}});
    return files;
  }

  std::optional<std::string> module_source() const override { return std::nullopt; }

 private:
  const Operator& op_;
};

}  // namespace

std::unique_ptr<Reference> make_cpp_reference(const Operator& op) { return std::make_unique<CppReference>(op); }

}  // namespace opsmith
