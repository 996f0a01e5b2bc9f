#include "agent/support/check.h"

#include "agent/turn/scratch.h"
#include "cli/command.h"
#include "gates/registry.h"
#include "measure/lane/lane.h"
#include "plugin/mode.h"
#include "util/data/json.h"
#include "util/fs/paths.h"

namespace opsmith::cli {
namespace {

/// The scratch folder, at or above the current one, of a turn that waits for a person.
fs::path waiting_scratch() {
  for (fs::path folder = fs::current_path(); folder.has_relative_path(); folder = folder.parent_path()) {
    if (fs::exists(folder / brief_file_name) && fs::exists(folder.parent_path() / WaitingTurn::file_name))
      return folder;
  }
  throw InputError(
      "`opsmith check` works in an agent's scratch folder. For any other kernel, use `opsmith verify --quick`");
}

Verification check_without_engine(const fs::path& scratch) {
  const fs::path file = scratch.parent_path() / WaitingTurn::file_name;
  const Json stored = read_json(file);
  require_format(stored, 1, file);
  auto waiting = json_as<WaitingTurn>(stored, file);
  Request& request = waiting.request;
  request.kernel = freeze_kernel(scratch);
  const GateRegistry gates(load_kernel_mode(waiting.mode).name, request.target);
  return gates.judge(request.op, request.kernel, Lane(waiting.lane).measure(request));
}

Exit run_check(const Arguments& arguments) {
  const auto socket = environment_variable(check_socket_variable);
  const Verification verification =
      socket ? request_check(*socket, freeze_kernel(environment_variable(scratch_variable).value_or(".")))
             : check_without_engine(waiting_scratch());
  arguments.print(verification, describe(verification));
  return verification.correct() ? Exit::ok : Exit::refused;
}

std::vector<Command> check_commands() {
  return {{.name = "check",
           .summary = "For an agent at work: a quick verdict on its current kernel",
           .example = "opsmith check",
           .run = run_check}};
}

const Registration check_registration(check_commands);

}  // namespace
}  // namespace opsmith::cli
