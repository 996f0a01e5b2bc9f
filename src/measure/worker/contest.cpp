#include "measure/worker/contest.h"

#include <algorithm>
#include <future>

#include "gates/statistics.h"
#include "plugin/device.h"
#include "util/base/clock.h"

namespace opsmith {
namespace {

constexpr int max_extra_rounds = 3;
constexpr double extra_rounds_seconds = 2;

/// Something else had the cores for part of the time.
bool is_disturbed(const TimingEvidence& timing) {
  const MedianInterval time = median_interval(timing.kernel_us);
  return time.high > 1.25 * time.low;
}

/// More samples of a side that is slow and far behind would cost seconds and change no verdict.
bool is_far_behind(const std::vector<double>& other, const TimingEvidence& timing) {
  if (other.size() < 3) return false;
  const double fastest = std::ranges::min(other);
  return fastest * static_cast<double>(timing.calls_per_sample) > 3000 &&
         fastest > 3 * median_interval(timing.kernel_us).median;
}

/// After a bad access the sanitizer can name the line. Any other fault it would only repeat.
bool may_explain(const std::optional<Fault>& fault) {
  using enum Fault::Kind;
  return !fault || fault->kind == crashed || fault->kind == out_of_bounds || fault->kind == device_error;
}

}  // namespace

// A device is not shared with a tool.
bool Contest::sanitizes_beside() const { return sides_.sanitized && sides_.sanitized->device() == nullptr; }

size_t Contest::arenas_needed() const { return std::max<size_t>(timed_sides().size(), sanitizes_beside() ? 2 : 1); }

std::vector<Contestant*> Contest::Sides::all() const {
  std::vector<Contestant*> present{kernel.get(), sanitized.get(), baseline.get(), rival.get()};
  std::erase(present, nullptr);
  return present;
}

Contest::Contest(const TrialPlan& plan, Depth depth, Sides sides, std::vector<Arena>& arenas)
    : plan_(plan), depth_(depth), sides_(std::move(sides)), arenas_(arenas) {}

std::vector<Contest::TimedSide> Contest::timed_sides() const {
  std::vector<TimedSide> timed{{sides_.kernel.get(), &TimingEvidence::kernel_us}};
  if (sides_.baseline) timed.push_back({sides_.baseline.get(), &TimingEvidence::baseline_us});
  if (sides_.rival) timed.push_back({sides_.rival.get(), &TimingEvidence::rival_us});
  return timed;
}

// Where pages lie changes cache conflicts, so the sides swap memory from round to round.
Arena& Contest::arena_for(size_t side, int round) const {
  return arenas_[(side + static_cast<size_t>(round)) % timed_sides().size()];
}

bool Contest::is_emulated() const { return sides_.kernel->builder().target().emulated; }

int Contest::planned_rounds() const {
  if (depth_ == Depth::quick) return 1;
  // With no time to take, a second round is only there to show whether the results vary.
  if (is_emulated()) return 2;
  return sides_.rival ? 6 : 3;
}

void Contest::start_processes() {
  const std::vector<TimedSide> timed = timed_sides();
  // One more for the kernel: the first round goes on in the process that ran the last checked trials.
  if (depth_ == Depth::full) sides_.kernel->start_spare(arenas_.front());
  for (int round = 0; round < planned_rounds(); ++round) {
    for (size_t side = 0; side < timed.size(); ++side) timed[side].contestant->start_spare(arena_for(side, round));
  }
  if (sides_.sanitized) sides_.sanitized->start_spare(arenas_.back());
}

void Contest::run_checked_trials(const std::vector<Truth>& truths) {
  run_checked_pass(truths, false);
  std::future<void> sanitizing;
  if (sides_.sanitized && may_explain(sides_.kernel->fault())) {
    const auto policy = sanitizes_beside() ? std::launch::async : std::launch::deferred;
    sanitizing = std::async(policy, [&] { run_sanitizers(truths); });
  }
  if (depth_ == Depth::full) run_checked_pass(truths, true);
  if (sanitizing.valid()) sanitizing.get();
}

void Contest::run_checked_pass(const std::vector<Truth>& truths, bool is_second) {
  sides_.kernel->next_process(arenas_.front());
  for (const size_t index : plan_.checked) {
    if (!is_second || plan_.trials[index].is_light()) sides_.kernel->run(truths[index], is_second);
  }
}

void Contest::run_sanitizers(const std::vector<Truth>& truths) {
  const Device* device = sides_.sanitized->device();
  if (device == nullptr || device->sanitizers.empty()) run_sanitizer_pass(truths);
  for (size_t i = 0; device != nullptr && i < device->sanitizers.size() && sides_.sanitized->is_running(); ++i) {
    sides_.sanitized->use_tool(device->sanitizers[i]);
    run_sanitizer_pass(truths);
    sides_.sanitized->finish_process();
  }
  sides_.sanitized->end_processes();
}

void Contest::run_sanitizer_pass(const std::vector<Truth>& truths) {
  // Sizes decide what a kernel touches, so one profile of each is enough.
  sides_.sanitized->next_process(arenas_.back());
  for (const size_t index : plan_.checked) {
    const Trial& trial = plan_.trials[index];
    if (trial.id.profile == normal_profile.name && (trial.id.kind == CaseKind::edge || trial.tensors.flops <= 0x1p25))
      sides_.sanitized->run(truths[index], false);
  }
  for (const std::vector<size_t>& pool : plan_.pools) {
    if (plan_.checked.empty() || plan_.trials[pool[0]].tensors.flops <= 0x1p25 || sides_.sanitized->trials().empty())
      sides_.sanitized->run(truths[pool[0]], false);
  }
}

void Contest::run_round(int round, const std::vector<Truth>& truths, std::vector<TimingEvidence>& timings) {
  const std::vector<TimedSide> timed = timed_sides();
  const auto sits_out = [&](size_t side, const TimingEvidence& timing) {
    return side > 0 && is_far_behind(timing.*timed[side].samples, timing);
  };
  for (size_t side = round == 0 ? 1 : 0; side < timed.size(); ++side) {
    if (!std::ranges::all_of(timings, [&](const TimingEvidence& timing) { return sits_out(side, timing); }))
      timed[side].contestant->next_process(arena_for(side, round));
  }
  for (size_t listed = 0; listed < plan_.pools.size(); ++listed) {
    const std::vector<size_t>& pool = plan_.pools[listed];
    TimingEvidence& timing = timings[listed];
    for (size_t turn = 0; turn < pool.size(); ++turn) {
      const size_t shifted = turn + static_cast<size_t>(round);
      for (size_t place = 0; place < timed.size() && sides_.kernel->is_running(); ++place) {
        const size_t side = (place + shifted) % timed.size();
        // Samples pair up by position, so a side that once sat out stays out.
        if (sits_out(side, timing) || (timing.*timed[side].samples).size() + 1 < timing.kernel_us.size()) continue;
        const std::optional<double> seconds = timed[side].contestant->run(truths[pool[shifted % pool.size()]], false);
        if (seconds && turn > 0)
          (timing.*timed[side].samples).push_back(*seconds * 1e6 / static_cast<double>(timing.calls_per_sample));
      }
    }
  }
}

std::vector<TimingEvidence> Contest::run_timed_trials(const std::vector<Truth>& truths) {
  std::vector<TimingEvidence> timings;
  for (const std::vector<size_t>& pool : plan_.pools) {
    const Trial& trial = plan_.trials[pool.front()];
    timings.push_back({trial.id.dims, plan_.dtype, static_cast<int64_t>(trial.calls)});
  }
  for (const TimedSide& side : timed_sides()) side.contestant->await_spares();
  const Stopwatch watch;
  const auto wants_round = [&](int round) {
    if (round == 0 || !sides_.kernel->is_running()) return sides_.kernel->is_running();
    // A wrong kernel's speed is of no use, but a second process still shows whether it varies.
    if (round < planned_rounds()) return round < 2 || sides_.kernel->is_precise();
    return depth_ == Depth::full && !is_emulated() && round < planned_rounds() + max_extra_rounds &&
           watch.seconds() < extra_rounds_seconds && std::ranges::any_of(timings, is_disturbed);
  };
  for (int round = 0; wants_round(round); ++round) run_round(round, truths, timings);
  for (Contestant* side : sides_.all()) side->end_processes();
  if (!sides_.kernel->is_running()) timings.clear();
  return timings;
}

}  // namespace opsmith
