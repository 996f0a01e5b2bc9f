#pragma once

#include <optional>
#include <string>

#include "util/proc/process.h"

namespace opsmith {

/// Names the device in place of its number, where a scheduler shows each of its jobs a different device as number 0.
inline constexpr const char* device_lease_variable = "OPSMITH_DEVICE_LEASE";

/// A lock of this machine alone, even where several mount the same cache. Its containers share it.
fs::path lease_file(const std::string& name);

/// What a lease covers beside the host's cores.
struct LeasedDevice {
  bool is_needed = false;
  std::optional<int> number;  ///< if the lane chose one
};

/// A hold on this machine's lane, between all the processes that share a cache. Work shares it, and a timing has it
/// alone. All are served in the order in which they came, and one that waits for long is told what for.
///
/// A timing should not wait for anybody's work. So work holds a lease for one short stretch, or calls `give_way` often.
/// While a thread holds a lease it must not take another, lock a cache entry or wait for a thread that may: a timing
/// that has come in between would then wait for ever.
class Lease {
 public:
  enum class Use { work, timing };

  /// Waits for the host's cores, and then for the device. A timing on a device that was chosen by its number shares the
  /// cores, so that the devices of one host work side by side. `doing`, such as "timing rmsnorm", is what those who
  /// wait for this timing are told.
  explicit Lease(Use use, const LeasedDevice& device = {}, const std::string& doing = "");

  /// For work. If a timing is waiting, lets it go first. `child` and all that it has started are stopped meanwhile.
  void give_way(const Process* child = nullptr);

  /// For how long at least one thread of this process has waited for a lease.
  static double seconds_waited();

 private:
  std::optional<std::string> device_suffix_;  ///< of its lock files
  FileLock host_;
  FileLock device_;
};

/// Runs a command as work on the host, and pauses it whenever a timing needs the cores.
RunResult run_giving_way(const Command& command, RunOptions options);

}  // namespace opsmith
