#pragma once

#include <optional>
#include <vector>

#include "measure/toolchain/builder.h"
#include "measure/truth/reference.h"

namespace opsmith {

/// What an earlier verdict measured of a baseline.
struct RememberedTimes {
  std::vector<TimingEvidence> timings;  ///< for each dtype and listed case in order, with only the baseline's samples
  std::optional<WitnessEvidence> compiled_baseline;

  /// Puts them where this verdict's own would be, and marks them as remembered.
  void add_to(Evidence& evidence) const;
};
OPSMITH_DECLARE_JSON(RememberedTimes);

/// What a request's kernel is timed against.
class Baseline {
 public:
  /// `builder` is the kernel's. All three must outlive this.
  Baseline(const Request& request, const Reference& reference, const Builder& builder);

  BaselineKind kind() const { return kind_; }
  /// That of its own target, which may not be the kernel's.
  const Builder& builder() const { return other_builder_ ? *other_builder_ : kernels_builder_; }
  /// Its sources. Nothing for a reference that only its own program can time.
  std::optional<FileTree> files(Dtype dtype) const;

  /// Keeps its times, from `evidence`, for `recall`.
  void remember(const std::vector<int>& cores, const Evidence& evidence) const;
  /// The times that were last remembered since this machine started.
  std::optional<RememberedTimes> recall(const std::vector<int>& cores) const;

 private:
  CacheEntry memory(const std::vector<int>& cores) const;

  const Request& request_;
  const Reference& reference_;
  const Builder& kernels_builder_;
  BaselineKind kind_;
  std::optional<Builder> other_builder_;
};

}  // namespace opsmith
