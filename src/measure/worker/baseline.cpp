#include "measure/worker/baseline.h"

#include <fmt/format.h>

#include <algorithm>

#include "measure/toolchain/card.h"
#include "measure/truth/python_helper.h"
#include "plugin/device.h"
#include "util/data/json.h"

namespace opsmith {
namespace {

BaselineKind kind_for(const Request& request, const Reference& reference, const Target& target) {
  if (request.task == Task::measure_source) return BaselineKind::source;
  const BaselineKind stated = request.baseline ? BaselineKind::kernel : request.op.baseline;
  // An interpreter's time is nothing to compare with.
  if (stated == BaselineKind::kernel &&
      target.interpreted_language(request.baseline.value_or(request.op.starting_kernel())) != nullptr)
    return BaselineKind::none;
  if (request.baseline) return stated;
  // Its own program runs on the real processor, and has a gradient too.
  if (stated == BaselineKind::reference && !reference.as_kernel(request.op.dtypes.front()))
    return target.emulated ? BaselineKind::none : stated;
  const bool is_left_out = stated == BaselineKind::source && request.source_runs_apart;
  return request.direction == Direction::gradient || is_left_out ? BaselineKind::none : stated;
}

/// A device's first stage is the one for its device code.
bool has_device_code(const FileTree& files, const Target& target) {
  const Strings& device_sources = target.own_language().stages.front().sources;
  return target.languages_of(files).size() > 1 ||
         std::ranges::any_of(files, [&](const auto& file) { return matches_any(device_sources, file.first); });
}

}  // namespace

OPSMITH_DEFINE_JSON(RememberedTimes, timings, compiled_baseline)

void RememberedTimes::add_to(Evidence& evidence) const {
  evidence.baseline = WitnessEvidence{.is_remembered = true};
  evidence.compiled_baseline = compiled_baseline;
  for (size_t i = 0; i < evidence.timings.size(); ++i) {
    evidence.timings[i].baseline_us = timings.at(i).baseline_us;
    evidence.timings[i].compiled_us = timings.at(i).compiled_us;
    evidence.timings[i].lost_share = std::max(evidence.timings[i].lost_share, timings.at(i).lost_share);
  }
}

Baseline::Baseline(const Request& request, const Reference& reference, const Builder& builder)
    : request_(request),
      reference_(reference),
      kernels_builder_(builder),
      kind_(kind_for(request, reference, builder.target())) {
  const Operator& op = request.op;
  const Target& target = builder.target();
  const std::optional<FileTree> sources = files(op.dtypes.front());
  std::string own_target;
  if (kind_ == BaselineKind::source) {
    own_target = op.source->target;
  } else if (sources && target.device && !has_device_code(*sources, target)) {
    own_target = target.device->host;
  }
  if (!own_target.empty() && own_target != target.name)
    other_builder_.emplace(load_target_here(own_target, op.source ? op.source->hw : "", request.sandbox), op,
                           request.sandbox);
}

std::optional<FileTree> Baseline::files(Dtype dtype) const {
  switch (kind_) {
    case BaselineKind::source: return request_.op.source_files();
    case BaselineKind::kernel: return request_.baseline.value_or(request_.op.starting_kernel());
    case BaselineKind::reference: return reference_.as_kernel(dtype);
    case BaselineKind::none: break;
  }
  return std::nullopt;
}

CacheEntry Baseline::memory(const std::vector<int>& cores) const {
  const Operator& op = request_.op;
  return {"baseline-times",
          {op.meaning, Json(op.cases).dump(), Json(op.dtypes).dump(), reference_.identity(),
           tree_sha256(files(op.dtypes.front()).value_or(FileTree{})), builder().target().name,
           join(builder().target().compiler.flags, " "), builder().toolchain().identity(), python_name(),
           is_torch_compile_wanted() ? "compiled" : "eager", Json(request_.direction),
           std::to_string(request_.device.value_or(0)), fmt::format("{}", fmt::join(cores, ",")), boot_id()}};
}

void Baseline::remember(const std::vector<int>& cores, const Evidence& evidence) const {
  RememberedTimes times{.compiled_baseline = evidence.compiled_baseline};
  for (const TimingEvidence& timing : evidence.timings)
    times.timings.push_back(
        {.baseline_us = timing.baseline_us, .compiled_us = timing.compiled_us, .lost_share = timing.lost_share});
  memory(cores).store(dump_json(times));
}

std::optional<RememberedTimes> Baseline::recall(const std::vector<int>& cores) const {
  const CacheEntry entry = memory(cores);
  const std::optional<Mapping> kept = entry.read();
  if (!kept) return std::nullopt;
  return parse_json(text_of(*kept), entry.path()).get<RememberedTimes>();
}

}  // namespace opsmith
