// A kernel that its language's interpreter runs. The interpreter loads the host's runner as a library.

#include <fmt/core.h>
#include <sys/resource.h>

#include "measure/session/runner_process.h"
#include "measure/session/syscall_filter.h"
#include "util/data/json.h"

namespace opsmith {
namespace {

/// For one trial. How long an interpreter needs cannot be told from the reference, and it watches for endless loops
/// itself. So this is no limit on the kernel.
constexpr double interpreter_seconds = 1800;

RunnerLaunch interpreter_launch(const SessionSetup& setup, const Arena& arena) {
  RunnerLaunch launch = plain_launch(setup);
  Command& command = launch.command;
  const Strings words = expand_command(setup.interpreter->command,
                                       {{"{runner}", {command.argv.at(0)}}, {"{library}", {command.argv.at(1)}}});
  const Program program = locate_program(words.front());
  command.argv = program.words;
  command.argv.insert(command.argv.end(), words.begin() + 1, words.end());
  command.environment.insert(program.environment.begin(), program.environment.end());
  command.directory = "/kernel/source";

  constexpr int64_t interpreter_memory = int64_t{8} << 30U;
  constexpr int64_t copies_of_the_tensors = 4;
  command.limits[RLIMIT_DATA] = interpreter_memory + copies_of_the_tensors * static_cast<int64_t>(arena.size());
  launch.policy.mounts.push_back({{}, "/tmp"});
  launch.policy.add_system_programs();
  launch.policy.mounts.append_range(program.mounts);
  return launch;
}

/// Gives `fault` the kind and the words of the interpreter's report, if it has printed one.
/// runner/interpreted_runner.cpp has the form.
void take_report(const std::string& printed, Fault& fault) {
  using enum Fault::Kind;
  for (const std::string& line : split(printed, '\n')) {
    const auto text_of_kind = [&](const std::string& kind) {
      const std::string mark = fmt::format("opsmith {}: ", kind);
      return line.starts_with(mark) ? printable(head(line.substr(mark.size()), 1000)) : "";
    };
    if (const std::string text = text_of_kind("unable"); !text.empty()) throw SurroundingsError(text);
    for (const Fault::Kind kind : {out_of_bounds, input_modified, timed_out, device_error}) {
      if (const std::string text = text_of_kind(Json(kind)); !text.empty()) fault = {kind, fault.trial, text};
    }
  }
}

class InterpretedSession : public Session {
 public:
  InterpretedSession(const SessionSetup& setup, Arena& arena, RunnerLaunch launch)
      : arena_(arena), runner_(setup, arena, std::move(launch)) {}

  void await_start() override { runner_.await_start(); }
  void open() override { runner_.await_start(); }
  void finish() override {}

  CallFacts run(const Truth& truth, size_t first_call, const protocol::Arrangement& arrangement) override {
    try {
      if (!std::exchange(is_loaded_, true)) {
        open();
        runner_.exchange(protocol::Verb::load, interpreter_seconds);
      }
      if (first_call == 0) runner_.arrange(truth.trial(), arrangement, interpreter_seconds);
      arena_.fill(arrangement, truth, first_call);
      const double seconds = runner_.call(interpreter_seconds);
      runner_.require_intact_bands();
      return {.seconds = seconds};
    } catch (KernelFault& thrown) {
      if (thrown.fault.kind == Fault::Kind::timed_out) {
        throw SurroundingsError(
            fmt::format("the interpreter needs more than {} seconds for {}. Make that case smaller.",
                        interpreter_seconds, truth.trial().id.describe()));
      }
      take_report(runner_.take_printed(), thrown.fault);
      throw;
    }
  }

 private:
  Arena& arena_;
  RunnerProcess runner_;
  bool is_loaded_ = false;
};

}  // namespace

std::unique_ptr<Session> start_interpreted_session(const SessionSetup& setup, Arena& arena) {
  const Fd filter = make_launcher_filter();
  RunnerLaunch launch = interpreter_launch(setup, arena);
  launch.filter_fd = filter.get();
  return std::make_unique<InterpretedSession>(setup, arena, std::move(launch));
}

}  // namespace opsmith
