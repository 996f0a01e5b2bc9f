#include "agent/support/secrets.h"

#include <algorithm>

#include "util/base/error.h"
#include "util/base/url.h"

namespace opsmith {
namespace {

constexpr size_t shortest_secret = 8;

/// The "user:password" of scheme://user:password@host.
std::string url_login(const std::string& text) {
  const Url url = Url::split(text, Url::Login::anywhere);
  return url.scheme ? url.login.value_or("") : "";
}

}  // namespace

Strings secrets_in(const Environment& environment, const Strings& key_names) {
  Strings secrets;
  for (const auto& [name, value] : environment) {
    const bool is_key = std::ranges::contains(key_names, name) ||
                        matches_any({"*key*", "*token", "*secret*", "*password*"}, lowercase(name));
    const std::string secret = is_key ? std::string(trim(value)) : url_login(value);
    if (secret.size() >= shortest_secret) secrets.push_back(secret);
  }
  return secrets;
}

std::string redact(std::string text, const Strings& secrets) {
  for (const auto& secret : secrets) text = replace_all(std::move(text), secret, "[redacted]");
  return text;
}

void require_no_secret(const FileTree& kernel, const Strings& secrets) {
  for (const auto& [name, bytes] : kernel) {
    if (redact(name, secrets) != name || redact(bytes, secrets) != bytes) {
      throw InputError({"kernel/" + redact(name, secrets)}, "holds a key or a login token; take it out");
    }
  }
}

}  // namespace opsmith
