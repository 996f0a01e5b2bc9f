#pragma once

#include "measure/cache/cache.h"
#include "measure/truth/reference.h"
#include "util/fs/file_tree.h"

namespace opsmith {

/// What torch.compile has built for one reference, kept between verdicts as one entry of the cache.
///
/// The model's code can write to the folder, and what is in it gets executed. So a model only ever sees a private copy,
/// and the entry's name covers the model's source: what it writes reaches no other operator.
class InductorCache {
 public:
  /// Unpacks the entry, if there is one. `variant` is whatever else decides what gets compiled.
  InductorCache(const Reference& reference, Strings variant);

  const fs::path& folder() const { return folder_.path(); }

  /// Stores the folder's files, if any are new.
  void keep() const;

 private:
  CacheEntry entry_;
  TempDir folder_{cache_scratch()};
  FileTree unpacked_;
};

}  // namespace opsmith
