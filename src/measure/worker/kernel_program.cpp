#include "measure/worker/kernel_program.h"

namespace opsmith {

void KernelProgram::build() {
  binary_ = builder_.build(order_);
  write_file(folder_.path() / "kernel.so", binary_.library);
}

void KernelProgram::prepare_runner() {
  const RunnerProgram runner = builder_.runner(order_.sanitized);
  write_executable(folder_.path() / "runner", runner.executable);
  libraries_ = runner.libraries;
}

SessionSetup KernelProgram::setup(const std::vector<int>& cores, SandboxKind sandbox) const {
  return {&builder_, folder_.path(), libraries_, cores, sandbox, order_.sanitized};
}

}  // namespace opsmith
