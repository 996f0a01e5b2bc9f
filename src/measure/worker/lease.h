#pragma once

#include <optional>
#include <string>

#include "util/fs/files.h"

namespace opsmith {

/// Names the device in place of its number, where a scheduler shows each of its jobs a different device as number 0.
inline constexpr const char* device_lease_variable = "OPSMITH_DEVICE_LEASE";

/// A lock of this machine alone, even where several mount the same cache. Its containers share it.
fs::path lease_file(const std::string& name);

/// A hold on this machine's lane, between all the processes that share a cache. Builds and checks share it, and
/// a timing has it alone. All are served in the order in which they came, so none can starve.
class Lease {
 public:
  enum class Use { work, timing };

  /// Waits for the host's cores, and then for the device if the work needs one. A timing on a device that was chosen
  /// by its number shares the cores, so that the devices of one host work side by side.
  explicit Lease(Use use, bool on_device = false, std::optional<int> number = std::nullopt);
  double waited_seconds() const { return waited_seconds_; }

 private:
  FileLock host_;
  FileLock device_;
  double waited_seconds_ = 0;
};

}  // namespace opsmith
