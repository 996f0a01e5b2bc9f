#include "measure/worker/contestant.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "measure/cache/digest.h"
#include "measure/session/cold_start.h"
#include "util/base/clock.h"
#include "util/base/hash.h"

namespace opsmith {
namespace {

/// NaN in every floating dtype, then a huge number. A kernel that depends on either differs between processes.
constexpr std::array<uint8_t, 2> poisons{0xFF, 0x7B};

bool is_output(const TensorLayout& layout) { return layout.is_written() && layout.present; }

std::string why_unusable(const BuildEvidence& build, const std::optional<Fault>& fault) {
  if (build.outcome == BuildEvidence::Outcome::no_sources) return "it has no file that its target compiles";
  if (build.outcome != BuildEvidence::Outcome::built) return "it does not compile:\n" + head(build.log, 2000);
  if (!build.exports_kernel) return "it does not define extern \"C\" void kernel(const op::Args&)";
  if (fault) return fmt::format("at {}, {}", fault->trial ? fault->trial->describe() : "loading", fault->detail);
  return "";
}

}  // namespace

Contestant::Contestant(const KernelProgram& program, const Venue& venue, Tool tool)
    : program_(program), venue_(venue), setup_(program.setup(venue.cores, venue.sandbox)) {
  setup_.tool = std::move(tool);
  setup_.crew = &venue.crew;
}

void Contestant::start_spare(size_t arena) {
  spares_.push_back({arena, start_session(setup_, venue_.arenas.at(arena))});
}

void Contestant::get_ready_for_timing() {
  for (const Started& spare : spares_) spare.session->await_start();
}

void Contestant::next_process(size_t arena) {
  current_ = {};
  if (!is_running()) return;
  if (!std::ranges::contains(spares_, arena, &Started::arena)) start_spare(arena);
  const auto spare = std::ranges::find(spares_, arena, &Started::arena);
  current_ = std::move(*spare);
  spares_.erase(spare);
  current_.session->await_start();
  ++processes_used_;
}

void Contestant::end_processes() {
  current_ = {};
  spares_.clear();
}

void Contestant::finish_process() {
  try {
    if (is_running()) current_.session->finish();
  } catch (const KernelFault& thrown) {
    fault_ = thrown.fault;
    fault_->trial.reset();  // a report at the end may be about any of them
  }
  end_processes();
}

std::optional<TrialTime> Contestant::run(size_t trial, bool against_front) {
  if (!is_running()) return std::nullopt;
  const Trial& planned = venue_.plan.trials[trial];
  const uint8_t poison = poisons.at((processes_used_ - 1) % poisons.size());
  // To wake and stop a kernel's other threads costs far more than a window saves by staying in a nearer cache.
  const size_t calls_at_once = has_threads_ ? planned.calls : planned.calls_at_once();
  const protocol::Arrangement arrangement = arrange_trial(planned, calls_at_once, against_front, poison);
  try {
    TrialTime time;
    CallFacts facts;
    double cold_start = 0;
    double consumer = 0;
    for (size_t first_call = 0; first_call < planned.calls; first_call += arrangement.calls) {
      facts = current_.session->run(venue_.truths[trial], first_call, arrangement);
      time = {time.seconds + facts.seconds, time.lost_seconds + facts.lost_seconds, facts.clocks};
      cold_start += facts.cold_start_seconds;
      consumer += facts.consumer_seconds;
      if (arrangement.calls < planned.calls) gather(planned, first_call, arrangement);
    }
    seconds_in_kernel_ += time.seconds;
    record(trial, arrangement, facts);
    if (is_cold_start_felt(time.seconds, cold_start) && !is_far_off_) {
      const Stopwatch looping;
      const auto calls = static_cast<double>(planned.calls);
      const double in_loop = current_.session->time_in_loop(venue_.truths[trial], time.seconds / calls);
      time.seconds = without_cold_start(time.seconds, in_loop * calls, cold_start);
      seconds_in_kernel_ += looping.seconds();
    }
    time.seconds += consumer;
    return time;
  } catch (const KernelFault& thrown) {
    fault_ = thrown.fault;
    return std::nullopt;
  }
}

void Contestant::gather(const Trial& trial, size_t first_call, const protocol::Arrangement& arrangement) {
  const std::vector<TensorLayout>& layouts = trial.tensors.tensors;
  gathered_.resize(layouts.size());
  for (size_t tensor = 0; tensor < layouts.size(); ++tensor) {
    const size_t bytes = layouts[tensor].bytes();
    if (!is_output(layouts[tensor]) || bytes == 0) continue;
    gathered_[tensor].resize(trial.calls * bytes);
    const Slices window = venue_.arenas[current_.arena].output(arrangement, trial, tensor);
    for (size_t call = 0; call < arrangement.calls; ++call)
      std::memcpy(&gathered_[tensor][(first_call + call) * bytes], window.of_call(call), bytes);
  }
}

Slices Contestant::outputs_of(const Trial& trial, size_t tensor, const protocol::Arrangement& arrangement) const {
  const Slices in_arena = venue_.arenas[current_.arena].output(arrangement, trial, tensor);
  if (arrangement.calls == trial.calls) return in_arena;
  return {gathered_[tensor].data(), trial.tensors.tensors[tensor].bytes(), in_arena.poison};
}

void Contestant::record(size_t trial, const protocol::Arrangement& arrangement, const CallFacts& facts) {
  const Truth& truth = venue_.truths[trial];
  const std::vector<TensorLayout>& layouts = truth.trial().tensors.tensors;
  const auto [place, is_first] = record_of_.emplace(trial, records_.size());
  if (is_first) records_.push_back({{.id = truth.trial().id}, {}});
  Record& record = records_[place->second];
  TrialEvidence& evidence = record.evidence;
  ++evidence.runs;
  device_name_ = facts.device;
  has_threads_ = facts.has_threads;
  has_left_its_stream_ = has_left_its_stream_ || facts.left_its_stream;
  if (facts.launches) evidence.launches = std::min(evidence.launches.value_or(INT64_MAX), *facts.launches);

  // The same bytes as before need no second comparison. The kernel cannot know the seed, so it cannot aim at a digest.
  static const uint64_t seed = Random({random_token()}).bits();
  uint64_t digest = seed;
  for (size_t tensor = 0; tensor < layouts.size(); ++tensor) {
    if (!is_output(layouts[tensor])) continue;
    const Slices got = outputs_of(truth.trial(), tensor, arrangement);
    for (size_t call = 0; call < truth.trial().calls; ++call)
      digest = fast_digest(got.of_call(call), layouts[tensor].bytes(), digest);
  }
  if (!record.digests.insert(digest).second) return;
  evidence.distinct_results = static_cast<int>(record.digests.size());

  // Once a result is far off, another would only blur what is wrong with it.
  if (std::ranges::any_of(evidence.outputs, &OutputEvidence::is_far_off)) return;

  for (size_t tensor = 0, output = 0; tensor < layouts.size(); ++tensor) {
    if (!is_output(layouts[tensor])) continue;
    const OutputEvidence seen = compare_output(truth, tensor, outputs_of(truth.trial(), tensor, arrangement));
    is_far_off_ = is_far_off_ || seen.is_far_off();
    if (is_first) {
      evidence.outputs.push_back(seen);
    } else {
      evidence.outputs[output] = worst_of(evidence.outputs[output], seen);
    }
    ++output;
  }
}

std::vector<TrialEvidence> Contestant::trials() const {
  std::vector<TrialEvidence> all;
  all.reserve(records_.size());
  for (const Record& record : records_) all.push_back(record.evidence);
  return all;
}

WitnessEvidence Contestant::witness() const {
  std::vector<TrialEvidence> results = trials();
  std::erase_if(results, [](const TrialEvidence& trial) { return trial.id.profile != normal_profile.name; });
  for (TrialEvidence& trial : results) {
    for (OutputEvidence& output : trial.outputs) {
      output.worst.clear();
      output.worst_in_rows.reset();
    }
  }
  return {static_cast<int>(records_.size()), why_unusable(program_.binary().evidence, fault_), std::move(results)};
}

}  // namespace opsmith
