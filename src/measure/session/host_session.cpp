#include "measure/session/host_session.h"

#include <fmt/core.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>

#include "measure/session/cold_start.h"
#include "measure/session/fault_words.h"
#include "measure/session/syscall_filter.h"
#include "util/base/clock.h"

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

/// A last-level cache keeps only a part of what is read once, so as not to be emptied by a scan. It takes a few passes
/// to hold what it would in a loop. Small tensors stay in a nearer cache, and huge ones in none.
int passes_to_warm(uint64_t bytes) {
  constexpr uint64_t fits_nearer_cache = uint64_t{512} << 10U;
  constexpr uint64_t fits_no_cache = uint64_t{128} << 20U;
  constexpr int for_the_last_cache = 4;
  return bytes > fits_nearer_cache && bytes < fits_no_cache ? for_the_last_cache : 1;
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
    : setup_(setup),
      arena_(arena),
      runner_(setup, arena, std::move(launch)),
      slowdown_(slowdown),
      own_waits_(getpid()) {}

void HostSession::open() {
  runner_.await_start();
  // With both ends on one core, as they are in a timing.
  runner_.freezer().pin({setup_.cores.front()});
  runner_.measure_handshake();
  runner_.freezer().pin(setup_.cores);
  kernels_waits_.emplace(runner_.pid());
}

CallFacts HostSession::run(const Truth& truth, size_t first_call, const protocol::Arrangement& arrangement) {
  const Trial& trial = truth.trial();
  if (!std::exchange(is_loaded_, true)) {
    open();
    runner_.exchange(protocol::Verb::load, load_seconds);
  }
  const double limit = call_time_limit(truth, setup_, slowdown_);
  if (first_call == 0) runner_.arrange(trial, arrangement, limit);
  CallFacts facts;
  if (trial.is_timed && !setup_.sanitized) {
    facts = timed_call(truth, first_call, arrangement, limit);
  } else {
    runner_.freezer().pin(setup_.cores);
    arena_.fill(arrangement, truth, first_call);
    facts.seconds = runner_.call(limit);
  }
  facts.has_threads = runner_.reply().threadless == 0;
  threadless_trial_ = facts.has_threads ? std::nullopt : std::optional(trial.id);
  runner_.require_intact_bands();
  return facts;
}

void HostSession::on_each_core(bool is_threaded, const std::function<void(const Share&)>& job) const {
  if (!is_threaded) return job({});
  setup_.crew->run([&](size_t member) { job({member, setup_.crew->size()}); });
}

double HostSession::seconds_to_read_outputs(const protocol::Arrangement& arrangement, bool is_threaded) const {
  std::vector<double> seconds(setup_.cores.size());
  on_each_core(is_threaded, [&](const Share& share) {
    const Stopwatch watch;
    arena_.read_through(arrangement, protocol::writable_arena, share);
    seconds[share.index] = watch.seconds();
  });
  return std::ranges::max(seconds);
}

// The kernel meets its tensors as it would in a user's loop: each core's share is in that core's caches, as far as it
// fits, and the cores are awake.
CallFacts HostSession::timed_call(const Truth& truth, size_t first_call, const protocol::Arrangement& arrangement,
                                  double limit) {
  // Once it has taken this case without starting a thread, it stays on the first core, which then fills all.
  const bool is_threaded = threadless_trial_ != truth.trial().id;
  runner_.freezer().pin(is_threaded ? setup_.cores : std::vector{setup_.cores.front()});
  runner_.freezer().await_stopped();
  const int passes = passes_to_warm(truth.trial().tensors.tensor_bytes() * arrangement.calls);
  on_each_core(is_threaded, [&](const Share& share) {
    arena_.fill(arrangement, truth, first_call, share);
    for (int pass = 0; pass < passes; ++pass) {
      arena_.read_through(arrangement, protocol::writable_arena, share);
      arena_.read_through(arrangement, protocol::read_only_arena, share);
    }
  });
  const double usual_read = seconds_to_read_outputs(arrangement, is_threaded);
  CallFacts facts = call_noting_waits(limit);

  // Streaming stores can make a kernel quick and the next operator slow, as it must fetch the result from memory. So a
  // kernel is charged where reading its outputs takes clearly longer than it did before the call.
  constexpr double clearly_longer = 1.5;
  const double read = seconds_to_read_outputs(arrangement, is_threaded);
  setup_.crew->rest();
  if (read > clearly_longer * usual_read) facts.consumer_seconds = read - usual_read;

  // A loop would change the inputs of a kernel that works in place, and an emulator's times mean nothing.
  const auto is_in_place = [](const TensorLayout& layout) { return layout.is_read() && layout.is_written(); };
  if (slowdown_ == 1 && std::ranges::none_of(truth.trial().tensors.tensors, is_in_place)) {
    const bool has_threads = runner_.freezer().threads().size() > 1;
    facts.cold_start_seconds = cold_start_allowance(runner_.handshake_seconds(), usual_read, has_threads);
  }
  return facts;
}

double HostSession::time_in_loop(const Truth& truth, double fresh_call_seconds) {
  // Long enough that its own cold start is lost in it, after a third as many calls to warm up.
  constexpr double loop_seconds = 1.5e-3;
  constexpr double fewest_calls = 6;
  constexpr double most_calls = 8192;
  const auto calls = static_cast<uint64_t>(std::clamp(loop_seconds / fresh_call_seconds, fewest_calls, most_calls));
  const double limit = call_time_limit(truth, setup_, slowdown_);
  runner_.repeat(calls / 3, limit);
  return runner_.repeat(calls, limit) / static_cast<double>(calls);
}

CallFacts HostSession::call_noting_waits(double limit) {
  Freezer& freezer = runner_.freezer();
  const std::vector<pid_t> own_thread{gettid()};
  kernels_waits_->longest_since_last(freezer.threads());
  own_waits_.longest_since_last(own_thread);
  const double cpu_before = freezer.cpu_seconds();

  const double seconds = runner_.call(limit, [&] { setup_.crew->rest(); });

  // In any handshake, each side waits for the other for a moment.
  constexpr double usual_wait = 20e-6;
  const double kernel_waited = kernels_waits_->longest_since_last(freezer.threads());
  const double lost = kernel_waited + own_waits_.longest_since_last(own_thread);
  if (lost < usual_wait) return {seconds};
  // A lone thread does no work while it waits, so that time can be left out. Another thread might have worked meanwhile
  // and ended since, so the time is never less than the processor's.
  const double cpu = freezer.cpu_seconds() - cpu_before;
  const bool is_exact = freezer.threads().size() == 1 && cpu < seconds;
  return {is_exact ? std::max(seconds - kernel_waited, cpu) : seconds, lost};
}

}  // namespace opsmith
