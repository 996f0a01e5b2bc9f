#include "util/proc/sandbox.h"

#include <fstream>

#include "util/data/json.h"
#include "util/fs/file_tree.h"
#include "util/fs/glob.h"
#include "util/fs/paths.h"

namespace opsmith {
namespace {

[[noreturn]] void throw_no_sandbox(const std::string& cause) {
  throw SurroundingsError(
      "no sandbox can start here: " + cause +
      "\nInstall bubblewrap, and allow user namespaces if this is a container. To run agents and kernels "
      "with all your own rights instead, pass --sandbox none; the evidence records it.");
}

Strings mount_flags(const Mount& mount) {
  if (mount.host.empty()) return {"--tmpfs", mount.inside};
  // Where /lib is a link into /usr it stays one, since programs find their data by paths like lib/../share.
  if (mount.optional && mount.host == mount.inside && mount.host.parent_path() == "/" && fs::is_symlink(mount.host))
    return {"--symlink", fs::read_symlink(mount.host), mount.inside};
  std::string flag = mount.access == Access::write ? "--bind" : "--ro-bind";
  if (is_within(mount.host, "/dev")) flag = "--dev-bind";
  return {mount.optional ? flag + "-try" : flag, mount.host, mount.inside};
}

std::string host_path(const std::string& text, const SandboxPolicy& policy) {
  for (size_t i = policy.mounts.size(); i-- > 0;) {
    const Mount& mount = policy.mounts[i];
    const std::string& inside = mount.inside.native();
    if (!mount.host.empty() && (text == inside || text.starts_with(inside + "/"))) {
      return mount.host.native() + text.substr(inside.size());
    }
  }
  return text;
}

/// Where the loader finds libraries outside /usr, as it does the runtime of a compiler in /opt.
std::vector<Mount> other_library_folders() {
  std::vector<Mount> mounts;
  for (const fs::path& list : glob_paths("", "/etc/ld.so.conf.d/*.conf")) {
    std::ifstream lines(list);
    for (std::string line; std::getline(lines, line);) {
      const std::string folder(trim(std::string_view(line).substr(0, line.find('#'))));
      if (folder.starts_with('/') && !matches_any({"/@(usr|lib|lib64)?(/*)"}, folder))
        mounts.push_back({folder, folder, Access::read, true});
    }
  }
  return mounts;
}

std::string sandbox_obstacle() {
  if (!find_program("bwrap")) return "bwrap is not in PATH";
  const RunResult probe =
      run_command(sandboxed({.argv = {"/bin/true"}}, SandboxPolicy{}.add_system_programs(), SandboxKind::bubblewrap));
  return probe.ok() ? "" : probe.status.describe() + ": " + std::string(trim(probe.err));
}

}  // namespace

OPSMITH_DEFINE_JSON_ENUM(SandboxKind, "bubblewrap", "none")

SandboxPolicy& SandboxPolicy::add_system_programs() {
  for (const char* path : {"/usr", "/bin", "/lib", "/lib64", "/etc/alternatives", "/etc/ld.so.cache"}) {
    mounts.push_back({path, path, Access::read, true});
  }
  static const std::vector<Mount> libraries = other_library_folders();
  mounts.append_range(libraries);
  return *this;
}

Command sandboxed(Command command, const SandboxPolicy& policy, SandboxKind kind) {
  if (kind == SandboxKind::none) {
    for (auto& argument : command.argv) argument = host_path(argument, policy);
    for (auto& [name, value] : command.environment) value = host_path(value, policy);
    command.directory = host_path(command.directory, policy);
    return command;
  }
  if (!find_program("bwrap")) throw_no_sandbox("bwrap is not in PATH");
  // No --new-session: a Process has no terminal already, and the sandbox must stay in its group to die with it.
  Strings argv{"bwrap", "--unshare-all", "--die-with-parent", "--cap-drop", "ALL"};
  const auto add = [&](const Strings& flags) { argv.append_range(flags); };
  if (policy.network) add({"--share-net"});
  if (policy.system_folders) add({"--proc", "/proc", "--dev", "/dev"});
  for (const auto& mount : policy.mounts) add(mount_flags(mount));
  add(policy.extra_flags);
  add({"--remount-ro", "/", "--chdir", command.directory.empty() ? "/" : command.directory, "--"});
  add(command.argv);
  command.argv = std::move(argv);
  command.directory.clear();
  return command;
}

bool can_sandbox() { return sandbox_obstacle().empty(); }

void require_sandbox(SandboxKind kind) {
  if (kind == SandboxKind::none) return;
  if (const std::string obstacle = sandbox_obstacle(); !obstacle.empty()) throw_no_sandbox(obstacle);
}

}  // namespace opsmith
