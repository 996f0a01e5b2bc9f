#include "agent/turn/turn.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "agent/config/backends.h"
#include "agent/support/check.h"
#include "agent/support/options.h"
#include "agent/support/retry.h"
#include "agent/support/secrets.h"
#include "agent/turn/check_meter.h"
#include "agent/turn/recording.h"
#include "agent/turn/scratch.h"
#include "agent/turn/turn_store.h"
#include "util/base/clock.h"
#include "util/base/interrupt.h"
#include "util/base/log.h"
#include "util/data/json.h"
#include "util/fs/durable.h"
#include "util/fs/paths.h"

namespace opsmith {
namespace {

using TurnOutcome = Envelope::Outcome;

constexpr size_t max_said_bytes = 2000;
/// For the turn's log and edits, and for storing them.
constexpr size_t room_for_a_turn = size_t{1} << 20U;

FileTree given_files(const TurnRequest& request) {
  const Operator& op = request.facts.op;
  FileTree files = op.files;
  std::erase_if(files, [](const auto& file) { return file.first.starts_with("kernel/"); });
  files.insert(request.reading.begin(), request.reading.end());
  const Target& target = request.facts.target;
  for (const Language* language : {&target.language_named(request.facts.language), &target.own_language()}) {
    for (auto& [name, text] : language->bindings(op, request.facts.direction, op.dtypes.at(0))) files[name] = text;
  }
  files[brief_file_name] = request.brief;
  return files;
}

Strings top_names(const FileTree& files) {
  std::set<std::string> names;
  for (const auto& [name, bytes] : files) names.insert(name.substr(0, name.find('/')));
  return {names.begin(), names.end()};
}

std::vector<fs::path> hidden_folders(const TurnRequest& request) {
  std::vector<fs::path> wanted = request.hidden;
  const fs::path op = fs::weakly_canonical(request.facts.op.origin);
  wanted.insert(wanted.end(), {op, cache_dir(), config_dir(), environment_variable("HOME").value_or("")});
  // The parent is hidden too, as other operators and their kernels may lie there. But not if it is a prefix such as
  // /usr/local, whose programs the agent needs.
  if (!fs::exists(op.parent_path() / "bin")) wanted.push_back(op.parent_path());
  std::vector<fs::path> hidden;
  for (const fs::path& folder : wanted) {
    if (fs::is_directory(folder)) hidden.push_back(fs::canonical(folder));
  }
  return hidden;
}

TurnLimits limits_from(const BackendOptions& options) {
  const auto seconds = [&](const char* name) { return number_option(options, name).value_or(0); };
  TurnLimits limits{.wall = seconds("timeout"),
                    .idle = seconds("idle_timeout"),
                    .progress = seconds("progress_timeout"),
                    .grace = seconds("grace")};
  limits.checks = number_option(options, "max_check_time").value_or(std::max(limits.checks, limits.wall));
  return limits;
}

/// One call of take_turn.
class TurnTaker {
 public:
  TurnTaker(const TurnRequest& request, Pacer& pacer)
      : request_(request),
        pacer_(pacer),
        backend_(backend_code(request.agent.backend)),
        given_(given_files(request)),
        marker_(request.folder / WaitingTurn::file_name),
        turn_(make_turn()),
        check_meter_(turn_.limits.checks),
        store_(request.folder),
        spent_(store_.unreported_usage()) {}

  TurnResult take() {
    const std::optional<TurnResult> stored = store_.result();
    TurnResult result = stored ? *stored : play();
    if (result.envelope.outcome != TurnOutcome::waiting && fs::exists(turn_.scratch)) clear_up(result);
    return result;
  }

 private:
  TurnResult play() {
    const bool was_finished = !turn_.resumed && has_handed_off(turn_.scratch);
    TurnResult result{.envelope = was_finished ? Envelope{.usage = spent_} : start_agent()};
    if (result.envelope.outcome == TurnOutcome::waiting) {
      leave_marker();
    } else if (result.envelope.outcome != TurnOutcome::exhausted) {
      collect(result);
      store_.save_result(result);
    }
    return result;
  }

  Envelope start_agent() {
    save_file(request_.folder / "brief.md", request_.brief);
    if (!turn_.resumed) renew_scratch();
    for (const fs::path& folder : {request_.folder, fs::temp_directory_path()})
      require_disk_room(folder, room_for_a_turn);
    return run_until_served();
  }

  /// Records the turn and removes its scratch folder, in that order. If the engine is killed in between, the next one
  /// finds the folder and so knows to do this again.
  void clear_up(const TurnResult& result) const {
    if (result.kernel && !request_.recording.empty()) {
      record_turn(request_.recording, request_.facts.op.name, request_.agent.backend, turn_, *result.kernel,
                  result.handoff);
    }
    store_.forget_unreported_usage();
    // A person's folder stays: it may hold their notes.
    if (!turn_.resumed) remove_folder(turn_.scratch);
  }

  Turn make_turn() const {
    const BriefFacts& facts = request_.facts;
    Turn turn{.brief = request_.brief,
              .scratch = fs::weakly_canonical(fs::absolute(request_.folder / "scratch")),
              .stream = request_.folder / "stream.log",
              .mode = facts.mode,
              .role = facts.role,
              .phase = request_.phase,
              .attempt = facts.attempt,
              .options = with_defaults(backend_plugin(request_.agent.backend), request_.agent.options),
              .sandbox = request_.sandbox,
              .direction = facts.direction,
              .start = request_.kernel,
              .given = top_names(given_),
              .hidden = hidden_folders(request_)};
    turn.limits = limits_from(turn.options);
    turn.phase_key = fmt::format("{} {}", request_.phase, fs::absolute(request_.folder).parent_path().string());
    turn.secrets = backend_.secrets(turn.options);
    turn.resumed = fs::exists(marker_) && fs::exists(turn.scratch);
    return turn;
  }

  /// Every start gets a clean folder, with only the edits of kernel/ that an earlier start left.
  void renew_scratch() {
    FileTree kernel = request_.kernel;
    try {
      if (fs::exists(turn_.scratch)) kernel = freeze_kernel(turn_.scratch, turn_.secrets);
    } catch (const InputError& error) {
      log::warn("the edits of an earlier start are dropped: {}", said(error.what()));
    }
    lay_out_scratch(turn_.scratch, given_, kernel);
    if (kernel != request_.kernel) {
      turn_.brief = request_.brief + "\nAn earlier start of this turn was cut short. kernel/ holds its edits.\n";
    }
  }

  /// Stores the usage that is not in the journal yet, so that it is still counted if the engine is killed.
  void note_unreported(const Usage& usage) const {
    store_.save_unreported_usage(usage);
    pacer_.note_usage(usage);
  }

  double seconds_left() const { return request_.seconds_left.value_or(INFINITY) - clock_.seconds(); }

  Envelope run_once() {
    Turn turn = turn_;
    turn.limits.deadline = seconds_left();
    turn.limits.wall = std::min(turn.limits.wall, turn.limits.deadline);
    turn.check = [this, secrets = turn.secrets](const FileTree& kernel) {
      require_no_secret(kernel, secrets);
      return check_meter_.run(request_.check, kernel);
    };
    turn.seconds_in_checks = [this] { return check_meter_.seconds(); };
    if (request_.dollars_left) turn.dollars_left = std::max(*request_.dollars_left - spent_.dollars, 0.0);
    turn.note_usage = [this](const Usage& so_far) { note_unreported(priced(so_far, turn_.options) += spent_); };
    Envelope envelope = backend_.run(turn);
    learn_renewed_secrets();
    spent_ += priced(envelope.usage, turn_.options);
    note_unreported(spent_);
    if (request_.dollars_left && spent_.output_tokens > 0 && spent_.dollars == 0) {
      log::warn("{} reports no cost, so the budget in dollars cannot hold; give -B price_input and -B price_output",
                request_.agent.backend);
    }
    envelope.text = said(envelope.text);
    envelope.usage = spent_;
    envelope.seconds = clock_.seconds();
    return envelope;
  }

  /// A login may have been renewed during the turn, and its new tokens printed.
  void learn_renewed_secrets() {
    const size_t known = turn_.secrets.size();
    for (const std::string& secret : backend_.secrets(turn_.options)) {
      if (!std::ranges::contains(turn_.secrets, secret)) turn_.secrets.push_back(secret);
    }
    if (turn_.secrets.size() > known && fs::exists(turn_.stream)) {
      write_file(turn_.stream, redact(read_file(turn_.stream), turn_.secrets));
    }
  }

  Envelope run_until_served() {
    for (int failures = 1;; ++failures) {
      pacer_.wait_to_try();
      Envelope envelope = run_once();
      // A scheduler signals all processes of a job, and the agent may die before our own signal arrives. This short
      // sleep throws Interrupted in that case, so that the agent is not blamed.
      if (envelope.outcome == TurnOutcome::failed) interruptible_sleep(0.1);
      if (envelope.outcome != TurnOutcome::unavailable && envelope.outcome != TurnOutcome::rejected) return envelope;
      if (!turn_.resumed) renew_scratch();
      const double wait = retry_wait(envelope, failures, turn_.options);
      if (const auto reason = reason_to_give_up(envelope, failures, wait)) {
        store_.forget_unreported_usage();
        const std::string why = fmt::format("the {} backend {}: {}", request_.agent.backend, *reason, envelope.text);
        pacer_.note_given_up(why);
        throw BackendUnavailable(why, spent_);
      }
      pacer_.note_unavailable(wait);
      log::info("{} is unavailable ({}); trying again in {:.0f} s", request_.agent.backend, head(envelope.text, 200),
                wait);
      interruptible_sleep(wait);
    }
  }

  std::optional<std::string> reason_to_give_up(const Envelope& envelope, int failures, double wait) const {
    if (envelope.outcome == TurnOutcome::rejected) return "cannot work as it is set up";
    if (failures > number_option(turn_.options, "retries")) {
      return fmt::format("is still unavailable after {} tries (-B retries)", failures);
    }
    if (wait >= seconds_left()) return fmt::format("is unavailable for {:.0f} s, past the run's deadline", wait);
    if (!request_.seconds_left && wait > number_option(turn_.options, "max_wait")) {
      return fmt::format("is unavailable for {:.0f} s, longer than -B max_wait", wait);
    }
    if (request_.dollars_left && spent_.dollars >= *request_.dollars_left) return "is unavailable, with no budget left";
    return std::nullopt;
  }

  void leave_marker() const {
    const BriefFacts& facts = request_.facts;
    const Request check{.op = facts.op,
                        .direction = facts.direction,
                        .target = facts.target.name,
                        .depth = Depth::quick,
                        .hw = request_.hw,
                        .threads = facts.op.threads,
                        .sandbox = request_.sandbox};
    write_json(marker_, WaitingTurn{.mode = facts.mode, .lane = request_.lane, .request = check});
  }

  void collect(TurnResult& result) const {
    try {
      result.kernel = freeze_kernel(turn_.scratch, turn_.secrets);
    } catch (const InputError& error) {
      result.refusal = said(replace_all(error.what(), turn_.scratch.string() + "/", ""));
    }
    Handoff& handoff = result.handoff;
    try {
      handoff = read_handoff(turn_.scratch);
    } catch (const std::exception& error) {
      handoff.summary = "(ignored) " + replace_all(error.what(), turn_.scratch.string() + "/", "");
    }
    handoff.summary = said(handoff.summary.empty() ? result.envelope.text : handoff.summary);
    for (auto& lesson : handoff.lessons) lesson = said(lesson);
    for (auto& name : handoff.cited) name = said(name);
  }

  /// An agent's words, fit to store and to show.
  std::string said(const std::string& words) const {
    return head(redact(printable(std::string(trim(words))), turn_.secrets), max_said_bytes);
  }

  const TurnRequest& request_;
  Pacer& pacer_;
  const Backend& backend_;
  FileTree given_;
  fs::path marker_;
  Turn turn_;
  CheckMeter check_meter_;
  TurnStore store_;
  Usage spent_;
  Stopwatch clock_;
};

}  // namespace

TurnResult take_turn(const TurnRequest& request, Pacer& pacer) {
  TurnResult result = TurnTaker(request, pacer).take();
  pacer.note_usage(result.envelope.usage);
  pacer.note_finished();
  return result;
}

TurnResult take_turn(const TurnRequest& request) {
  Pacer alone;
  return take_turn(request, alone);
}

}  // namespace opsmith
