#pragma once

#include <functional>
#include <memory>

#include "util/proc/process.h"

namespace opsmith::test {

/// A real sshd on loopback, with keys and a configuration of its own. Its client's configuration knows it as
/// `device`, as `behind-jump` through a jump host, and as `stranger` with a key that it refuses.
class SshServer {
 public:
  SshServer();
  ~SshServer();

  /// The cache of a worker there, which is the one that all tests share.
  static fs::path cache();
  /// What makes opsmith use this server's client configuration, and keep its connections in this folder.
  Environment client_environment() const;
  int count_logins() const;
  void cut_connections() const;
  void stop_listening() { daemon_.reset(); }

 private:
  fs::path path(const std::string& name) const { return folder_.path() / name; }
  void write_configurations(int port) const;

  TempDir folder_{"/tmp"};  // sockets need short paths
  std::unique_ptr<Process> daemon_;
};

/// False if it does not hold within a minute.
bool eventually(const std::function<bool()>& holds);

}  // namespace opsmith::test
