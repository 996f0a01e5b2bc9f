#pragma once

// The programs that a target ships as source, to learn about the machine: its calibration and its probe.

#include "measure/toolchain/toolchain.h"

namespace opsmith {

/// The step that builds `source`, which is in the target's folder, with the headers beside it.
Step own_program_build(const Target& target, const std::string& source, const Strings& command,
                       const Toolchain& toolchain);

class OwnProgram {
 public:
  /// Builds it, so the caller must hold no Lease. A failure is a SurroundingsError that calls it the `name` program.
  OwnProgram(const Toolchain& toolchain, const Step& build, const std::string& name);

  /// In a sandbox that shows the target's device.
  RunResult run(Strings arguments, SandboxKind sandbox) const;

 private:
  const Toolchain& toolchain_;
  TempDir folder_{cache_scratch()};
};

}  // namespace opsmith
