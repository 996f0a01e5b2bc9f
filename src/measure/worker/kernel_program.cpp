#include "measure/worker/kernel_program.h"

namespace opsmith {

void KernelProgram::build() {
  binary_ = builder_.build(order_);
  write_file(folder_.path() / "kernel.so", binary_.library);
}

void KernelProgram::prepare_runner() {
  if (interpreted_ != nullptr) {
    FileTree files = interpreted_->stage_files(order_.files, builder_.target(), order_.purpose);
    files.insert(order_.files.begin(), order_.files.end());
    write_tree(folder_.path() / "source", files);
    write_executable(folder_.path() / "runner", builder_.runner_library());
    // If the language is not installed, this says so better than its interpreter would.
    if (interpreted_->compiler) Toolchain(interpreted_->compiler->version, builder_.sandbox());
    return;
  }
  const RunnerProgram runner = builder_.runner(order_.sanitized);
  write_executable(folder_.path() / "runner", runner.executable);
  libraries_ = runner.libraries;
}

SessionSetup KernelProgram::setup(const std::vector<int>& cores, SandboxKind sandbox) const {
  return {&builder_,
          folder_.path(),
          libraries_,
          cores,
          sandbox,
          order_.sanitized,
          interpreted_ != nullptr ? &interpreted_->interpreter : nullptr};
}

}  // namespace opsmith
