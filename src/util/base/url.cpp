#include "util/base/url.h"

#include <algorithm>

#include "util/base/text.h"

namespace opsmith {
namespace {

constexpr int highest_port = 65535;

/// Where the login, the host and the port end.
size_t authority_size(std::string_view text) { return std::min(text.find_first_of("/?"), text.size()); }

void split_host_and_port(std::string_view text, Url& url) {
  // The colons inside brackets belong to the address.
  const size_t colon = text.ends_with(']') ? std::string_view::npos : text.rfind(':');
  if (colon != std::string_view::npos) url.port = text.substr(colon + 1);
  const std::string_view host = text.substr(0, colon);
  url.has_brackets = host.starts_with('[') && host.ends_with(']');
  url.host = url.has_brackets ? host.substr(1, host.size() - 2) : host;
}

}  // namespace

Url Url::split(std::string_view text, Login search) {
  Url url;
  constexpr std::string_view scheme_end = "://";
  if (const size_t end = text.find(scheme_end); end < text.find('?')) {
    url.scheme = text.substr(0, end);
    text.remove_prefix(end + scheme_end.size());
  }
  const std::string_view searched = search == Login::anywhere ? text : text.substr(0, authority_size(text));
  if (const size_t at = searched.rfind('@'); at != std::string_view::npos) {
    url.login = text.substr(0, at);
    text.remove_prefix(at + 1);
  }
  split_host_and_port(text.substr(0, authority_size(text)), url);
  text.remove_prefix(authority_size(text));
  const size_t mark = text.find('?');
  url.path = text.substr(0, mark);
  if (mark != std::string_view::npos) url.query = text.substr(mark + 1);
  return url;
}

std::optional<int> Url::port_number() const {
  const int64_t number = parse_integer(port.value_or("")).value_or(0);
  if (number < 1 || number > highest_port) return std::nullopt;
  return static_cast<int>(number);
}

std::string Url::user() const { return login ? percent_decoded(login->substr(0, login->find(':'))) : ""; }

std::string Url::password() const {
  const size_t colon = login ? login->find(':') : std::string::npos;
  return colon == std::string::npos ? "" : percent_decoded(login->substr(colon + 1));
}

}  // namespace opsmith
