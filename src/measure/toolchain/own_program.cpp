#include "measure/toolchain/own_program.h"

#include <fmt/core.h>

#include "util/base/error.h"

namespace opsmith {

Step own_program_build(const Target& target, const std::string& source, const Strings& command,
                       const Toolchain& toolchain) {
  const fs::path file = target.folder / source;
  const Strings expanded = expand_command(
      command, {{"{flags}", target.compiler.flags}, {"{input}", {file.filename()}}, {"{output}", {step_output}}});
  Step step{toolchain.access().substitute(expanded), {{file.filename(), read_file(file)}}};
  step.files.merge(headers_beside(file));
  return step;
}

OwnProgram::OwnProgram(const Toolchain& toolchain, const Step& build, const std::string& name) : toolchain_(toolchain) {
  const StepResult built = toolchain.run(build);
  if (!built.output)
    throw SurroundingsError(fmt::format("cannot build the {} program:\n{}", name, tail(built.log, 2000)));
  write_executable(folder_.path() / "program", *built.output);
}

RunResult OwnProgram::run(Strings arguments, SandboxKind sandbox) const {
  SandboxPolicy policy;
  policy.add_system_programs();
  policy.mounts.push_back({folder_.path(), "/own"});
  policy.mounts.push_back({"/sys/devices/system/cpu", "/sys/devices/system/cpu", Access::read, true});
  arguments.insert(arguments.begin(), "/own/program");
  Command command{arguments};
  toolchain_.grant_runtime(command, policy);
  return run_command(sandboxed(command, policy, sandbox), {.timeout_seconds = 300});
}

}  // namespace opsmith
