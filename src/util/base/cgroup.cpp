#include "util/base/cgroup.h"

#include <algorithm>
#include <fstream>
#include <string>

#include "util/base/text.h"

namespace opsmith {
namespace {

/// The file's first number. No limit is written as "max" or -1.
std::optional<double> limit_in(const std::filesystem::path& file) {
  double number = 0;
  if (std::ifstream(file) >> number && number > 0) return number;
  return std::nullopt;
}

std::optional<double> cores_allowed_by(const std::filesystem::path& group) {
  double quota = 0;
  double period = 0;
  if (std::ifstream(group / "cpu.max") >> quota >> period) return quota / period;
  const std::optional<double> old_quota = limit_in(group / "cpu.cfs_quota_us");
  const std::optional<double> old_period = limit_in(group / "cpu.cfs_period_us");
  if (old_quota && old_period) return *old_quota / *old_period;
  return std::nullopt;
}

void tighten(std::optional<double>& limit, std::optional<double> another) {
  if (another) limit = std::min(limit.value_or(*another), *another);
}

}  // namespace

CgroupLimits CgroupLimits::read(const std::filesystem::path& root) {
  CgroupLimits limits;
  std::ifstream memberships(root / "proc/self/cgroup");
  // Each line is NUMBER:CONTROLLERS:GROUP. Version 1 has a tree for each set of controllers, and version 2 names none.
  for (std::string number, controllers, group; std::getline(memberships, number, ':') &&
                                               std::getline(memberships, controllers, ':') &&
                                               std::getline(memberships, group);) {
    const bool is_version_2 = controllers.empty();
    if (!is_version_2 && !matches_any({"cpu", "cpu,*", "*,cpu", "memory"}, controllers)) continue;
    for (std::filesystem::path within = group;; within = within.parent_path()) {
      const std::filesystem::path folder = root / "sys/fs/cgroup" / controllers / within.relative_path();
      tighten(limits.cores, cores_allowed_by(folder));
      tighten(limits.memory_bytes, limit_in(folder / (is_version_2 ? "memory.max" : "memory.limit_in_bytes")));
      if (!within.has_relative_path()) break;
    }
  }
  return limits;
}

const CgroupLimits& CgroupLimits::of_this_process() {
  static const CgroupLimits limits = read("/");
  return limits;
}

}  // namespace opsmith
