#include "measure/truth/truth_store.h"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>

#include "measure/cache/cache.h"
#include "measure/truth/truth_maker.h"
#include "util/base/log.h"
#include "util/base/parallel.h"

namespace opsmith {
namespace {

/// Raise it whenever the same trial would give another file.
constexpr const char* truth_format = "6";

struct WantedTruth {
  const Trial* trial;
  Strings key;
  std::optional<Truth> truth;
};

void read_cached_truth(WantedTruth& wanted) {
  auto bytes = CacheEntry("truth", wanted.key).read();
  if (bytes && bytes->size() == Truth::file_size(*wanted.trial)) wanted.truth.emplace(*wanted.trial, std::move(*bytes));
}

void make_missing_truths(const Request& request, const Reference& reference, std::vector<WantedTruth*> missing) {
  const Operator& op = request.op;
  log::info("computing the truth of {} trials of {}; it is cached for next time", missing.size(), op.name);
  const auto programs = reference.build(request.direction, request.sandbox, 1);
  const auto memory = [&](const WantedTruth* wanted) { return truth_memory(*wanted->trial, request.direction); };
  std::ranges::stable_sort(missing, std::greater{}, memory);
  constexpr double most_oracles = 16;
  const double fitting_in_half_the_memory = machine_memory() / 2 / (memory(missing.front()) + 1);
  const auto affordable = static_cast<size_t>(std::clamp(fitting_in_half_the_memory, 1.0, most_oracles));
  const size_t threads = std::min({reference.oracles_for(usable_cores().size()), affordable, missing.size()});
  std::atomic<size_t> next{0};
  parallel_for(threads, threads, [&](size_t) {
    Oracle oracle(op, *programs);
    for (size_t index = next++; index < missing.size(); index = next++) {
      WantedTruth& wanted = *missing[index];
      const CacheEntry entry("truth", wanted.key);
      const Fd held = entry.lock();
      read_cached_truth(wanted);
      if (wanted.truth) continue;
      wanted.truth = make_truth(op, reference, request.direction, *wanted.trial, Random(wanted.key), oracle);
      const Lease lease(Lease::Use::work);
      entry.store(text_of(wanted.truth->bytes()));
      read_cached_truth(wanted);  // the file's pages can be dropped when memory is short
    }
  });
}

}  // namespace

std::vector<std::vector<Truth>> load_truths(const Request& request, const Reference& reference,
                                            const std::vector<TrialPlan>& plans) {
  const std::string common =
      sha256_of_parts({truth_format, cache_secret(), request.op.files.at("op.yaml"), reference.identity(),
                       std::to_string(static_cast<int>(request.direction))});
  std::vector<WantedTruth> all;
  for (const TrialPlan& plan : plans) {
    for (const Trial& trial : plan.trials)
      all.push_back({&trial, {common, trial.id.describe(), std::to_string(trial.calls), trial.salt}});
  }
  std::vector<WantedTruth*> missing;
  {
    Lease lease(Lease::Use::work);
    for (WantedTruth& wanted : all) {
      lease.give_way();
      read_cached_truth(wanted);
      if (!wanted.truth) missing.push_back(&wanted);
    }
  }
  if (!missing.empty()) make_missing_truths(request, reference, missing);

  std::vector<std::vector<Truth>> truths;
  auto next = all.begin();
  for (const TrialPlan& plan : plans) {
    truths.emplace_back();
    for (size_t i = 0; i < plan.trials.size(); ++i) truths.back().push_back(std::move(*next++->truth));
  }
  return truths;
}

}  // namespace opsmith
