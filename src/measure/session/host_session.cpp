#include "measure/session/host_session.h"

#include <fmt/core.h>
#include <sys/resource.h>

#include "measure/session/fault_words.h"
#include "measure/session/syscall_filter.h"

namespace opsmith {
namespace {

constexpr double load_seconds = 10;

void limit_memory(const SessionSetup& setup, const Arena& arena, Command& command) {
  constexpr int64_t spare_memory = int64_t{2} << 30U;
  constexpr int64_t copies_of_the_tensors = 3;
  const int64_t memory = spare_memory + copies_of_the_tensors * static_cast<int64_t>(arena.size());
  if (setup.sanitized) {
    // The sanitizer reserves terabytes of addresses, so it keeps the limit itself. Its own records double the need.
    const int64_t mebibytes = 2 * memory >> 20U;
    command.environment["ASAN_OPTIONS"] =
        fmt::format("detect_leaks=0:quarantine_size_mb=16:max_allocation_size_mb={0}:hard_rss_limit_mb={0}", mebibytes);
    return;
  }
  // Each thread reserves addresses for a stack and for a heap of its own, which it hardly uses.
  constexpr int64_t addresses_per_thread = int64_t{80} << 20U;
  const auto likely_threads = static_cast<int64_t>(2 * setup.cores.size() + 8);
  command.limits[RLIMIT_AS] = memory + addresses_per_thread * likely_threads;
}

}  // namespace

RunnerLaunch host_launch(const SessionSetup& setup, const Arena& arena) {
  RunnerLaunch launch = plain_launch(setup);
  launch.command.environment["OMP_NUM_THREADS"] = std::to_string(setup.cores.size());
  limit_memory(setup, arena, launch.command);
  launch.policy.system_folders = setup.sanitized;
  Strings folders;
  for (const std::string& library : setup.libraries) {
    launch.policy.mounts.push_back({library, library});
    folders.push_back(fs::path(library).parent_path());
  }
  launch.command.environment["LD_LIBRARY_PATH"] = join(folders, ":");
  launch.find_report = sanitizer_summary;
  return launch;
}

std::unique_ptr<Session> start_host_session(const SessionSetup& setup, Arena& arena) {
  static const Fd filter = make_syscall_filter();
  RunnerLaunch launch = host_launch(setup, arena);
  launch.filter_fd = filter.get();
  return std::make_unique<HostSession>(setup, arena, std::move(launch));
}

HostSession::HostSession(const SessionSetup& setup, Arena& arena, RunnerLaunch launch, double slowdown)
    : setup_(setup), arena_(arena), runner_(setup, arena, std::move(launch)), slowdown_(slowdown) {}

void HostSession::open() {
  runner_.await_start();
  // With both ends on one core, as they are in a timing.
  runner_.freezer().pin({setup_.cores.front()});
  runner_.measure_handshake();
  runner_.freezer().pin(setup_.cores);
}

// A lone thread that may wake on any core often finds the tensors in another's caches, which can double its time. So
// once it has taken a case without starting a thread, it stays on the core that fills them.
std::vector<int> HostSession::cores_for(const Trial& trial) const {
  const bool stays = trial.is_timed && threadless_trial_ == trial.id;
  return stays ? std::vector{setup_.cores.front()} : setup_.cores;
}

CallFacts HostSession::run(const Truth& truth, const protocol::Arrangement& arrangement) {
  const Trial& trial = truth.trial();
  if (!std::exchange(is_loaded_, true)) {
    open();
    runner_.exchange(protocol::Verb::load, load_seconds);
  }
  const double limit = call_time_limit(truth, setup_, slowdown_);
  runner_.arrange(trial, arrangement, limit);
  runner_.freezer().pin(cores_for(trial));
  arena_.fill(arrangement, truth);
  if (trial.is_timed) arena_.read_through(arrangement);
  const double seconds = runner_.call(limit);
  threadless_trial_ = runner_.reply().threadless != 0 ? std::optional(trial.id) : std::nullopt;
  runner_.require_intact_bands();
  return {seconds};
}

}  // namespace opsmith
