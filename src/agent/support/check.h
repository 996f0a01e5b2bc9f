#pragma once

// `opsmith check`. The agent's side reads kernel/ and sends its bytes, so the engine never opens a path
// that a running agent controls.

#include <optional>
#include <string>
#include <thread>

#include "evidence/request.h"
#include "plugin/backend.h"

namespace opsmith {

/// They tell an agent's processes where the socket and the scratch folder are.
inline constexpr const char* check_socket_variable = "OPSMITH_SOCKET";
inline constexpr const char* scratch_variable = "OPSMITH_SCRATCH";

/// Answers requests on a Unix socket, one at a time, until it is destroyed.
class CheckServer {
 public:
  CheckServer(const fs::path& socket, CheckKernel check);
  CheckServer(const CheckServer&) = delete;
  CheckServer& operator=(const CheckServer&) = delete;
  ~CheckServer();

 private:
  void serve();
  std::string answer(const Fd& connection);

  CheckKernel check_;
  Fd listener_;
  Pipe stop_;
  std::thread thread_;
};

/// Asks the server. An Error on its side is thrown here.
Verification request_check(const fs::path& socket, const FileTree& kernel);

/// Lies beside a scratch folder while its turn waits for a person. No engine runs then, so `opsmith check`
/// measures by itself.
struct WaitingTurn {
  static constexpr const char* file_name = "waiting.json";
  int format = 1;
  std::string mode;
  std::string lane;
  Request request;  ///< with no kernel
};
OPSMITH_DECLARE_JSON(WaitingTurn);

}  // namespace opsmith
