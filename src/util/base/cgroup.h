#pragma once

// The limits that a container, systemd or a batch system has put on this process.

#include <filesystem>
#include <optional>

namespace opsmith {

/// Each is the tightest among the process's own control group and those above it, in either version of cgroups.
struct CgroupLimits {
  std::optional<double> cores;  ///< processor time over wall time, which may be a fraction
  std::optional<double> memory_bytes;

  /// `root` is the folder that holds proc/ and sys/.
  static CgroupLimits read(const std::filesystem::path& root);

  /// Read once.
  static const CgroupLimits& of_this_process();
};

}  // namespace opsmith
