#include "measure/truth/truth_store.h"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <cmath>

#include "measure/cache/cache.h"
#include "measure/cache/room.h"
#include "measure/truth/truth_maker.h"
#include "util/base/log.h"
#include "util/base/parallel.h"

namespace opsmith {
namespace {

/// Raise it whenever the same trial would give another file.
constexpr const char* truth_format = "7";

/// One operator's truth may take this share of the cache. The rest is for its builds, or they would push it out.
constexpr double truth_share_of_cache = 0.7;

}  // namespace

TruthStore::TruthStore(const Request& request, const Reference& reference, const std::vector<TrialPlan>& plans)
    : request_(request), reference_(reference), plans_(plans) {
  const std::string common = sha256_of_parts({truth_format, cache_secret(), request.op.meaning, reference.identity(),
                                              std::to_string(static_cast<int>(request.direction))});
  for (const TrialPlan& plan : plans) {
    for (const Trial& trial : plan.trials)
      all_.push_back({&trial, {common, trial.id.describe(), std::to_string(trial.calls), trial.salt}});
  }
}

void TruthStore::read_cached(Wanted& wanted) {
  auto bytes = CacheEntry("truth", wanted.key).read();
  if (bytes && bytes->size() == Truth::file_size(*wanted.trial)) wanted.truth.emplace(*wanted.trial, std::move(*bytes));
}

bool TruthStore::lacks_much() const {
  // Each is about three seconds of making truth.
  constexpr double much_flops = 0x1p32;
  constexpr double much_bytes = 0x1p29;
  double flops = 0;
  double bytes = 0;
  for (const Wanted& wanted : all_) {
    if (wanted.trial->is_light() || CacheEntry("truth", wanted.key).exists()) continue;
    flops += wanted.trial->tensors.flops * static_cast<double>(wanted.trial->calls);
    bytes += static_cast<double>(Truth::file_size(*wanted.trial));
  }
  return flops > much_flops || bytes > much_bytes;
}

// If all were stored, each verdict would push out just what the next one needs first. So the same part stays each time:
// that which is slowest to make for its size.
void TruthStore::choose_what_to_cache() {
  const auto bytes_of = [](const Wanted* wanted) { return static_cast<double>(Truth::file_size(*wanted->trial)); };
  std::vector<Wanted*> by_worth;
  by_worth.reserve(all_.size());
  for (Wanted& wanted : all_) by_worth.push_back(&wanted);
  std::ranges::stable_sort(by_worth, std::greater{}, [&](const Wanted* wanted) {
    return wanted->trial->tensors.flops * static_cast<double>(wanted->trial->calls) / bytes_of(wanted);
  });

  const double allowed = truth_share_of_cache * static_cast<double>(cache_limit());
  double needed = 0;
  double left_out = 0;
  for (Wanted* wanted : by_worth) {
    // Quick and final verdicts each have timed trials of their own, and both must fit.
    needed += (wanted->trial->is_timed ? 2 : 1) * bytes_of(wanted);
    wanted->fits_cache = needed <= allowed;
    if (!wanted->fits_cache && !wanted->truth) left_out += bytes_of(wanted);
  }
  if (left_out == 0) return;
  const std::string remedy = fmt::format("Set OPSMITH_CACHE_MB to {:.0f} or more, or list fewer or smaller cases.",
                                         std::ceil(needed / truth_share_of_cache / 0x1p20));
  if (left_out > machine_memory() / 2) {
    throw InputError(
        {fs::path(request_.op.origin) / "op.yaml"},
        fmt::format("{} of its truth fits neither the cache nor memory. {}", format_bytes(left_out), remedy));
  }
  log::warn("{} of the truth of {} does not fit the cache, and is made again for each verdict. {}",
            format_bytes(left_out), request_.op.name, remedy);
}

void TruthStore::make(std::vector<Wanted*> missing) const {
  const Operator& op = request_.op;
  log::info("computing the truth of {} trials of {}", missing.size(), op.name);
  const auto programs = reference_.build(request_.direction, request_.sandbox, 1);
  const auto memory = [&](const Wanted* wanted) { return truth_memory(*wanted->trial, request_.direction); };
  std::ranges::stable_sort(missing, std::greater{}, memory);
  constexpr double most_oracles = 16;
  const double fitting_in_half_the_memory = machine_memory() / 2 / (memory(missing.front()) + 1);
  const auto affordable = static_cast<size_t>(std::clamp(fitting_in_half_the_memory, 1.0, most_oracles));
  const size_t threads = std::min({reference_.oracles_for(usable_cores().size()), affordable, missing.size()});

  std::atomic<size_t> next{0};
  parallel_for(threads, threads, [&](size_t) {
    Oracle oracle(op, *programs);
    for (size_t index = next++; index < missing.size(); index = next++) {
      Wanted& wanted = *missing[index];
      const CacheEntry entry("truth", wanted.key);
      const Fd held = entry.lock();
      read_cached(wanted);
      if (wanted.truth) continue;
      wanted.truth = make_truth(op, reference_, request_.direction, *wanted.trial, Random(wanted.key), oracle);
      if (!wanted.fits_cache) continue;
      const Lease lease(Lease::Use::work);
      entry.store(text_of(wanted.truth->bytes()));
      read_cached(wanted);  // the file's pages can be dropped when memory is short
    }
  });
}

std::vector<std::vector<Truth>> TruthStore::take() {
  std::vector<Wanted*> missing;
  {
    Lease lease(Lease::Use::work);
    for (Wanted& wanted : all_) {
      lease.give_way();
      read_cached(wanted);
      if (!wanted.truth) missing.push_back(&wanted);
    }
  }
  if (!missing.empty()) {
    choose_what_to_cache();
    make(missing);
  }
  std::vector<std::vector<Truth>> truths;
  auto next = all_.begin();
  for (const TrialPlan& plan : plans_) {
    truths.emplace_back();
    for (size_t i = 0; i < plan.trials.size(); ++i) truths.back().push_back(std::move(*next++->truth));
  }
  return truths;
}

}  // namespace opsmith
