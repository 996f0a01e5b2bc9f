#include <algorithm>

#include "batch/batch.h"
#include "batch/output/wording.h"
#include "cli/command.h"
#include "engine/plan.h"
#include "report/html.h"
#include "util/data/json.h"

namespace opsmith::cli {
namespace {

void apply_batch_flags(const Arguments& arguments, batch::BatchFile& file) {
  file.jobs = std::min(arguments.positive_integer("--jobs").value_or(file.jobs), batch::BatchFile::max_jobs);
  if (arguments.has("--max-dollars")) file.dollars = arguments.positive_number("--max-dollars");
  if (arguments.has("--max-hours")) file.hours = arguments.positive_number("--max-hours");
  if (arguments.has("--lane")) file.lanes.clear();
  for (const std::string& lane : arguments.texts("--lane")) batch::add_lane(file.lanes, lane);
  if (!arguments.has("--sandbox")) return;
  const auto sandbox = Json(arguments.choice("--sandbox", {"bubblewrap", "none"})).get<SandboxKind>();
  for (batch::Entry& entry : file.entries) entry.request.settings.sandbox = sandbox;
}

batch::BatchRequest batch_request(const Arguments& arguments) {
  batch::BatchRequest request{.file = batch::load_batch_file(arguments.text("FILE")),
                              .retry = batch::Retry{arguments.has("--retry-failed"), arguments.texts("--again")},
                              .new_night = arguments.has("--new-night"),
                              .on_slurm = arguments.choice("--executor", {"local", "slurm"}) == "slurm"};
  request.dir = arguments.text("--out", fs::path(default_runs_folder) / ("batch-" + request.file.name));
  if (request.dir.empty()) throw InputError("--out names no folder");
  if (request.on_slurm && arguments.has("--lane"))
    throw InputError("--lane: on Slurm, each task's lane is its own device");
  apply_batch_flags(arguments, request.file);
  return request;
}

Exit show_batch_plan(const Arguments& arguments, const batch::BatchRequest& request) {
  const batch::BatchSummary plan = batch::plan_batch(request);
  arguments.print(plan, batch::describe_plan(plan));
  return std::ranges::contains(plan.ops, Standing::error, &batch::OpRow::status) ? Exit::bad_input : Exit::ok;
}

Exit run_batch_task(const Arguments& arguments, const batch::BatchRequest& request) {
  const auto task = parse_integer(arguments.text("--task"));
  if (!task) throw InputError("--task takes the number of a task");
  const batch::BatchSummary summary = batch::run_task(request, static_cast<int>(*task));
  arguments.print(summary, batch::describe(summary, request.dir));
  return summary.exit();
}

Exit run_batch_command(const Arguments& arguments) {
  const batch::BatchRequest request = batch_request(arguments);
  if (arguments.has("--plan")) return show_batch_plan(arguments, request);
  if (arguments.has("--task")) return run_batch_task(arguments, request);
  const batch::BatchSummary summary = batch::run_batch(request);
  report::write_report({request.dir}, request.dir / "report.html");
  arguments.print(summary, batch::describe(summary, request.dir));
  return summary.exit();
}

std::vector<Command> batch_commands() {
  using enum Parameter::Arity;
  return {{"batch",
           "Run many operators on shared lanes or on Slurm, and tell what regressed",
           "opsmith batch examples/nightly.yaml --out nightly",
           {{"FILE", "FILE", "The batch file", one, true},
            {"--out", "DIR", "Where workspaces and summaries are kept; by default under opsmith-runs/"},
            {"--plan", "", "Show what would run and why, and change nothing", flag},
            {"--executor", "NAME", "local (the default) or slurm"},
            {"--jobs", "N", "The operators at work at once, in place of the file's"},
            {"--lane", "LANE", "A lane, in place of the file's", many},
            {"--max-dollars", "X", "The night's budget, in place of the file's"},
            {"--max-hours", "X", "Stop this long after the night began"},
            {"--sandbox", "KIND", "bubblewrap or none, for every operator"},
            {"--retry-failed", "", "Give each operator that failed a new run", flag},
            {"--again", "NAME", "Give the jobs that match this pattern a new run from scratch", many},
            {"--new-night", "", "Begin a new night, with a full budget, although work is left", flag},
            {"--task", "N", "Only for the script that --executor slurm submits"}},
           run_batch_command}};
}

const Registration batch_registration(batch_commands);

}  // namespace
}  // namespace opsmith::cli
