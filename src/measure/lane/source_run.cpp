#include "measure/lane/source_run.h"

#include <algorithm>

#include "op/values.h"
#include "plugin/target.h"
#include "util/base/error.h"

namespace opsmith {
namespace {

/// Where and on what the source runs.
struct SourcePlace {
  LaneAddress lane;
  std::string target;
  std::optional<mfu::Profile> hardware;
  bool shares_lane = true;
};

SourcePlace source_place(const Operator& op, const LaneAddress& lane, const Request& request) {
  const Source& source = *op.source;
  return with_context("reading 'source' in " + (fs::path(op.origin) / "op.yaml").string(), [&] {
    SourcePlace place{source.lane.empty() ? lane : parse_lane_address(source.lane),
                      source.target.empty() ? request.target : source.target};
    if (!source.hw.empty()) place.hardware = mfu::load_profile(source.hw);
    place.shares_lane = place.lane.is_same_place(lane);
    return place;
  });
}

bool can_take_turns(const Operator& op, const SourcePlace& place, const Request& request) {
  if (op.baseline != BaselineKind::source || !place.shares_lane) return false;
  const bool is_source_timed = !suited_to(load_target(place.target), op.source_files()).emulated;
  const bool is_kernel_timed = !suited_to(load_target(request.target), request.kernel).emulated;
  return place.target == request.target ? is_source_timed || !is_kernel_timed : is_source_timed && is_kernel_timed;
}

Request request_for_source(const Operator& op, const SourcePlace& place, Request request) {
  if (!op.source->hw.empty() || !place.shares_lane || place.target != request.target) request.hw = op.source->hw;
  request.target = place.target;
  request.task = Task::measure_source;
  request.depth = Depth::full;
  request.kernel.clear();
  request.rival.reset();
  return request;
}

/// The baseline's samples in the kernel's place, as SourceEvidence has them.
std::vector<TimingEvidence> baseline_timings(const Evidence& evidence) {
  std::vector<TimingEvidence> timings;
  timings.reserve(evidence.timings.size());
  for (const TimingEvidence& timing : evidence.timings)
    timings.push_back({timing.dims, timing.dtype, timing.calls_per_sample, timing.baseline_us});
  return timings;
}

void note_source_beside(const SourcePlace& place, Evidence& evidence) {
  SourceEvidence& source = *evidence.source;
  source.origin.lane = place.lane.text;
  if (evidence.timings.empty()) source.origin.timing = SourceOrigin::Timing::not_timed;
  if (!place.hardware) return;
  source.hardware = place.hardware;
  source.timings = baseline_timings(evidence);
}

void add_source_apart(const Operator& op, const SourcePlace& place, const Evidence& alone, Evidence& evidence) {
  SourceEvidence& source = evidence.source.emplace(alone.source.value());
  source.origin.lane = place.lane.text;
  const bool is_timed = !alone.timings.empty() && !evidence.timings.empty();
  source.origin.timing = is_timed ? SourceOrigin::Timing::apart : SourceOrigin::Timing::not_timed;
  if (is_timed) {
    source.timings = baseline_timings(alone);
    source.hardware = alone.hardware;
  }
  evidence.seconds.total += alone.seconds.total;
  evidence.seconds.waiting += alone.seconds.waiting;
  if (op.baseline != BaselineKind::source) return;
  evidence.baseline_kind = BaselineKind::source;
  evidence.baseline = alone.baseline;
  for (TimingEvidence& timing : evidence.timings) {
    const auto same = std::ranges::find_if(source.timings, [&](const TimingEvidence& other) {
      return other.dims == timing.dims && other.dtype == timing.dtype;
    });
    if (same != source.timings.end()) timing.baseline_us = same->kernel_us;
  }
}

}  // namespace

Evidence measure_with_source(const LaneAddress& lane, const Request& request, const MeasureOnLane& measure) {
  if (request.baseline || request.direction == Direction::gradient) return measure(lane, request);
  const Operator& op = request.op;
  if (!op.source || !op.source->run) return measure(lane, request);

  const SourcePlace place = source_place(op, lane, request);
  if (can_take_turns(op, place, request)) {
    Evidence evidence = measure(lane, request);
    if (evidence.source) note_source_beside(place, evidence);
    return evidence;
  }
  Request without_source = request;
  without_source.source_runs_apart = true;
  Evidence evidence = measure(lane, without_source);
  // A kernel that did not come as far as the listed cases needs no witness.
  const auto is_listed = [](const TrialEvidence& trial) {
    return trial.id.kind == CaseKind::listed && trial.id.profile == normal_profile.name;
  };
  if (request.task == Task::prepare || (std::ranges::any_of(evidence.trials, is_listed) && !evidence.fault))
    add_source_apart(op, place, measure(place.lane, request_for_source(op, place, request)), evidence);
  return evidence;
}

}  // namespace opsmith
