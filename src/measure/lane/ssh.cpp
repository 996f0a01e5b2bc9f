#include "measure/lane/ssh.h"

#include <sys/stat.h>
#include <unistd.h>

#include "util/base/error.h"
#include "util/base/hash.h"
#include "util/fs/paths.h"

namespace opsmith {
namespace {

/// Each word is a plus sign, its bytes and a NUL, and an empty one ends the list. This line has no backslash,
/// exclamation mark or line break, so that every login shell reads it alike.
constexpr const char* read_and_run =
    R"(exec bash -c 'a=(); while IFS= read -r -d "" w && [ -n "$w" ]; do a+=("${w:1}"); done; exec "${a[@]}"')";

/// A socket's path has 108 bytes, of which its name and ssh take 67.
constexpr size_t max_socket_folder = 40;

/// Whoever can reach the socket is logged in, so the folder must be ours alone.
fs::path socket_folder() {
  fs::path folder = fs::path(environment_variable("XDG_RUNTIME_DIR").value_or("")) / "opsmith";
  if (!matches_any({"/+([-_./a-zA-Z0-9])"}, folder) || folder.native().size() > max_socket_folder ||
      access(folder.parent_path().c_str(), W_OK) != 0) {
    folder = "/tmp/opsmith-ssh-" + std::to_string(geteuid());
  }
  mkdir(folder.c_str(), S_IRWXU);
  struct stat found{};
  if (lstat(folder.c_str(), &found) != 0) throw_errno("make " + folder.string());
  if (!S_ISDIR(found.st_mode) || found.st_uid != geteuid() || (found.st_mode & (S_IRWXG | S_IRWXO)) != 0)
    throw SurroundingsError(folder.string() + " must be a folder that only you can use: remove it");
  return folder;
}

}  // namespace

Command ssh_command(const LaneAddress& lane) {
  if (!find_program("ssh")) throw SurroundingsError("ssh is not in PATH");
  const std::string config = environment_variable("OPSMITH_SSH_CONFIG").value_or("");
  // Two names for one address may differ in their keys or jump hosts.
  const fs::path socket = socket_folder() / (sha256_of_parts({config, lane.host}).substr(0, 8) + "%C");
  // In a session of its own, or ending this call would end a jump host's ssh, which the shared connection needs.
  Strings argv{"setsid", "--wait", "ssh", "-T", "-S", socket};
  for (const char* option : {"ControlMaster=auto", "ControlPersist=600", "BatchMode=yes", "ConnectTimeout=20",
                             "ServerAliveInterval=10", "ServerAliveCountMax=3", "ForwardAgent=no", "ForwardX11=no",
                             "ClearAllForwardings=yes", "PermitLocalCommand=no", "RemoteCommand=none"}) {
    argv.insert(argv.end(), {"-o", option});
  }
  if (!config.empty()) argv.insert(argv.end(), {"-F", config});
  if (!lane.user.empty()) argv.insert(argv.end(), {"-l", lane.user});
  if (lane.port) argv.insert(argv.end(), {"-p", std::to_string(*lane.port)});
  argv.insert(argv.end(), {"--", lane.host, read_and_run});
  return {.argv = argv, .environment = inherited_environment()};
}

std::string remote_invocation(const LaneAddress& lane, Strings argv) {
  if (!lane.container.empty()) argv.insert(argv.begin(), {lane.runtime, "exec", "-i", lane.container});
  std::string bytes;
  for (const std::string& word : argv) bytes += "+" + word + '\0';
  return bytes + '\0';
}

}  // namespace opsmith
