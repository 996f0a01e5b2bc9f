#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "cli/command.h"
#include "engine/plan.h"
#include "util/data/json.h"

namespace opsmith::cli {
namespace {

std::vector<Parameter> with_run_settings(std::vector<Parameter> parameters) {
  using enum Parameter::Arity;
  parameters.insert(parameters.end(),
                    {{"--backend", "NAME", "Who writes the kernels; by default the configured backend"},
                     {"-B", "KEY=VALUE", "An option of the backend", many},
                     {"--config", "FILE", "Backends and models for each role"},
                     {"--max-spawns", "N", "The most turns of agents in the workspace's life"},
                     {"--max-dollars", "X", "Start no turn once this much is spent"},
                     {"--max-hours", "X", "Start no turn once engines have worked this long"},
                     {"--archive", "REPO", "Commit each accepted kernel to this git repository"},
                     {"--require-speed", "", "Exit 1 if a delivered kernel misses min_ratio", flag},
                     {"--lane", "LANE", "Where kernels are measured; by default local"},
                     {"--sandbox", "KIND", "bubblewrap (the default) or none"},
                     {"--accept-changes", "", "Go on although a plugin has changed since the run began", flag}});
  return parameters;
}

Amendments run_settings(const Arguments& arguments) {
  Amendments settings{.agents = {arguments.text("--backend"), arguments.texts("-B"), arguments.text("--config")},
                      .budget = {arguments.positive_integer("--max-spawns"), arguments.positive_number("--max-dollars"),
                                 arguments.positive_number("--max-hours")},
                      .archive = arguments.text("--archive"),
                      .require_speed = arguments.has("--require-speed"),
                      .accept_changes = arguments.has("--accept-changes")};
  if (arguments.has("--lane")) settings.lane = arguments.text("--lane");
  if (arguments.has("--sandbox"))
    settings.sandbox = Json(arguments.choice("--sandbox", {"bubblewrap", "none"})).get<SandboxKind>();
  return settings;
}

std::vector<Parameter> run_parameters() {
  using enum Parameter::Arity;
  return with_run_settings({{"OP", "FOLDER", "The operator", one, true},
                            {"--mode", "LIST", "The modes to run, in order, with commas between", one, true},
                            {"--target", "NAME", "The hardware to write for; by default cpu"},
                            {"--workspace", "WS", "Where the run is kept; by default under opsmith-runs/"},
                            {"--kernel", "PATH", "A file or folder for the first phase to start from"},
                            {"--workflow", "MODE=FILE", "A workflow in place of a mode's own", many},
                            {"--language", "NAME", "What agents write in (default: the target's own language)"},
                            {"--hw", "PROFILE", "The hardware profile for the ceiling"},
                            {"--threads", "N", "The cores that a kernel may use"},
                            {"--plan", "", "Show what would run, and change nothing", flag}});
}

bool is_flag_of_run(const std::string& flag) {
  return flag == "--help" || std::ranges::contains(run_parameters(), flag, &Parameter::name) ||
         std::ranges::contains(common_options(), flag, &Parameter::name);
}

/// The options that modes declare. Modes may share one, so whether it is required or may be repeated is left to them.
std::vector<Parameter> mode_parameters() {
  std::vector<Parameter> parameters;
  for (const Mode& mode : readable_modes()) {
    for (const ModeOption& option : mode.options) {
      const std::string flag = "--" + option.name;
      if (is_flag_of_run(flag)) continue;
      auto known = std::ranges::find(parameters, flag, &Parameter::name);
      if (known == parameters.end())
        known = parameters.insert(
            known, {flag, option.value_name, fmt::format("{} (for the mode {})", option.help, mode.name)});
      if (option.many) known->arity = Parameter::Arity::many;
    }
  }
  return parameters;
}

ModeOptions given_mode_options(const Arguments& arguments, const Strings& requested) {
  ModeOptions given;
  for (const Mode& mode : readable_modes()) {
    for (const ModeOption& option : mode.options) {
      const std::string flag = "--" + option.name;
      if (!is_flag_of_run(flag)) {
        if (arguments.has(flag)) given[option.name] = arguments.texts(flag);
      } else if (std::ranges::contains(requested, mode.name)) {
        (*mode.manifest)["options"][option.name].fail("`opsmith run` has " + flag + " already");
      }
    }
  }
  return given;
}

RunRequest run_request(const Arguments& arguments) {
  RunRequest request{.op = arguments.text("OP"),
                     .target = arguments.text("--target", "cpu"),
                     .workspace = arguments.text("--workspace"),
                     .kernel = arguments.text("--kernel"),
                     .hw = arguments.text("--hw"),
                     .threads = arguments.positive_integer("--threads").value_or(0),
                     .language = arguments.text("--language"),
                     .settings = run_settings(arguments)};
  for (const std::string& mode : split(arguments.text("--mode"), ',')) request.modes.emplace_back(trim(mode));
  request.options = given_mode_options(arguments, request.modes);
  for (const std::string& pair : arguments.texts("--workflow")) {
    const size_t equals = pair.find('=');
    if (equals == std::string::npos) throw InputError("--workflow takes MODE=FILE, not '" + pair + "'");
    request.workflows[pair.substr(0, equals)] = pair.substr(equals + 1);
  }
  return request;
}

Exit show_summary(const Arguments& arguments, const Summary& summary) {
  arguments.print(summary, describe(summary));
  return summary.exit();
}

Exit run_operator(const Arguments& arguments) {
  if (!arguments.has("--plan")) return show_summary(arguments, start_run(run_request(arguments)));
  const Plan plan = make_plan(run_request(arguments));
  arguments.print(plan, describe(plan));
  return Exit::ok;
}

std::vector<int> abandoned_attempts(const Arguments& arguments) {
  std::vector<int> attempts;
  for (const std::string& word : arguments.texts("--abandon")) {
    const std::optional<int64_t> number = word == Workspace::attempt_name(0) ? 0 : parse_integer(word);
    if (!number || !std::in_range<int>(*number))
      throw InputError("--abandon takes the number of an attempt, as `status` shows it, not '" + word + "'");
    attempts.push_back(static_cast<int>(*number));
  }
  return attempts;
}

Exit resume_workspace(const Arguments& arguments) {
  return show_summary(arguments,
                      resume_run(arguments.text("WS"), run_settings(arguments), abandoned_attempts(arguments)));
}

Exit show_workspace(const Arguments& arguments) {
  const Workspace workspace = Workspace::open(arguments.text("WS"));
  show_summary(arguments, summarize(workspace, workspace.in_use()));
  return Exit::ok;
}

Exit decide_workspace(const Arguments& arguments) {
  const Amendments settings = run_settings(arguments);
  decide_run(arguments.text("WS"), arguments.text("CHOICE"), arguments.text("--note"));
  if (arguments.has("--no-resume")) return show_workspace(arguments);
  return show_summary(arguments, resume_run(arguments.text("WS"), settings));
}

Exit finalize_workspace(const Arguments& arguments) {
  const Summary summary = finalize_run(arguments.text("WS"), run_settings(arguments));
  const Exit exit = show_summary(arguments, summary);
  if (exit == Exit::ok || exit == Exit::refused) return exit;
  // The run has not ended: what counts is whether every phase has a kernel to show.
  const bool complete = std::ranges::all_of(summary.phases, [&](const PhaseSummary& phase) {
    if (!phase.best) return phase.status == Standing::pass;
    return phase.kernel && (!summary.require_speed || phase.best_score()->status == Status::pass);
  });
  return complete ? Exit::ok : Exit::refused;
}

std::vector<Command> run_commands() {
  using enum Parameter::Arity;
  const Parameter workspace{"WS", "FOLDER", "The workspace", one, true};
  return {
      {"run", "Have agents port, optimize or differentiate an operator",
       "opsmith run examples/rmsnorm --mode port,optimize,backward --backend replay -B from=examples/rmsnorm/recording",
       run_parameters(), run_operator, mode_parameters},
      {"resume", "Go on with a run that was interrupted, is waiting, or gets a larger budget",
       "opsmith resume opsmith-runs/rmsnorm-cpu --max-spawns 20",
       with_run_settings(
           {workspace, {"--abandon", "ATTEMPT", "Refuse, unmeasured, an attempt that always wedges the device", many}}),
       resume_workspace},
      {"status",
       "Show a run's attempts, its state and what it has spent",
       "opsmith status opsmith-runs/rmsnorm-cpu",
       {workspace},
       show_workspace},
      {"decide", "Answer the question that a run is waiting on, and go on",
       "opsmith decide opsmith-runs/rmsnorm-cpu continue --note 'accumulate in fp32'",
       with_run_settings({workspace,
                          {"CHOICE", "WORD", "One of the choices that `status` lists", one, true},
                          {"--note", "TEXT", "Words for the next agent's brief"},
                          {"--no-resume", "", "Only record the answer", flag}}),
       decide_workspace},
      {"finalize",
       "Run every gate again on a workspace's best kernels, and deliver those that pass",
       "opsmith finalize opsmith-runs/rmsnorm-cpu --archive kernels",
       {workspace,
        {"--archive", "REPO", "Commit the accepted kernels to this git repository"},
        {"--require-speed", "", "Exit 1 if a delivered kernel misses min_ratio", flag}},
       finalize_workspace}};
}

const Registration run_registration(run_commands);

}  // namespace
}  // namespace opsmith::cli
