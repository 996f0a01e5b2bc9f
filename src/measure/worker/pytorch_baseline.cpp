#include "measure/worker/pytorch_baseline.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <ctime>

#include "measure/cache/cache.h"
#include "measure/session/freezer.h"
#include "measure/truth/oracle.h"
#include "measure/truth/pytorch.h"
#include "op/elements.h"
#include "util/base/log.h"
#include "util/data/json.h"

namespace opsmith {
namespace {

/// A day, unless the samples show that something else had the cores: that time would flatter every kernel.
int64_t seconds_to_keep(const std::vector<double>& samples) {
  const bool is_steady = samples.empty() || std::ranges::max(samples) < 1.25 * std::ranges::min(samples);
  return is_steady ? int64_t{24} * 3600 : 600;
}

void copy_inputs(const Truth& truth, const Oracle& oracle) {
  const Trial& trial = truth.trial();
  for (size_t i = 0; i < trial.tensors.tensors.size(); ++i) {
    const TensorLayout& layout = trial.tensors.tensors[i];
    if (!layout.is_read() || layout.count == 0) continue;
    if (!is_floating(layout.dtype)) {
      std::memcpy(oracle.elements(layout), truth.input(i), trial.calls * layout.bytes());
      continue;
    }
    std::vector<float> values(layout.count * trial.calls);
    widen(layout.dtype, truth.input(i), values);
    std::ranges::copy(values, oracle.reals(layout).begin());
  }
}

/// Starts the helper for the first time that is not cached.
class PytorchClock {
 public:
  PytorchClock(const Operator& op, const Request& request, const std::vector<int>& cores)
      : op_(op), request_(request), cores_(cores) {}

  /// {"us": samples}, or {"problem": why PyTorch cannot run this}.
  Json time(const Truth& truth) {
    const CacheEntry entry("pytorch-time",
                           {OraclePrograms::identity(op_), truth.trial().id.describe(), Json(request_.direction),
                            fmt::format("{}", fmt::join(cores_, ",")), python_name(), boot_id()});
    if (const auto stored = entry.read()) {
      Json kept = parse_json(text_of(*stored), entry.path());
      if (std::time(nullptr) < kept.value("expires", int64_t{0})) return kept;
    }
    Json taken = take(truth);
    taken["expires"] = std::time(nullptr) + seconds_to_keep(taken.value("us", std::vector<double>{}));
    entry.store(dump_json(taken));
    return taken;
  }

 private:
  Json take(const Truth& truth) {
    if (!oracle_) {
      log::info("timing PyTorch; its time is cached for next time");
      programs_.emplace(op_, request_.direction, request_.sandbox, static_cast<int>(cores_.size()));
      oracle_.emplace(op_, *programs_);
    }
    oracle_->arrange(truth.trial(), request_.direction);
    copy_inputs(truth, *oracle_);
    const PinnedScope pinned(cores_);  // the helper inherits them
    try {
      return {{"us", oracle_->time(request_.direction)}};
    } catch (const InputError& error) {
      log::warn("PyTorch was not timed: {}", error.what());  // as when it lacks a half-precision operator
      oracle_.reset();
      return {{"problem", error.what()}};
    }
  }

  const Operator& op_;
  const Request& request_;
  const std::vector<int>& cores_;
  std::optional<OraclePrograms> programs_;
  std::optional<Oracle> oracle_;
};

const Truth& timed_truth(const std::vector<std::vector<Truth>>& truths, const TimingEvidence& timing) {
  const TrialId id{timing.dims, timing.dtype, CaseKind::listed, normal_profile.name};
  for (const std::vector<Truth>& of_dtype : truths) {
    const auto found = std::ranges::find_if(of_dtype, [&](const Truth& truth) { return truth.trial().id == id; });
    if (found != of_dtype.end()) return *found;
  }
  throw std::logic_error("a timed case has no truth");
}

}  // namespace

void add_pytorch_baseline(const Operator& op, const Request& request, const std::vector<int>& cores,
                          const std::vector<std::vector<Truth>>& truths, Evidence& evidence) {
  evidence.baseline_kind = BaselineKind::reference;
  evidence.baseline.emplace();
  PytorchClock clock(op, request, cores);
  for (TimingEvidence& timing : evidence.timings) {
    const Json time = clock.time(timed_truth(truths, timing));
    timing.baseline_us = time.value("us", std::vector<double>{});
    if (time.contains("problem")) evidence.baseline->problem = time["problem"];
  }
}

}  // namespace opsmith
