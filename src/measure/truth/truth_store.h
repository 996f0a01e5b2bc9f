#pragma once

#include <optional>
#include <vector>

#include "measure/truth/reference.h"
#include "measure/truth/truth.h"

namespace opsmith {

/// The truth of every trial of some plans, from the cache or else from the reference. It gives way to any timing, so
/// its caller must hold no Lease.
class TruthStore {
 public:
  /// The arguments must outlive it.
  TruthStore(const Request& request, const Reference& reference, const std::vector<TrialPlan>& plans);

  /// Whether making what the cache lacks will take more than a few seconds.
  bool lacks_much() const;

  /// For each plan, one truth for each trial. Call it once. What does not fit the cache is made again for
  /// each verdict, with a warning. If it does not fit in memory either, that is an InputError.
  std::vector<std::vector<Truth>> take();

 private:
  struct Wanted {
    const Trial* trial;
    Strings key;
    bool fits_cache = true;
    std::optional<Truth> truth;
  };

  static void read_cached(Wanted& wanted);
  void choose_what_to_cache();
  void make(std::vector<Wanted*> missing) const;

  const Request& request_;
  const Reference& reference_;
  const std::vector<TrialPlan>& plans_;
  std::vector<Wanted> all_;
};

}  // namespace opsmith
