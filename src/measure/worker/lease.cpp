#include "measure/worker/lease.h"

#include "measure/cache/cache.h"
#include "util/base/clock.h"
#include "util/base/text.h"
#include "util/fs/paths.h"

namespace opsmith {
namespace {

/// An exclusive lock takes the right to write, so the folder alone must decide which users share a lane.
FileLock lock_for_any_user(const std::string& name, FileLock::Kind kind) {
  const fs::path file = lease_file(name);
  FileLock lock(file, kind);
  std::error_code not_ours;
  fs::permissions(file, fs::perms(0666), fs::perm_options::replace | fs::perm_options::nofollow, not_ours);
  return lock;
}

/// Only the first in line waits for the lane. The kernel queues the others at the turnstile.
FileLock lock_in_turn(const std::string& suffix, bool alone) {
  const FileLock turnstile = lock_for_any_user("turnstile" + suffix, FileLock::Kind::exclusive);
  return lock_for_any_user("lane" + suffix, alone ? FileLock::Kind::exclusive : FileLock::Kind::shared);
}

}  // namespace

fs::path lease_file(const std::string& name) { return cache_dir() / "locks" / (name + "@" + boot_id()); }

Lease::Lease(Use use, bool on_device, std::optional<int> number) {
  const Stopwatch watch;
  host_ = lock_in_turn("", use == Use::timing && !(on_device && number));
  const std::string device = environment_variable(device_lease_variable).value_or(std::to_string(number.value_or(0)));
  if (on_device) device_ = lock_in_turn("-" + device, use == Use::timing);
  waited_seconds_ = watch.seconds();
}

}  // namespace opsmith
