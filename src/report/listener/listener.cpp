#include "report/listener.h"

#include <fmt/core.h>
#include <httplib.h>

#include <atomic>
#include <thread>

#include "util/base/interrupt.h"

namespace opsmith::report {
namespace {

void configure(httplib::Server& server, const Listening& listening) {
  // The library's default, SO_REUSEPORT, would let a second server share the port unnoticed.
  server.set_socket_options([](int socket) {
    const int yes = 1;
    setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
  });
  // The body of a request is never read. On a connection that stayed open it would be parsed as the next request, so
  // each connection serves only one.
  server.set_keep_alive_max_count(1);
  // Browsers open connections that they never use, and stopping waits for them.
  server.set_keep_alive_timeout(1);
  server.set_default_headers({{"Cache-Control", "no-store"},
                              {"Cross-Origin-Resource-Policy", "same-origin"},
                              {"X-Content-Type-Options", "nosniff"},
                              {"X-Frame-Options", "DENY"}});
  server.set_pre_routing_handler([&listening](const httplib::Request& request, httplib::Response& response) {
    // Replies are whole and plain: the library's Brotli takes seconds for a large one.
    auto& own = const_cast<httplib::Request&>(request);
    own.ranges.clear();
    own.headers.erase("Accept-Encoding");
    const std::string host = request.get_header_value_count("Host") == 1 ? request.get_header_value("Host") : "";
    const HttpReply reply = listening.answer({request.method, request.path, request.params, host, request.local_addr});
    response.status = reply.status;
    response.set_content(reply.body, reply.content_type);
    if (reply.status == 405) response.set_header("Allow", "GET, HEAD");
    return httplib::Server::HandlerResponse::Handled;
  });
}

int bind_port(httplib::Server& server, const Listening& listening) {
  errno = 0;
  int port = listening.port;
  if (port == 0) {
    port = server.bind_to_any_port(listening.host);
  } else if (!server.bind_to_port(listening.host, port)) {
    port = -1;
  }
  if (port < 0) throw_errno(fmt::format("listen on {}, port {}", listening.host, listening.port));
  return port;
}

/// Takes connections on a thread of its own for as long as it lives.
class Accepting {
 public:
  explicit Accepting(httplib::Server& server)
      : server_(server), thread_([this] {
          server_.listen_after_bind();
          ended_ = true;
        }) {
    // Wait until the server runs, because the library ignores a stop() that comes earlier.
    while (!server_.is_running() && !ended_) std::this_thread::yield();
  }
  Accepting(const Accepting&) = delete;
  Accepting& operator=(const Accepting&) = delete;
  ~Accepting() { server_.stop(); }

  bool ended() const { return ended_; }

 private:
  httplib::Server& server_;
  std::atomic<bool> ended_{false};
  std::jthread thread_;
};

}  // namespace
}  // namespace opsmith::report

void opsmith_listen(const opsmith::report::Listening& listening) {
  httplib::Server server;
  opsmith::report::configure(server, listening);
  const int port = opsmith::report::bind_port(server, listening);
  const opsmith::report::Accepting accepting(server);
  listening.ready(port);
  while (!accepting.ended()) opsmith::interruptible_sleep(1);
  throw opsmith::SurroundingsError("the server can take no more connections");
}
