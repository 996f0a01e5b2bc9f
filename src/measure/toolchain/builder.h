#pragma once

#include <string>
#include <vector>

#include "evidence/evidence.h"
#include "measure/toolchain/toolchain.h"
#include "plugin/target.h"

namespace opsmith {

/// One kernel to build for one dtype.
struct BuildOrder {
  std::string variant;  ///< for the record, such as "kernel fp32"
  FileTree files;       ///< with op.h
  bool sanitized = false;
  /// Worth it only for a kernel that will be edited and built again.
  bool precompiles = false;
};

struct Binary {
  BuildEvidence evidence;
  std::string library;
  std::vector<StageRecord> stages;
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

/// Builds by the stages that a target declares.
class Builder {
 public:
  Builder(Target target, const Operator& op, SandboxKind sandbox);

  const Target& target() const { return target_; }
  const Toolchain& toolchain() const { return toolchain_; }

  /// Compiles the kernel's files side by side, then links them.
  Binary build(const BuildOrder& order) const;
  RunnerProgram runner(bool sanitized) const;

 private:
  Strings expand(const Strings& command, const Strings& inputs, bool sanitized, bool precompiled = false) const;
  Step compile_step(const BuildOrder& order, const Stage& stage, const std::string& source) const;

  Target target_;
  Toolchain toolchain_;
  Strings libraries_;
  FileTree support_;
};

}  // namespace opsmith
