#include "remote/ssh_server.h"

#include <arpa/inet.h>
#include <fmt/core.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>

#include "support/testing.h"
#include "util/base/clock.h"
#include "util/base/interrupt.h"
#include "util/fs/paths.h"

namespace opsmith::test {
namespace {

int free_port() {
  const Fd probe(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof address;
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  if (bind(probe.get(), generic, size) != 0 || getsockname(probe.get(), generic, &size) != 0)
    throw_errno("find a port");
  return ntohs(address.sin_port);
}

}  // namespace

bool eventually(const std::function<bool()>& holds) {
  for (const Stopwatch waited; !holds(); interruptible_sleep(0.02)) {
    if (waited.seconds() > 60) return false;
  }
  return true;
}

SshServer::SshServer() {
  for (const char* key : {"host", "user", "stranger"})
    run_command({.argv = {"ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", path(key)}});
  // As root, sshd wants the empty folder that its service would make.
  if (geteuid() == 0) fs::create_directories("/run/sshd");
  // Another test may take the port first.
  for (int attempt = 0; attempt < 5; ++attempt) {
    write_configurations(free_port());
    write_file(path("log"), "");
    daemon_ = std::make_unique<Process>(
        Command{.argv = {"/usr/sbin/sshd", "-D", "-f", path("sshd_config"), "-E", path("log")}});
    const auto is_listening = [&] { return read_file(path("log")).contains("Server listening"); };
    if (eventually([&] { return is_listening() || daemon_->wait(0); }) && is_listening()) return;
  }
  throw SurroundingsError("sshd did not start: " + read_file(path("log")));
}

SshServer::~SshServer() { cut_connections(); }

fs::path SshServer::cache() { return environment_variable("OPSMITH_TEST_CACHE").value_or(build_path("test-cache")); }

void SshServer::write_configurations(int port) const {
  write_file(path("sshd_config"), fmt::format(R"(ListenAddress 127.0.0.1:{1}
HostKey {0}/host
AuthorizedKeysFile {0}/user.pub
AuthenticationMethods publickey
StrictModes no
PidFile none
PermitUserRC no
SetEnv HOME={0} "OPSMITH_CACHE={2}"
)",
                                              folder_.path().string(), port, cache().string()));
  write_file(path("known_hosts"), "server " + read_file(path("host.pub")));
  write_file(path("ssh_config"), fmt::format(R"(Host behind-jump
  ProxyJump device
Host stranger
  IdentityFile {0}/stranger
Host * !stranger
  IdentityFile {0}/user
Host *
  HostName 127.0.0.1
  Port {1}
  IdentitiesOnly yes
  IdentityAgent none
  HostKeyAlias server
  UserKnownHostsFile {0}/known_hosts
  KexAlgorithms curve25519-sha256
)",
                                             folder_.path().string(), port));
}

Environment SshServer::client_environment() const {
  return {{"OPSMITH_SSH_CONFIG", path("ssh_config")}, {"XDG_RUNTIME_DIR", folder_.path()}};
}

int SshServer::count_logins() const {
  return static_cast<int>(std::ranges::count_if(split(read_file(path("log")), '\n'), [](const std::string& line) {
    return line.starts_with("Accepted publickey");
  }));
}

void SshServer::cut_connections() const {
  std::error_code none;
  for (const auto& socket : fs::directory_iterator(path("opsmith"), none))
    run_command({.argv = {"ssh", "-F", path("ssh_config"), "-S", socket.path(), "-O", "exit", "device"}});
}

}  // namespace opsmith::test
