#include "engine/plan.h"

#include <fmt/core.h>

#include <algorithm>

#include "agent/brief/brief.h"
#include "engine/deliver/archive.h"
#include "engine/workspace/pins.h"
#include "gates/registry.h"
#include "measure/lane/lane.h"

namespace opsmith {
namespace {

constexpr size_t max_phases = 32;

bool list_starts_with(const Strings& list, const Strings& start) {
  return start.size() <= list.size() && std::equal(start.begin(), start.end(), list.begin());
}

bool list_ends_with(const Strings& list, const Strings& end) {
  return end.size() <= list.size() && std::equal(end.rbegin(), end.rend(), list.rbegin());
}

bool is_same_subject(const Job& a, const Job& b) {
  return a.op_sha256 == b.op_sha256 && a.target == b.target && a.hw == b.hw && a.threads == b.threads &&
         a.language == b.language;
}

/// Whether the latest phase of each requested mode had the options that are given now. Giving none agrees with any.
bool has_same_options(const Job& job, const RunRequest& request) {
  return std::ranges::all_of(request.modes, [&](const std::string& mode) {
    const ModeOptions wanted = request.options.empty() ? ModeOptions{} : load_mode(mode).own_options(request.options);
    const auto latest = std::ranges::find(job.phases.rbegin(), job.phases.rend(), mode, &PlannedPhase::mode);
    return wanted.empty() || (latest != job.phases.rend() && latest->options == wanted);
  });
}

bool declares(const Mode& mode, const std::string& option) {
  return std::ranges::contains(mode.options, option, &ModeOption::name);
}

/// An option that none of the requested modes declares would be dropped without a word.
void require_takers(const RunRequest& request) {
  for (const std::string& option : keys_of(request.options)) {
    if (std::ranges::any_of(request.modes, [&](const std::string& mode) { return declares(load_mode(mode), option); }))
      continue;
    std::string message = fmt::format("no mode of this run takes --{}", option);
    for (const Mode& mode : readable_modes()) {
      if (!declares(mode, option)) continue;
      message +=
          fmt::format(". It is for a mode that delivers {}, such as {}", mode.delivers.value_or("a kernel"), mode.name);
      break;
    }
    throw InputError(message);
  }
}

/// The same command finds its workspace again, and any other gets a new one.
fs::path default_workspace(const Job& job, const RunRequest& request) {
  const Roster roster = choose_roster(request.settings.agents);
  for (int count = 1;; ++count) {
    fs::path root =
        fmt::format("{}/{}-{}{}", default_runs_folder, job.op, job.target, count > 1 ? fmt::format("-{}", count) : "");
    if (!Workspace::exists(root)) return root;
    const Job other = Workspace::open(root).job;
    const bool same_start = is_same_subject(job, other) && other.kernel_sha256 == job.kernel_sha256;
    const bool same_agents = other.roster.usual == roster.usual && other.roster.roles == roster.roles;
    if (same_start && same_agents && other.modes() == request.modes && has_same_options(other, request)) return root;
  }
}

Workspace new_workspace(const fs::path& root, Job job, Amendments settings) {
  Workspace workspace{fs::weakly_canonical(fs::absolute(root)), std::move(job)};
  const bool ours = fs::exists(workspace.lock_file());  // a run was killed while it made the folder
  if (fs::exists(root) && !ours && !(fs::is_directory(root) && fs::is_empty(root)))
    throw InputError({root}, "is neither a workspace nor an empty folder");
  workspace.job.roster = choose_roster(std::exchange(settings.agents, {}));
  amend(workspace.job, settings);
  return workspace;
}

Workspace existing_workspace(const fs::path& root, const Job& wanted, const Amendments& settings) {
  Workspace workspace = Workspace::open(root);
  const Job& job = workspace.job;
  if (!is_same_subject(job, wanted)) {
    std::string what = "the operator " + job.op;
    if (job.op == wanted.op) what = "another version of this operator";
    if (job.op_sha256 == wanted.op_sha256) what = "another --target, --hw, --threads or --language";
    throw InputError({root}, fmt::format("began with {}. `opsmith resume` goes on with that; for a new run, name "
                                         "another --workspace",
                                         what));
  }
  amend(workspace.job, settings);
  return workspace;
}

/// The modes of the request that the workspace does not have yet.
Strings modes_to_add(const Workspace& workspace, const RunRequest& request, const std::string& kernel_sha256) {
  const Strings& wanted = request.modes;
  const Strings had = workspace.job.modes();
  if (had.empty()) return wanted;
  if (kernel_sha256.empty() || kernel_sha256 == workspace.job.kernel_sha256) {
    if ((list_starts_with(had, wanted) || list_ends_with(had, wanted)) && has_same_options(workspace.job, request))
      return {};
    if (wanted != had && list_starts_with(wanted, had)) return {wanted.begin() + std::ssize(had), wanted.end()};
  }
  if (!is_accepted(summarize(workspace, false).status)) {
    throw InputError({workspace.root},
                     fmt::format("holds a run of {} that is not accepted yet, so no phase can follow it. Resume that, "
                                 "or name another --workspace",
                                 join(had, ",")));
  }
  return wanted;
}

void add_phase(Plan& plan, const RunRequest& request, const std::string& name, std::optional<FileTree> kernel) {
  Job& job = plan.workspace.job;
  if (job.phases.size() == max_phases) throw InputError(fmt::format("a run has at most {} phases", max_phases));
  const Mode mode = load_mode(name);
  const Direction direction =
      mode.direction.value_or(job.phases.empty() ? Direction::forward : job.phases.back().direction);
  plan.op.signature(direction);
  const bool follows = std::ranges::any_of(
      job.phases, [&](const PlannedPhase& earlier) { return earlier.direction == direction && !earlier.delivers; });
  const bool has_own = direction == Direction::forward && !plan.op.starting_kernel().empty();
  if (mode.needs_kernel && !kernel && !follows && !has_own) {
    throw InputError({plan.op.origin}, fmt::format("{} needs a kernel to start from: give --kernel, put one in the "
                                                   "operator's kernel/, or run a mode that writes one first",
                                                   name));
  }
  const fs::path file = request.workflows.contains(name) ? request.workflows.at(name) : mode.workflow;
  const std::string text = read_file(file, Document::max_bytes);
  const Workflow workflow = Workflow::parse(text, file);
  check_workflow(workflow, mode, gate_names(name, job.target), mode.action_results());
  const ModeOptions options = mode.own_options(request.options);
  mode.check_options(options);
  job.phases.push_back({name, direction, mode.delivers, options});
  plan.phases.push_back({static_cast<int>(job.phases.size()), mode, text, workflow, std::move(kernel)});
}

}  // namespace

Plan make_plan(const RunRequest& request) {
  Plan plan{.op = load_operator(request.op)};
  mfu::require_known_class(plan.op);
  load_target(request.target).language_named(request.language);
  if (!request.hw.empty()) mfu::load_profile(request.hw);
  if (request.modes.empty()) throw InputError("--mode names no mode");
  for (const auto& [mode, file] : request.workflows) {
    if (!std::ranges::contains(request.modes, mode))
      throw InputError("--workflow: " + unknown_name("mode", mode, request.modes));
  }
  require_takers(request);
  std::optional<FileTree> kernel;
  if (!request.kernel.empty()) kernel = read_tree(request.kernel);

  const Job job{.op = plan.op.name,
                .op_sha256 = plan.op.sha256,
                .kernel_sha256 = kernel ? tree_sha256(*kernel) : "",
                .target = request.target,
                .hw = fs::is_regular_file(request.hw) ? fs::canonical(request.hw).string() : request.hw,
                .threads = request.threads,
                .language = request.language.empty() ? std::nullopt : std::optional(request.language)};
  const fs::path root = request.workspace.empty() ? default_workspace(job, request) : request.workspace;
  plan.workspace = Workspace::exists(root) ? existing_workspace(root, job, request.settings)
                                           : new_workspace(root, job, request.settings);
  plan.earlier_phases = plan.workspace.job.phases.size();
  const Strings added = modes_to_add(plan.workspace, request, job.kernel_sha256);
  if (added.size() < request.modes.size()) kernel.reset();
  if (kernel) plan.workspace.job.kernel_sha256 = job.kernel_sha256;
  for (const std::string& mode : added) {
    const bool gets_the_kernel = !load_mode(mode).delivers;  // the first such mode does
    add_phase(plan, request, mode, gets_the_kernel ? std::exchange(kernel, std::nullopt) : std::nullopt);
  }
  pin_new_plugins(plan.workspace.job);
  return plan;
}

void amend(Job& job, const Amendments& changes) {
  const RosterFlags& agents = changes.agents;
  if (!agents.backend.empty() || !agents.options.empty() || !agents.config.empty())
    job.roster = amend_roster(job.roster, agents);
  if (changes.replace_budget) job.budget = {};
  if (changes.budget.spawns) job.budget.spawns = changes.budget.spawns;
  if (changes.budget.dollars) job.budget.dollars = changes.budget.dollars;
  if (changes.budget.hours) job.budget.hours = changes.budget.hours;
  if (changes.lane) job.lane = Lane(*changes.lane).address();
  job.sandbox = changes.sandbox.value_or(job.sandbox);
  job.require_speed = job.require_speed || changes.require_speed;
  if (!changes.archive.empty()) {
    require_archive(changes.archive);
    job.archive = fs::weakly_canonical(fs::absolute(changes.archive));
  }
  if (changes.accept_changes) {
    job.plugins.clear();
    pin_new_plugins(job);
  }
}

void check_workflow(const Workflow& workflow, const Mode& mode, const Strings& gates, const ActionResults& actions) {
  workflow.require_actions(actions);
  workflow.require_gates(gates);
  workflow.require_briefs([&](const std::string& brief) { return fs::exists(mode.brief_file(brief)); });
  for (const State& state : workflow.states()) {
    if (state.kind != State::Kind::spawn) continue;
    const fs::path brief = mode.brief_file(state.spawn.brief);
    check_brief(read_file(brief), brief);
    if (!state.spawn.backend.empty())
      blaming(state.where, [&] { choose_agent(state.spawn.backend, state.spawn.options); });
  }
}

Strings gate_names(const std::string& mode, const std::string& target) {
  if (const Product* product = load_mode(mode).product()) return product->gate_names();
  const GateRegistry registry(mode, target);
  Strings names;
  for (const Gate& gate : registry.gates()) names.push_back(gate.name);
  return names;
}

}  // namespace opsmith
