#include "agent/program/program.h"

#include <fmt/core.h>
#include <sysexits.h>

#include <algorithm>

#include "agent/program/launch.h"
#include "agent/program/supervisor.h"
#include "agent/support/check.h"
#include "agent/support/secrets.h"
#include "util/fs/paths.h"

namespace opsmith {
namespace {

/// The sandbox or the program's interpreter failed, so no agent ever saw the brief.
bool never_started(const ProgramEnd& end) {
  return end.out.empty() && (end.err.starts_with("bwrap: ") || end.err.starts_with("/usr/bin/env: "));
}

/// kernel/ is all that passes from one turn to the next, so it is where an agent could plant instructions.
void withhold_files(const fs::path& kernel, const Strings& patterns) {
  std::vector<fs::path> found;
  for (const auto& entry : fs::recursive_directory_iterator(kernel)) {
    if (matches_any(patterns, entry.path().filename())) found.push_back(entry.path());
  }
  for (const fs::path& path : found) fs::remove_all(path);
}

class ProgramBackend : public Backend {
 public:
  explicit ProgramBackend(const Plugin& plugin)
      : plugin_(plugin),
        spawn_(plugin.manifest["spawn"]),
        rules_(read_event_rules(spawn_["events"])),
        needs_result_(spawn_["needs_result"].flag()) {}

  void require_ready(const BackendOptions& options) const override {
    const TemplateValues values = launch_values(spawn_, options, std::nullopt);
    locate_program(plugin_, values);
    const Strings keys = spawn_["keys"].texts();
    const auto is_set = [](const std::string& name) { return environment_variable(name).has_value(); };
    const auto is_given = [&](const std::string& name) { return options.contains(name) && !options.at(name).empty(); };
    if (keys.empty() || std::ranges::any_of(keys, is_set) || is_given("env") ||
        std::ranges::any_of(spawn_["keyless_with"].texts(), is_given) ||
        std::ranges::any_of(login_files(spawn_), &LoginFile::exists)) {
      return;
    }
    throw SurroundingsError(
        fmt::format("{} has no login: log in with the program itself, or set {}", plugin_.name, keys[0]));
  }

  Strings secrets(const BackendOptions& options) const override {
    Strings secrets = secrets_in(passed_environment(spawn_, options), spawn_["keys"].texts());
    for (const LoginFile& login : login_files(spawn_)) secrets.append_range(login.secrets());
    return secrets;
  }

  Envelope run(const Turn& turn) const override {
    withhold_files(turn.scratch / "kernel", spawn_["withheld"].texts());
    const AgentLaunch launch(plugin_, turn);
    const CheckServer checks(launch.socket(), turn.check);
    EventReader events(rules_);
    Turn watched = turn;
    if (spawn_["keeps_budget"].flag()) watched.dollars_left.reset();
    const ProgramEnd end = supervise(launch.command(), launch.policy(), watched, events);
    Envelope envelope = events.envelope();
    if (events.must_stop() && envelope.text.empty()) envelope.text = "the model's service keeps failing";
    const bool exited_badly = end.status && !end.status->ok();
    if (events.has_result() && (envelope.outcome != Envelope::Outcome::finished || !exited_badly)) return envelope;

    envelope.outcome = outcome_without_result(end, events);
    if (!end.status) {
      envelope.text = end.overdue + (envelope.text.empty() ? "" : "; its last words: " + envelope.text);
    } else if (envelope.outcome == Envelope::Outcome::finished) {
      envelope.text = end.out;
    } else {
      envelope.text = fmt::format("it ended with {}{}: {}", end.status->describe(),
                                  exited_badly ? "" : " and no result", end.err.empty() ? end.out : end.err);
    }
    if (exited_badly && turn.sandbox != SandboxKind::none && end.err.contains("No such file")) {
      envelope.text = "the sandbox may hide a file that it needs (see -B read); " + envelope.text;
    }
    return envelope;
  }

 private:
  Envelope::Outcome outcome_without_result(const ProgramEnd& end, const EventReader& events) const {
    using Outcome = Envelope::Outcome;
    // Agent programs retry a dead service without printing anything. If the model never answered, a time-out is the
    // service's fault and costs no attempt.
    const bool unanswered = needs_result_ && !events.model_answered();
    if (!end.status) return unanswered ? Outcome::unavailable : Outcome::timed_out;
    if (end.status->ok()) return needs_result_ ? Outcome::failed : Outcome::finished;
    if (end.status->code == EX_TEMPFAIL) return Outcome::unavailable;
    if (end.status->code == EX_NOPERM || unanswered || never_started(end)) return Outcome::rejected;
    return Outcome::failed;
  }

  Plugin plugin_;
  Document spawn_;
  std::vector<EventRule> rules_;
  bool needs_result_;
};

}  // namespace

std::unique_ptr<Backend> make_program_backend(const Plugin& plugin) { return std::make_unique<ProgramBackend>(plugin); }

}  // namespace opsmith
