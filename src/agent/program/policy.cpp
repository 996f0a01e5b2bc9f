#include "agent/program/policy.h"

#include <algorithm>

#include "util/fs/file_tree.h"

namespace opsmith {
namespace {

/// Covers each hidden folder that one of the mounts from `first` on would show.
void cover_hidden(SandboxPolicy& policy, size_t first, const std::vector<fs::path>& hidden) {
  const std::vector<Mount> shown(policy.mounts.begin() + static_cast<ptrdiff_t>(first), policy.mounts.end());
  for (const fs::path& folder : hidden) {
    const auto shows = [&](const Mount& mount) { return is_within(folder, mount.host) && folder != mount.host; };
    if (std::ranges::any_of(shown, shows)) policy.mounts.push_back({"", folder, Access::none});
  }
}

}  // namespace

SandboxPolicy agent_policy(const AgentPlaces& places) {
  // Agent programs refuse to work unattended as root.
  SandboxPolicy policy{.network = places.network, .extra_flags = {"--unshare-user", "--uid", "1000", "--gid", "1000"}};
  const auto add = [&](const fs::path& host, const fs::path& where, Access access) {
    if (!host.empty()) policy.mounts.push_back({host, where, access});
  };
  policy.add_system_programs();
  for (const char* path : {"/etc/resolv.conf", "/etc/hosts", "/etc/nsswitch.conf", "/etc/ssl/certs",
                           "/etc/pki/tls/certs", "/etc/pki/ca-trust", "/etc/localtime"}) {
    policy.mounts.push_back({path, path, Access::read, true});
  }
  cover_hidden(policy, 0, places.hidden);
  add(places.accounts, "/etc/passwd", Access::read);
  add(places.temporary, "/tmp", Access::write);
  add(places.home, inside::home, Access::write);

  const size_t first_readable = policy.mounts.size();
  for (const fs::path& path : places.readable) add(path, path, Access::read);
  cover_hidden(policy, first_readable, places.hidden);

  if (!places.installation.empty()) {
    add(places.installation / places.command, fs::path(inside::tools) / "opsmith", Access::read);
    // An installation has the last two only if it carries its compiler's runtime.
    for (const char* name : {"libopsmith.so", "libstdc++.so.6", "libgcc_s.so.1"}) {
      const fs::path library = fs::path("lib/opsmith") / name;
      policy.mounts.push_back({places.installation / library, inside::tools / library, Access::read, true});
    }
  }
  add(places.socket_folder, inside::socket_folder, Access::read);
  add(places.scratch, inside::scratch, Access::write);
  for (const auto& name : places.given) add(places.scratch / name, fs::path(inside::scratch) / name, Access::read);
  return policy;
}

Access access_to(const SandboxPolicy& policy, const fs::path& host_path) {
  Access most = Access::none;
  for (auto mount = policy.mounts.begin(); mount != policy.mounts.end(); ++mount) {
    if (mount->host.empty() || !is_within(host_path, mount->host)) continue;
    const fs::path seen_as = mount->inside / host_path.lexically_normal().lexically_relative(mount->host);
    const auto covers = [&](const Mount& later) { return is_within(seen_as, later.inside); };
    if (std::none_of(mount + 1, policy.mounts.end(), covers)) most = std::max(most, mount->access);
  }
  return most;
}

}  // namespace opsmith
