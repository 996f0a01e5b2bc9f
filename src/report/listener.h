#pragma once

// The HTTP library and all that it needs would slow the start of every command, so they sit behind this
// interface in listener.so, which only `serve` loads.

#include <functional>
#include <map>
#include <string>

namespace opsmith::report {

struct HttpRequest {
  std::string method;
  std::string path;
  std::multimap<std::string, std::string> query;
  std::string host;           ///< the Host header; empty unless there is exactly one
  std::string local_address;  ///< that the client connected to
};

struct HttpReply {
  int status = 200;
  std::string content_type;
  std::string body;
};

struct Listening {
  std::string host;
  int port = 0;                                         ///< 0: any that is free
  std::function<void(int port)> ready;                  ///< called once connections are taken
  std::function<HttpReply(const HttpRequest&)> answer;  ///< called from several threads
};

}  // namespace opsmith::report

/// Ends only by throwing: Interrupted, or a SurroundingsError if it cannot listen.
extern "C" __attribute__((visibility("default"))) void opsmith_listen(const opsmith::report::Listening& listening);
