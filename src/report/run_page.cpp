#include "report/run_page.h"

#include <algorithm>
#include <ranges>
#include <unordered_map>

#include "util/data/document.h"
#include "util/data/json.h"

namespace opsmith::report {

OPSMITH_DEFINE_JSON(Visit, state, why, facts, seconds, attempts)
OPSMITH_DEFINE_JSON(Observations, planned_trials, trials, held_back_trials, repeated_trials, values, sanitizer_trials,
                    imported_symbols, build_log, seconds)
OPSMITH_DEFINE_JSON(AttemptDetail, approach, promoted, verification, observed, files, notes)
OPSMITH_DEFINE_JSON(PhaseDetail, path, attempts)
OPSMITH_DEFINE_JSON(RunPage, summary, description, lane, started, phases, sources)

namespace {

constexpr size_t shown_precision_cases = 6;
constexpr size_t shown_text_bytes = 16000;

/// A served page can be read by an agent that shares the network, so it must not give away the sizes of held-back
/// cases.
Verification abridged(Verification verification) {
  std::vector<PrecisionCase>& cases = verification.precision.cases;
  std::ranges::stable_sort(cases, std::greater{}, [](const PrecisionCase& each) {
    const auto share = [](double error, double limit) { return limit > 0 ? error / limit : 0; };
    return std::pair(each.status == Status::fail,
                     std::max(share(each.mean_error, each.mean_limit), share(each.max_error, each.max_limit)));
  });
  cases.resize(std::min(cases.size(), shown_precision_cases));
  for (PrecisionCase& each : cases) {
    if (each.kind == CaseKind::held_back) each.dims.clear();
  }
  for (auto& [name, verdict] : verification.gates) verdict.detail = head(verdict.detail, shown_text_bytes);
  return verification;
}

Observations observations_of(const Evidence& evidence) {
  Observations observed{.planned_trials = evidence.planned_trials, .seconds = evidence.seconds};
  for (const TrialEvidence& trial : evidence.trials) {
    ++observed.trials;
    if (trial.id.kind == CaseKind::held_back) ++observed.held_back_trials;
    if (trial.runs > 1) ++observed.repeated_trials;
    for (const OutputEvidence& output : trial.outputs) observed.values += output.values;
  }
  if (evidence.sanitizer) observed.sanitizer_trials = evidence.sanitizer->trials;
  if (evidence.build) {
    observed.imported_symbols = evidence.build->imported_symbols;
    observed.build_log = head(evidence.build->log, shown_text_bytes);
  }
  return observed;
}

class RunReader {
 public:
  RunReader(const Confined& confined, const fs::path& folder, Allowance allowance)
      : confined_(confined), workspace_(open_workspace(confined, folder)), left_(allowance) {}

  RunPage read() && {
    page_.summary = summarize(workspace_, workspace_.in_use());
    page_.summary.workspace = workspace_.root.filename();
    page_.lane = workspace_.job.lane;
    page_.description = description();
    for (PhaseSummary& phase : page_.summary.phases) {
      if (phase.kernel) phase.kernel = fs::path(*phase.kernel).lexically_relative(workspace_.root);
      page_.phases.emplace_back().attempts.resize(phase.attempts.size());
    }
    read_paths();
    for (const bool best : {true, false}) {
      for (const PhaseHistory& phase : std::views::reverse(workspace_.history.phases)) read_attempts(phase, best);
    }
    return std::move(page_);
  }

 private:
  std::string description() const {
    try {
      return Document::load(confined_.inside(workspace_.op_folder() / "op.yaml"), "")["description"].text();
    } catch (const InputError& error) {
      return confined_.without_place(error.what());
    }
  }

  void read_paths() {
    using enum Event::Kind;
    double elapsed = 0;
    for (const Event& event : workspace_.events()) {
      if (page_.started.empty()) page_.started = event.ts;
      // The journal may have grown since the workspace was opened.
      if (event.phase < 1 || event.phase > std::ssize(workspace_.history.phases)) break;
      std::vector<Visit>& path = page_.phases[event.phase - 1].path;
      if (!path.empty()) path.back().seconds += std::max(0.0, event.elapsed - elapsed);
      elapsed = event.elapsed;
      if (event.event == phase_started || event.event == transition || event.event == reopened)
        path.push_back({event.to_state, event.why, event.facts});
      if (path.empty() || !event.attempt) continue;
      if (event.event == attempt_started) path.back().attempts.push_back(*event.attempt);
      if (event.event == attempt_withdrawn) std::erase(path.back().attempts, *event.attempt);
    }
  }

  void read_attempts(const PhaseHistory& phase, bool best) {
    auto detail = page_.phases[phase.number - 1].attempts.rbegin();
    for (const auto& [id, attempt] : std::views::reverse(phase.attempts)) {
      if ((phase.best == id) == best) *detail = read_attempt(phase.number, attempt);
      ++detail;
    }
  }

  AttemptDetail read_attempt(int phase, const Attempt& attempt) {
    AttemptDetail detail{.approach = attempt.assignment.approach, .promoted = attempt.promoted};
    const fs::path folder = workspace_.attempt_folder(phase, attempt.id);
    const auto noting_faults = [&](const auto& read) {
      try {
        read();
      } catch (const InputError& error) {
        detail.notes.push_back(confined_.without_place(error.what()));
      } catch (const fs::filesystem_error& error) {
        detail.notes.push_back(confined_.without_place(error.what()));
      }
    };
    if (attempt.score) {
      noting_faults(
          [&] { detail.verification = abridged(read_verification(confined_.inside(folder / stored::verification))); });
    }
    if (!attempt.has_kernel()) return detail;
    if (attempt.score && left_.evidence_files > 0 && !attempt.score->evidence_sha256.empty()) {
      --left_.evidence_files;
      noting_faults(
          [&] { detail.observed = observations_of(read_evidence(confined_.inside(folder / stored::evidence))); });
    }
    noting_faults([&] {
      confined_.inside(folder / stored::kernel);
      add_kernel(workspace_.attempt_kernel(phase, attempt.id), detail);
    });
    return detail;
  }

  void add_kernel(const FileTree& kernel, AttemptDetail& detail) {
    size_t new_bytes = 0;
    for (const auto& [name, text] : kernel) new_bytes += places_.contains(text) ? 0 : text.size();
    if (new_bytes > left_.source_bytes) {
      detail.notes.emplace_back("Its source is left out to keep this file small.");
      return;
    }
    left_.source_bytes -= new_bytes;
    detail.files.emplace();
    for (const auto& [name, text] : kernel) {
      const auto [place, is_new] = places_.emplace(text, page_.sources.size());
      if (is_new) page_.sources.push_back(text);
      (*detail.files)[name] = place->second;
    }
  }

  const Confined& confined_;
  Workspace workspace_;
  Allowance left_;
  RunPage page_;
  std::unordered_map<std::string, size_t> places_;
};

}  // namespace

Allowance Allowance::among(size_t runs) {
  constexpr Allowance whole_file{size_t{256} << 20U, 1000};
  const Allowance alone;
  return {std::min(alone.source_bytes, whole_file.source_bytes / runs),
          std::clamp<size_t>(whole_file.evidence_files / runs, 1, alone.evidence_files)};
}

Workspace open_workspace(const Confined& confined, const fs::path& folder) {
  const Workspace names{confined.inside(folder)};
  for (const fs::path& file : {names.job_file(), names.journal_file(), names.lock_file()}) confined.inside(file);
  return Workspace::open(folder);
}

RunPage read_run_page(const Confined& confined, const fs::path& folder, Allowance allowance) {
  return RunReader(confined, folder, allowance).read();
}

}  // namespace opsmith::report
