#include "endpoint.h"

#include <arpa/inet.h>

#include <algorithm>

#include "util/fs/paths.h"

namespace opsmith::http {
namespace {

/// Proxy variables are spelled in either case.
std::string proxy_variable(const char* lower, const char* upper) {
  return environment_variable(lower).value_or(environment_variable(upper).value_or(""));
}

bool skips_proxy(const Url& url) {
  const auto covers = [&](const std::string& entry) {
    std::string domain = lowercase(trim(entry));
    if (domain == "*") return true;
    domain.erase(0, domain.find_first_not_of("*."));
    return url.host == domain || url.host.ends_with("." + domain) ||
           domain == url.host + ":" + std::to_string(url.port);
  };
  return url.is_loopback() || std::ranges::any_of(split(proxy_variable("no_proxy", "NO_PROXY"), ','), covers);
}

std::optional<Url> choose_proxy(const Url& url, std::string given) {
  if (given.empty() && !skips_proxy(url)) {
    given = url.secure ? proxy_variable("https_proxy", "HTTPS_PROXY") : proxy_variable("http_proxy", "HTTP_PROXY");
  }
  if (given.empty()) return std::nullopt;
  Url proxy = Url::parse(given, "the proxy's address");
  if (proxy.secure) throw InputError("the proxy's address must start with http://");
  return proxy;
}

}  // namespace

Url Url::parse(const std::string& text, const std::string& origin) {
  Url url{.secure = text.starts_with("https://")};
  const size_t scheme = text.find("://");
  std::string_view rest = std::string_view(text).substr(scheme == std::string::npos ? 0 : scheme + 3);
  const size_t slash = std::min(rest.find('/'), rest.size());
  url.path = rest.substr(slash);
  rest = rest.substr(0, slash);
  if (const size_t at = rest.rfind('@'); at != std::string_view::npos) {
    const size_t colon = std::min(rest.find(':'), at);
    url.user = percent_decoded(rest.substr(0, colon));
    if (colon < at) url.password = percent_decoded(rest.substr(colon + 1, at - colon - 1));
    rest.remove_prefix(at + 1);
  }
  const size_t colon = rest.ends_with(']') ? std::string_view::npos : rest.rfind(':');
  const int64_t usual_port = url.secure ? 443 : 80;
  const int64_t port = colon == std::string_view::npos ? usual_port : parse_integer(rest.substr(colon + 1)).value_or(0);
  url.host = lowercase(rest.substr(0, colon));
  std::erase_if(url.host, [](char letter) { return letter == '[' || letter == ']'; });
  const bool known_scheme = scheme == std::string::npos || url.secure || text.starts_with("http://");
  if (!known_scheme || url.host.empty() || port < 1 || port > 65535) {
    throw InputError(origin + " must have the form http://HOST:PORT");
  }
  url.port = static_cast<int>(port);
  return url;
}

bool Url::is_loopback() const {
  in_addr address{};
  return host == "localhost" || host == "::1" ||
         (host.starts_with("127.") && inet_pton(AF_INET, host.c_str(), &address) == 1);
}

Endpoint::Endpoint(const BackendOptions& options)
    : dialect(options.at("api") == "anthropic" ? messages_dialect() : chat_dialect()),
      url(Url::parse(options.at("base_url").empty() ? dialect.default_url : options.at("base_url"), "base_url")),
      proxy(choose_proxy(url, options.at("proxy"))),
      ca_file(options.at("ca_file")),
      key_variable(options.at("key_env").empty() ? dialect.default_key_variable : options.at("key_env")) {
  // A key that the user did not name never crosses a network in the clear.
  if (url.secure || url.is_loopback() || !options.at("key_env").empty()) {
    key = trim(environment_variable(key_variable).value_or(""));
  }
}

}  // namespace opsmith::http
