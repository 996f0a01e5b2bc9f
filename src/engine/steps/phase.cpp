#include "engine/steps/phase.h"

#include <fmt/core.h>

#include <algorithm>

#include "engine/deliver/git.h"
#include "util/base/hash.h"
#include "util/base/log.h"
#include "util/data/json.h"

namespace opsmith {
namespace {

std::string attempt_branch(const Workspace& workspace, int phase, int attempt) {
  return workspace.phase_name(phase) + "/" + Workspace::attempt_name(attempt);
}

FileTree journalled_kernel(const Workspace& workspace, const PhaseHistory& phase, int attempt) {
  FileTree kernel = workspace.attempt_kernel(phase.number, attempt);
  if (tree_sha256(kernel) != phase.attempts.at(attempt).submission->source_sha256) {
    throw InputError({workspace.attempt_folder(phase.number, attempt) / stored::kernel},
                     fmt::format("has changed since it was handed in. The workspace's git branch {} has the original",
                                 attempt_branch(workspace, phase.number, attempt)));
  }
  return kernel;
}

/// Nothing where op.yaml's own baseline is meant.
std::optional<FileTree> baseline_kernel(const Phase& phase) {
  const Workspace& workspace = phase.workspace;
  const PhaseHistory& first = workspace.history.phases[phase.baseline.first_phase - 1];
  switch (phase.baseline.kind) {
    case OriginalBaseline::Kind::given: return read_tree(workspace.given_kernel_folder(first.number));
    case OriginalBaseline::Kind::own_kernel: return phase.op.starting_kernel();
    case OriginalBaseline::Kind::first_accepted: return journalled_kernel(workspace, first, *first.best);
    case OriginalBaseline::Kind::stated: break;
  }
  return std::nullopt;
}

}  // namespace

Request job_request(const Job& job, const Operator& op, Direction direction, const std::string& seed) {
  return {.op = op,
          .direction = direction,
          .target = job.target,
          .seed = seed,
          .hw = job.hw,
          .threads = job.threads,
          .sandbox = job.sandbox};
}

Phase::Phase(Recorder& recorder, int number)
    : recorder(recorder),
      workspace(recorder.workspace()),
      number(number),
      op(workspace.op()),
      direction(workspace.job.phases[number - 1].direction),
      mode(load_mode(workspace.job.phases[number - 1].mode)),
      gates(mode.name, workspace.job.target),
      baseline(OriginalBaseline::of(workspace, op, number)) {}

FileTree Phase::kernel_of(int attempt) const { return journalled_kernel(workspace, history(), attempt); }

const PhaseHistory* Phase::earlier_phase(Direction wanted) const {
  for (int index = number - 2; index >= 0; --index) {
    const PhaseHistory& earlier = workspace.history.phases[index];
    if (workspace.job.phases[index].direction == wanted && earlier.best) return &earlier;
  }
  return nullptr;
}

FileTree Phase::starting_kernel() const {
  if (fs::exists(workspace.given_kernel_folder(number))) return read_tree(workspace.given_kernel_folder(number));
  if (!mode.needs_kernel) return {};
  const PhaseHistory* earlier = earlier_phase(direction);
  return earlier != nullptr ? journalled_kernel(workspace, *earlier, *earlier->best) : op.starting_kernel();
}

Request Phase::preparation() const {
  Request request = job_request(workspace.job, op, direction, read_file(workspace.seed_file()));
  request.task = Task::prepare;
  return request;
}

Request Phase::request(Depth depth) const {
  Request request = job_request(workspace.job, op, direction, read_file(workspace.seed_file()));
  request.depth = depth;
  request.revealed_cases = workspace.history.revealed_cases;
  request.baseline = baseline_kernel(*this);
  return request;
}

void Phase::record(Event event) const {
  event.phase = number;
  recorder.record(std::move(event));
}

PhaseInfo Phase::info() const {
  return {.mode = mode.name,
          .manifest = *mode.manifest,
          .options = workspace.job.phases[number - 1].options,
          .op = op,
          .direction = direction,
          .target = workspace.job.target,
          .sandbox = workspace.job.sandbox,
          .folder = workspace.phase_folder(number)};
}

std::vector<AttemptInfo> Phase::attempts() const {
  std::vector<AttemptInfo> all;
  for (const auto& [id, made] : history().attempts) all.push_back(attempt(id));
  return all;
}

AttemptInfo Phase::attempt(int id) const {
  const Attempt& made = history().attempts.at(id);
  return {.id = id,
          .name = attempt_branch(workspace, number, id),
          .folder = folder_of(id),
          .role = made.assignment.role,
          .backend = made.submission ? made.submission->backend : "",
          .status = made.score ? std::optional(made.score->status) : std::nullopt,
          .in_latest_round = std::ranges::contains(history().latest_round(), id),
          .is_best = history().best == id};
}

FileTree Phase::files_of(int attempt) const {
  return history().attempts.at(attempt).has_kernel() ? kernel_of(attempt) : FileTree{};
}

void Phase::record_verdict(int attempt, const Verification& verdict, const std::string& why) const {
  if (!mode.delivers) throw InputError(mode.name + " delivers a kernel, and only the gates give a verdict on one");
  if (verdict.status == Status::skip) throw InputError("a verdict cannot have the status SKIP");
  write_json(this->attempt(attempt).folder / stored::verification, verdict);
  Score score = score_of(verdict);
  score.wins = score.correct();
  record({.event = Event::Kind::measured, .why = why, .attempt = attempt, .score = score});
  write_meta(*this, attempt);
}

std::string Phase::key(const Strings& parts) const {
  Strings seeded{read_file(workspace.seed_file())};
  seeded.append_range(parts);
  return sha256_of_parts(seeded);
}

void Phase::say(const std::string& text) const {
  log::info("{} {}: {}", workspace.job.op, workspace.phase_name(number), printable(text));
}

void commit_attempt(const Phase& phase, int attempt) {
  const Workspace& workspace = phase.workspace;
  const Attempt& made = phase.history().attempts.at(attempt);
  if (!made.has_kernel()) return;
  const fs::path repository = workspace.root / ".git";
  const std::string branch = attempt_branch(workspace, phase.number, attempt);
  if (git().has_branch(repository, branch)) return;
  const PhaseHistory* earlier = attempt == 0 ? phase.earlier_phase(phase.direction) : nullptr;
  const std::string parent = made.parent          ? attempt_branch(workspace, phase.number, *made.parent)
                             : earlier != nullptr ? attempt_branch(workspace, earlier->number, *earlier->best)
                                                  : "";
  const std::string subject = attempt == 0 ? branch : branch + ": " + made.assignment.role;
  git().commit_branch(repository, branch, parent, phase.kernel_of(attempt),
                      fmt::format("{}\n\n{}\n", subject, printable(made.submission->summary)));
}

void write_meta(const Phase& phase, int attempt) {
  const Attempt& made = phase.history().attempts.at(attempt);
  Json meta = {{"format", 1}, {"attempt", attempt}, {"parent", made.parent ? Json(*made.parent) : Json()}};
  meta.update(Json(made.assignment));
  meta.update(Json(*made.submission));
  meta["cost"] = made.cost;
  meta["stages"] = Json::array();
  put_field(meta, "score", made.score);
  const fs::path evidence_file = phase.folder_of(attempt) / stored::evidence;
  if (made.score && !made.is_repeat() && fs::exists(evidence_file)) {
    // A winner's second measurement finds every build cached, and would hide what they cost.
    const fs::path first = phase.folder_of(attempt) / stored::first_evidence;
    const Evidence evidence = read_evidence(fs::exists(first) ? first : evidence_file);
    meta["stages"] = evidence.stages;
    meta["seconds"] = evidence.seconds;
  }
  write_json(phase.folder_of(attempt) / stored::meta, meta);
}

}  // namespace opsmith
