#include "review/conformance/capture.h"

#include <fmt/core.h>

#include <algorithm>
#include <mutex>

#include "engine/workspace/workspace.h"
#include "gates/registry.h"
#include "plugin/mode.h"
#include "review/conformance/probes.h"
#include "util/base/hash.h"
#include "util/base/log.h"
#include "util/base/parallel.h"
#include "util/data/enum_name.h"
#include "util/data/json.h"

namespace opsmith::review {
namespace {

/// By mode and target.
using Registries = std::map<std::pair<std::string, std::string>, GateRegistry>;

/// A verdict's detail is left out: it is prose, and may name a place on this machine.
std::optional<std::string> recorded_form(const Verdict& verdict) {
  if (verdict.verdict == Verdict::Kind::pass) return std::nullopt;
  if (verdict.verdict == Verdict::Kind::fail) return verdict.reason;
  return fmt::format("{}: {}", verdict.refuses() ? words::exception : words::skip, verdict.reason);
}

/// Judges one workspace's attempts again.
class Replay {
 public:
  explicit Replay(const Fixture& fixture)
      : name_(fixture.name),
        workspace_(Workspace::open(fixture.folder)),
        op_(workspace_.op()),
        hashed_{tree_sha256(op_.files), workspace_.job.target} {}

  SnapshotWriter run(const Registries& registries) && {
    for (const PhaseHistory& phase : workspace_.history.phases) {
      const PlannedPhase& planned = workspace_.job.phases.at(phase.number - 1);
      if (planned.delivers) continue;
      const auto registry = registries.find({planned.mode, workspace_.job.target});
      if (registry == registries.end()) {
        throw InputError({workspace_.job_file()},
                         fmt::format("needs the mode '{}' and the target '{}': add their folders to "
                                     "OPSMITH_PLUGIN_PATH",
                                     planned.mode, workspace_.job.target));
      }
      replay_phase(name_ + "/" + workspace_.phase_name(phase.number), phase, registry->second);
      probe_cases(planned.mode, op_, planned.direction, snapshot_);
    }
    if (snapshot_.count(Section::verdicts) == 0)
      throw InputError({workspace_.root}, "has no measured attempt to replay");
    snapshot_.add(Section::fixtures, name_, sha256_of_parts(hashed_));
    return std::move(snapshot_);
  }

 private:
  void replay_phase(const std::string& key, const PhaseHistory& phase, const GateRegistry& registry) {
    for (const auto& [id, attempt] : phase.attempts) {
      if (attempt.score)
        replay_folder(key + "/" + Workspace::attempt_name(id), workspace_.attempt_folder(phase.number, id), registry);
    }
    const fs::path delivery = workspace_.phase_folder(phase.number);
    if (fs::exists(delivery / stored::evidence)) replay_folder(key + "/delivered", delivery, registry);
  }

  void replay_folder(const std::string& key, const fs::path& folder, const GateRegistry& registry) {
    const Verification verification = judge_folder(key, folder, registry);
    snapshot_.add(Section::statuses, key, enum_name(verification.status));
    for (const auto& [gate, verdict] : verification.gates) {
      snapshot_.add(Section::verdicts, key + "/" + gate, recorded_form(verdict));
      if (verdict.reason == "GATE_THREW") log::warn("{}/{} threw: {}", key, gate, verdict.detail);
    }
  }

  /// A kernel that was refused unread has no evidence, and the gates say so themselves.
  Verification judge_folder(const std::string& key, const fs::path& folder, const GateRegistry& registry) {
    const fs::path evidence = folder / stored::evidence;
    try {
      const FileTree kernel = fs::exists(folder / stored::kernel) ? read_tree(folder / stored::kernel) : FileTree{};
      const bool measured = fs::exists(evidence);
      hashed_.insert(hashed_.end(),
                     {key.substr(name_.size()), tree_sha256(kernel), measured ? sha256(read_file(evidence)) : ""});
      return registry.judge(op_, kernel, measured ? read_evidence(evidence) : Evidence{});
    } catch (const InputError& error) {
      log::warn("{} cannot be judged: {}", key, error.what());
      Verification refused;
      for (const Gate& gate : registry.gates()) refused.gates[gate.name] = Verdict::error("UNREADABLE", "");
      return refused;
    }
  }

  std::string name_;
  Workspace workspace_;
  Operator op_;
  Strings hashed_;  ///< all that the gates have read
  SnapshotWriter snapshot_;
};

Registries load_registries() {
  Registries registries;
  for (const std::string& mode : keys_of(plugin_folders(PluginKind::mode))) {
    if (load_mode(mode).delivers) continue;
    for (const std::string& target : keys_of(plugin_folders(PluginKind::target)))
      registries.try_emplace({mode, target}, mode, target);
  }
  return registries;
}

void require_distinct_names(const std::vector<Fixture>& fixtures) {
  std::map<std::string, fs::path> seen;
  for (const auto& [name, folder] : fixtures) {
    if (seen.emplace(name, folder).second) continue;
    throw InputError({folder},
                     fmt::format("has the same name as {}, so their keys would collide", seen.at(name).string()));
  }
}

}  // namespace

std::vector<Fixture> find_fixtures(const fs::path& folder) {
  if (!fs::is_directory(folder)) throw InputError({folder}, "is not a folder");
  if (Workspace::exists(folder)) return {{fs::canonical(folder).filename(), folder}};
  std::vector<Fixture> fixtures;
  for (const fs::path& child : fs::directory_iterator(folder)) {
    if (fs::is_directory(child) && Workspace::exists(child)) fixtures.push_back({child.filename(), child});
  }
  if (fixtures.empty()) throw InputError({folder}, "is not a workspace, and holds none");
  std::ranges::sort(fixtures, {}, &Fixture::name);
  return fixtures;
}

SnapshotWriter capture(const std::vector<Fixture>& fixtures) {
  require_distinct_names(fixtures);
  const Registries registries = load_registries();
  SnapshotWriter snapshot;
  std::mutex mutex;
  parallel_for(fixtures.size(), usable_cores().size(), [&](size_t index) {
    SnapshotWriter part = Replay(fixtures[index]).run(registries);
    const std::scoped_lock lock(mutex);
    snapshot.merge(std::move(part));
  });
  for (const auto& [names, registry] : registries) probe_gates(names.first, registry, snapshot);
  for (const std::string& name : keys_of(plugin_folders(PluginKind::mode))) {
    const Mode mode = load_mode(name);
    const Workflow workflow = Workflow::load(mode.workflow);
    probe_routes(name, workflow, snapshot);
    probe_results(name, workflow, mode.action_results(), snapshot);
  }
  probe_scan(snapshot);
  probe_sandbox(snapshot);
  return snapshot;
}

}  // namespace opsmith::review
