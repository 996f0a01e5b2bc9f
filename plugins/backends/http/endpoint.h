#pragma once

#include <optional>
#include <string>

#include "dialect.h"

namespace opsmith::http {

/// A checked http or https address: the model's, or a proxy's.
struct Server {
  bool secure = false;
  std::string user;
  std::string password;
  std::string host;
  int port = 0;
  std::string path;

  /// A missing scheme is http. A malformed one is an InputError that names `origin`, and never the text.
  static Server parse(const std::string& text, const std::string& origin);
  bool is_loopback() const;
};

/// Where requests go and how, from the options and the environment.
struct Endpoint {
  explicit Endpoint(const BackendOptions& options);

  Dialect dialect;
  Server url;
  std::optional<Server> proxy;
  std::string ca_file;
  std::string key_variable;
  std::string key;  ///< empty: none is sent
};

}  // namespace opsmith::http
