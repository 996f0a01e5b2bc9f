#pragma once

#include <functional>
#include <optional>
#include <string>

#include "measure/cache/mapping.h"
#include "util/base/text.h"

namespace opsmith {

/// One file in the cache, named by all that went into it. It appears by a rename, beside its checksum, so
/// neither a killed process nor a damaged disk can pass off half of one. Any number of processes may share it.
class CacheEntry {
 public:
  CacheEntry(const std::string& kind, const Strings& inputs);

  const fs::path& path() const { return path_; }

  /// Whether it is there, whole or not. Asking counts as a use.
  bool exists() const;

  /// Nothing if it is absent or damaged. A damaged entry is removed.
  std::optional<Mapping> read() const;
  /// For a file too large to check on each use. It is checked again once it has been written to, or the machine
  /// has restarted, as after a power cut.
  bool is_whole() const;

  /// Held while making the entry, so that others wait for it and do not make it too.
  [[nodiscard]] Fd lock() const;
  void store(std::string_view bytes) const;
  /// Moves `file` in from cache_scratch().
  void adopt(const fs::path& file) const;

  /// The entry, which `make` stores first if need be. Nothing if it did not.
  std::optional<Mapping> read_or_make(const std::function<void()>& make) const;

 private:
  std::string stamp() const;
  fs::path checksum_path() const { return path_.native() + ".sum"; }
  fs::path path_;
};

inline std::string_view text_of(const Mapping& mapping) {
  return {reinterpret_cast<const char*>(mapping.data()), mapping.size()};
}

/// For folders that do not outlive a measurement.
fs::path cache_scratch();

/// A folder of this run's own, which is cache_scratch() while it lives. Make it before any thread starts.
class RunFolder : public TempDir {
 public:
  RunFolder();
  ~RunFolder();
};

/// Changes when the machine restarts.
const std::string& boot_id();

/// Seeds inputs and held-back cases. Neither agents nor kernels can read it.
std::string cache_secret();

}  // namespace opsmith
