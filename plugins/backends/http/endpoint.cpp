#include "endpoint.h"

#include <arpa/inet.h>

#include <algorithm>

#include "util/base/url.h"
#include "util/fs/paths.h"

namespace opsmith::http {
namespace {

/// Proxy variables are spelled in either case.
std::string proxy_variable(const char* lower, const char* upper) {
  return environment_variable(lower).value_or(environment_variable(upper).value_or(""));
}

bool skips_proxy(const Server& url) {
  const auto covers = [&](const std::string& entry) {
    std::string domain = lowercase(trim(entry));
    if (domain == "*") return true;
    domain.erase(0, domain.find_first_not_of("*."));
    return url.host == domain || url.host.ends_with("." + domain) ||
           domain == url.host + ":" + std::to_string(url.port);
  };
  return url.is_loopback() || std::ranges::any_of(split(proxy_variable("no_proxy", "NO_PROXY"), ','), covers);
}

std::optional<Server> choose_proxy(const Server& url, std::string given) {
  if (given.empty() && !skips_proxy(url)) {
    given = url.secure ? proxy_variable("https_proxy", "HTTPS_PROXY") : proxy_variable("http_proxy", "HTTP_PROXY");
  }
  if (given.empty()) return std::nullopt;
  Server proxy = Server::parse(given, "the proxy's address");
  if (proxy.secure) throw InputError("the proxy's address must start with http://");
  return proxy;
}

}  // namespace

Server Server::parse(const std::string& text, const std::string& origin) {
  const Url url = Url::split(text, Url::Login::anywhere);
  const std::string scheme = url.scheme.value_or("http");
  const bool is_http = scheme == "http" || scheme == "https";
  const bool has_bad_port = url.port && !url.port_number();
  if (!is_http || url.host.empty() || has_bad_port) throw InputError(origin + " must have the form http://HOST:PORT");
  const bool secure = scheme == "https";
  return {.secure = secure,
          .user = url.user(),
          .password = url.password(),
          .host = lowercase(url.host),
          .port = url.port_number().value_or(secure ? 443 : 80),
          .path = url.path};
}

bool Server::is_loopback() const {
  in_addr address{};
  return host == "localhost" || host == "::1" ||
         (host.starts_with("127.") && inet_pton(AF_INET, host.c_str(), &address) == 1);
}

Endpoint::Endpoint(const BackendOptions& options)
    : dialect(options.at("api") == "anthropic" ? messages_dialect() : chat_dialect()),
      url(Server::parse(options.at("base_url").empty() ? dialect.default_url : options.at("base_url"), "base_url")),
      proxy(choose_proxy(url, options.at("proxy"))),
      ca_file(options.at("ca_file")),
      key_variable(options.at("key_env").empty() ? dialect.default_key_variable : options.at("key_env")) {
  // A key from the default variable is sent only over TLS or to this machine. Naming the variable with -B key_env is
  // consent to send it anywhere.
  if (url.secure || url.is_loopback() || !options.at("key_env").empty()) {
    key = trim(environment_variable(key_variable).value_or(""));
  }
}

}  // namespace opsmith::http
