#include "engine/plan.h"

#include <fmt/core.h>

#include <algorithm>

#include "agent/brief/brief.h"
#include "engine/deliver/archive.h"
#include "engine/steps/study.h"
#include "engine/workspace/pins.h"
#include "gates/registry.h"
#include "knowledge/scan.h"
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
  return a.op_sha256 == b.op_sha256 && a.target == b.target && a.hw == b.hw && a.threads == b.threads;
}

/// Whether `job` last read what a request names, if that names anything.
bool has_studied(const Job& job, const Study& wanted) {
  Study last;
  for (const PlannedPhase& phase : job.phases) last = phase.study.value_or(last);
  const auto is_same = [](const std::string& had, const std::string& path) {
    return had == fs::weakly_canonical(path);
  };
  return wanted.source.empty() || (is_same(last.source, wanted.source) && last.topic == wanted.topic &&
                                   std::ranges::equal(last.public_folders, wanted.public_folders, is_same));
}

/// The same command finds its workspace again, and any other gets a new one.
fs::path default_workspace(const Job& job, const RunRequest& request) {
  const Roster roster = choose_roster(request.settings.agents);
  for (int count = 1;; ++count) {
    fs::path root =
        fmt::format("{}/{}-{}{}", default_runs_folder, job.op, job.target, count > 1 ? fmt::format("-{}", count) : "");
    if (!Workspace::exists(root)) return root;
    const Job other = Workspace::open(root).job;
    if (is_same_subject(job, other) && other.kernel_sha256 == job.kernel_sha256 && other.modes() == request.modes &&
        other.roster.usual == roster.usual && other.roster.roles == roster.roles && has_studied(other, request.study)) {
      return root;
    }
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
    const std::string what = job.op_sha256 == wanted.op_sha256 ? "another --target, --hw or --threads"
                             : job.op == wanted.op             ? "another version of this operator"
                                                               : "the operator " + job.op;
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
    if ((list_starts_with(had, wanted) || list_ends_with(had, wanted)) && has_studied(workspace.job, request.study))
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
      job.phases, [&](const PlannedPhase& earlier) { return earlier.direction == direction && !earlier.study; });
  const bool has_own = direction == Direction::forward && !plan.op.starting_kernel().empty();
  if (mode.needs_kernel && !kernel && !follows && !has_own) {
    throw InputError({plan.op.origin}, fmt::format("{} needs a kernel to start from: give --kernel, put one in the "
                                                   "operator's kernel/, or run a mode that writes one first",
                                                   name));
  }
  const fs::path file = request.workflows.contains(name) ? request.workflows.at(name) : mode.workflow;
  const std::string text = read_file(file, Document::max_bytes);
  const Workflow workflow = Workflow::parse(text, file);
  check_workflow(workflow, mode, gate_names(name, job.target));
  job.phases.push_back({name, direction});
  if (mode.delivers_lessons) job.phases.back().study = checked_study(request.study, mode);
  plan.phases.push_back({static_cast<int>(job.phases.size()), mode, text, workflow, std::move(kernel)});
}

}  // namespace

Plan make_plan(const RunRequest& request) {
  Plan plan{.op = load_operator(request.op)};
  mfu::require_known_class(plan.op);
  load_target(request.target);
  if (!request.hw.empty()) mfu::load_profile(request.hw);
  if (request.modes.empty()) throw InputError("--mode names no mode");
  for (const auto& [mode, file] : request.workflows) {
    if (std::ranges::count(request.modes, mode) == 0)
      throw InputError("--workflow: " + unknown_name("mode", mode, request.modes));
  }
  const Study& study = request.study;
  if ((!study.source.empty() || !study.public_folders.empty() || !study.topic.empty()) &&
      std::ranges::none_of(request.modes, [](const std::string& mode) { return load_mode(mode).delivers_lessons; }))
    throw InputError(
        "--source, --public and --topic are for a mode that delivers lessons. A port's source is in op.yaml");
  std::optional<FileTree> kernel;
  if (!request.kernel.empty()) kernel = read_tree(request.kernel);

  const Job job{.op = plan.op.name,
                .op_sha256 = plan.op.sha256,
                .kernel_sha256 = kernel ? tree_sha256(*kernel) : "",
                .target = request.target,
                .hw = fs::is_regular_file(request.hw) ? fs::canonical(request.hw).string() : request.hw,
                .threads = request.threads};
  const fs::path root = request.workspace.empty() ? default_workspace(job, request) : request.workspace;
  plan.workspace = Workspace::exists(root) ? existing_workspace(root, job, request.settings)
                                           : new_workspace(root, job, request.settings);
  plan.earlier_phases = plan.workspace.job.phases.size();
  const Strings added = modes_to_add(plan.workspace, request, job.kernel_sha256);
  if (added.size() < request.modes.size()) kernel.reset();
  if (kernel) plan.workspace.job.kernel_sha256 = job.kernel_sha256;
  for (const std::string& mode : added)
    add_phase(plan, request, mode,
              load_mode(mode).delivers_lessons ? std::nullopt : std::exchange(kernel, std::nullopt));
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

void check_workflow(const Workflow& workflow, const Mode& mode, const Strings& gates) {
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
  if (load_mode(mode).delivers_lessons) return kb::scan_rules();
  const GateRegistry registry(mode, target);
  Strings names;
  for (const Gate& gate : registry.gates()) names.push_back(gate.name);
  return names;
}

}  // namespace opsmith
