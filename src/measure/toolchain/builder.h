#pragma once

#include <map>
#include <string>
#include <vector>

#include "evidence/evidence.h"
#include "measure/toolchain/toolchain.h"
#include "plugin/target.h"

namespace opsmith {

/// One kernel to build for one dtype.
struct BuildOrder {
  std::string variant;  ///< for the record, such as "kernel fp32"
  FileTree files;       ///< with its bindings
  BuildPurpose purpose;
  bool sanitized = false;
  /// Worth it only for a kernel that will be edited and built again.
  bool precompiles = false;
  /// Has its machine code read, if the target can do that.
  bool lists_instructions = false;
};

struct Binary {
  BuildEvidence evidence;
  std::string library;
  std::vector<StageRecord> stages;
  /// The sources and objects that came from another language's stages, or from a stage that took the whole tree.
  FileTree generated;
  /// The compiler of each language that was used beside the target's own.
  std::map<std::string, std::string> compilers;
  std::optional<Strings> instructions;  ///< the names of those in its device code

  bool is_loadable() const { return evidence.outcome == BuildEvidence::Outcome::built && evidence.exports_kernel; }
};

/// The program that loads a kernel, and the only files that its sandbox holds.
struct RunnerProgram {
  std::string executable;
  Strings libraries;
};

/// The program of a target's `launcher`. A missing one is a SurroundingsError.
fs::path launcher_program(const Strings& launcher);

/// What a device's target lays beside a kernel's files, under .target/.
FileTree support_files(const Target& target);

/// `kernel` with the bindings of each of its languages, which replace any files of the same names.
FileTree with_bindings(FileTree kernel, const Target& target, const Operator& op, Direction direction, Dtype dtype);

/// Whether a stage's output goes to the linker.
bool is_object_file(const std::string& name);

/// Builds by the stages of a kernel's languages, and links by the target's command.
class Builder {
 public:
  Builder(Target target, const Operator& op, SandboxKind sandbox);

  const Target& target() const { return target_; }
  const Toolchain& toolchain() const { return toolchain_; }
  SandboxKind sandbox() const { return sandbox_; }

  Binary build(const BuildOrder& order) const;
  RunnerProgram runner(bool sanitized) const;
  /// The runner as a library, for an Interpreter.
  std::string runner_library() const;

 private:
  class Build;

  Strings expand(const Strings& command, const Compiler& compiler, bool sanitized, const Strings& inputs,
                 bool precompiled = false) const;

  Target target_;
  SandboxKind sandbox_;
  Toolchain toolchain_;
  Strings libraries_;
  FileTree support_;
};

}  // namespace opsmith
