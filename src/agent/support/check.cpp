#include "agent/support/check.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <array>
#include <cmath>

#include "util/base/clock.h"
#include "util/base/interrupt.h"
#include "util/data/failure.h"
#include "util/data/json.h"

namespace opsmith {
namespace {

constexpr size_t max_message_bytes = 4 * max_tree_bytes;
constexpr int seconds_to_send = 10;

/// Binds or connects. The address goes through the folder's descriptor, as a long path would not fit.
Fd open_socket(const fs::path& path, decltype(&::connect) attach) {
  const Fd folder(open(path.parent_path().c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
  Fd fd(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  sockaddr_un address{.sun_family = AF_UNIX};
  fmt::format("/proc/self/fd/{}/{}", folder.get(), path.filename().string())
      .copy(address.sun_path, sizeof(address.sun_path) - 1);
  if (!folder || !fd || attach(fd.get(), reinterpret_cast<const sockaddr*>(&address), sizeof(address)) != 0) {
    throw_errno("open the socket " + path.string());
  }
  return fd;
}

/// Sends the bytes and closes the sending side. If the peer has gone, it gives up quietly, without SIGPIPE.
void send_message(const Fd& connection, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t sent = send(connection.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (sent <= 0) break;
    bytes.remove_prefix(static_cast<size_t>(sent));
  }
  shutdown(connection.get(), SHUT_WR);
}

std::string receive_message(const Fd& connection, double seconds) {
  std::string message;
  std::array<char, 65536> chunk{};
  std::array<pollfd, 1> readable{{{connection.get(), POLLIN, 0}}};
  for (const Stopwatch waited; message.size() <= max_message_bytes && waited.seconds() < seconds;) {
    if (!wait_for_fds(readable, seconds - waited.seconds())) break;
    const ssize_t got = read(connection.get(), chunk.data(), chunk.size());
    if (got <= 0) return message;
    message.append(chunk.data(), static_cast<size_t>(got));
  }
  throw InputError("the request for a check is too large or too slow");
}

/// Each file is its name, a zero byte, its size, a zero byte and its bytes. The sender is the agent, so this is not
/// the worker's CBOR, whose parser can be made to recurse and to allocate far more than it is sent.
std::string pack_kernel(const FileTree& kernel) {
  std::string message;
  for (const auto& [name, bytes] : kernel) message += fmt::format("{0}{1}{2}{1}{3}", name, '\0', bytes.size(), bytes);
  return message;
}

FileTree unpack_kernel(std::string_view message) {
  const auto field = [&] {
    const std::string_view text = message.substr(0, message.find('\0'));
    message.remove_prefix(std::min(text.size() + 1, message.size()));
    return text;
  };
  FileTree kernel;
  size_t total = 0;
  while (!message.empty()) {
    const std::string name(field());
    const auto size = static_cast<size_t>(parse_integer(field()).value_or(-1));
    if (size > message.size() || matches_any({"", "/*", "*/", ".*", "*/.*", "*//*"}, name)) {
      throw InputError("the request for a check is malformed");
    }
    kernel[name] = message.substr(0, size);
    message.remove_prefix(size);
    total += size;
    if (total > max_tree_bytes || kernel.size() > max_tree_files) throw InputError("the kernel is too large");
  }
  return kernel;
}

}  // namespace

OPSMITH_DEFINE_JSON(WaitingTurn, format, mode, lane, request)

CheckServer::CheckServer(const fs::path& socket, CheckKernel check)
    : check_(std::move(check)), listener_(open_socket(socket, ::bind)) {
  if (listen(listener_.get(), SOMAXCONN) != 0) throw_errno("listen on " + socket.string());
  thread_ = std::thread([this] { serve(); });
}

CheckServer::~CheckServer() {
  stop_.write_end.close();
  thread_.join();
}

void CheckServer::serve() {
  std::array<pollfd, 2> fds{{{listener_.get(), POLLIN, 0}, {stop_.read_end.get(), POLLIN, 0}}};
  while (true) {
    if (poll(fds.data(), fds.size(), -1) < 0) continue;
    if (fds[1].revents != 0) return;
    const Fd connection(accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC));
    if (!connection) return;
    const timeval patience{seconds_to_send, 0};
    setsockopt(connection.get(), SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof(patience));
    send_message(connection, answer(connection));
  }
}

std::string CheckServer::answer(const Fd& connection) {
  try {
    return dump_json({{"verification", check_(unpack_kernel(receive_message(connection, seconds_to_send)))}});
  } catch (const std::exception& error) {
    return dump_json({{"failure", encode_failure(error)}});
  }
}

Verification request_check(const fs::path& socket, const FileTree& kernel) {
  const Fd connection = open_socket(socket, ::connect);
  send_message(connection, pack_kernel(kernel));
  const std::string message = receive_message(connection, INFINITY);
  if (message.empty()) throw SurroundingsError("the engine ended before it gave a verdict");
  const Json reply = parse_json(message, "the engine's reply");
  if (reply.contains("failure")) throw_failure(reply["failure"]);
  return json_as<Verification>(reply.at("verification"), "the engine's reply");
}

}  // namespace opsmith
