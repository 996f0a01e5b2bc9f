#include "cli/command.h"
#include "gates/registry.h"
#include "gates/witness.h"
#include "measure/lane/lane.h"
#include "plugin/mode.h"
#include "util/base/log.h"
#include "util/data/json.h"

namespace opsmith::cli {
namespace {

Request verify_request(const Arguments& arguments, const Operator& op, const Mode& mode) {
  Request request{.op = op,
                  .direction = mode.direction.value_or(Direction::forward),
                  .target = arguments.text("--target", "cpu"),
                  .depth = arguments.has("--quick") ? Depth::quick : Depth::full,
                  .kernel = read_tree(arguments.text("--kernel")),
                  .seed = arguments.text("--seed"),
                  .hw = arguments.text("--hw"),
                  .threads = arguments.positive_integer("--threads").value_or(0),
                  .sandbox = Json(arguments.choice("--sandbox", {"bubblewrap", "none"}))};
  if (arguments.has("--against")) request.rival = read_tree(arguments.text("--against"));
  return request;
}

void log_time_spent(const Evidence& evidence) {
  for (const StageRecord& stage : evidence.stages)
    log::debug("{}, {}: {:.3f} s{}", stage.variant, stage.name, stage.seconds, stage.cached ? " (cached)" : "");
  const TimeSpent& spent = evidence.seconds;
  log::debug("{:.3f} s in all: building {:.3f}, truth {:.3f}, kernels {:.3f}, calibrating {:.3f}, waiting {:.3f}",
             spent.total, spent.building, spent.truth, spent.kernels, spent.calibrating, spent.waiting);
}

Exit run_verify(const Arguments& arguments) {
  const Operator op = load_operator(arguments.text("OP"));
  const Mode mode = load_kernel_mode(arguments.text("--mode", "port"));
  const Request request = verify_request(arguments, op, mode);
  const GateRegistry gates(mode.name, request.target);
  const Evidence evidence = Lane(arguments.text("--lane", "local")).measure(request);
  log_time_spent(evidence);
  if (const std::string problem = witness_problem(evidence.rival); !problem.empty())
    log::warn("--against was not timed: {}", problem);
  const Verification verification = gates.judge(op, request.kernel, evidence);
  if (const std::string problem = witness_problem(evidence.baseline); !problem.empty() && verification.correct())
    log::warn("the baseline was not timed: {}", problem);
  if (arguments.has("--evidence")) write_json(arguments.text("--evidence"), evidence);
  if (arguments.has("--out")) write_json(arguments.text("--out"), verification);
  arguments.print(verification, describe(verification));
  const bool accepted = arguments.has("--require-speed") ? verification.status == Status::pass : verification.correct();
  return accepted ? Exit::ok : Exit::refused;
}

std::vector<Command> verify_commands() {
  using Arity = Parameter::Arity;
  return {{"verify",
           "Measure and judge one kernel, with no agent",
           "opsmith verify examples/softmax --kernel examples/softmax/source --quick",
           {{"OP", "DIR", "The operator's folder", Arity::one, true},
            {"--kernel", "PATH", "The kernel: a file or a folder", Arity::one, true},
            {"--mode", "NAME", "Whose gates apply; backward judges a gradient kernel"},
            {"--target", "NAME", "Where the kernel runs"},
            {"--quick", "", "Only the shown cases, the edge sizes and a short timing; not final", Arity::flag},
            {"--against", "PATH", "Another kernel, timed in turns with this one"},
            {"--require-speed", "", "Exit 1 for a correct kernel that misses min_ratio", Arity::flag},
            {"--threads", "N", "Pin the kernel to this many cores (default: all)"},
            {"--hw", "PROFILE", "Judge the ceiling against this profile"},
            {"--lane", "LANE", "Where to measure (default: local)"},
            {"--seed", "TEXT", "Draw other held-back cases"},
            {"--sandbox", "KIND", "bubblewrap, or none where no sandbox can start"},
            {"--out", "FILE", "Write verification.json here"},
            {"--evidence", "FILE", "Write the raw measurements here"}},
           run_verify}};
}

const Registration verify_registration(verify_commands);

}  // namespace
}  // namespace opsmith::cli
