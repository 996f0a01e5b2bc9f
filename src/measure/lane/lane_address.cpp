#include "measure/lane/lane_address.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <tuple>

#include "util/base/error.h"
#include "util/base/text.h"
#include "util/base/url.h"

namespace opsmith {
namespace {

constexpr size_t max_address_bytes = 4096;

/// ssh hands the user and the host to a shell if its configuration has a ProxyCommand, and a leading dash would
/// make an option of any name.
std::string plain_name(const char* what, std::string_view name, std::string_view punctuation = "._-") {
  const auto is_plain = [&](char c) {
    return std::isalnum(static_cast<unsigned char>(c)) != 0 || punctuation.contains(c);
  };
  if (name.empty() || name[0] == '-' || !std::ranges::all_of(name, is_plain)) {
    throw InputError(fmt::format("'{}' is no {}: it takes letters, digits and \"{}\", and cannot start with a dash",
                                 name, what, punctuation));
  }
  return std::string(name);
}

int number_within(std::string_view what, std::string_view text, int low, int high) {
  const auto number = parse_integer(text);
  if (!number || *number < low || *number > high)
    throw InputError(fmt::format("{} must be a whole number from {} to {}, not '{}'", what, low, high, text));
  return static_cast<int>(*number);
}

std::string unescaped(std::string_view text) {
  if (matches_any({"*%", "*%?", "*%[![:xdigit:]]*", "*%?[![:xdigit:]]*"}, std::string(text)))
    throw InputError("'%' must be followed by two hexadecimal digits; write %25 for the sign itself");
  std::string value = percent_decoded(text);
  if (std::ranges::any_of(value, [](unsigned char byte) { return std::iscntrl(byte) != 0; }))
    throw InputError("a value cannot hold control characters");
  return value;
}

void read_destination(const Url& url, LaneAddress& lane) {
  if (url.login) lane.user = plain_name("user name", *url.login, "._-@");
  if (url.port) lane.port = number_within("the port", *url.port, 1, 65535);
  lane.host = url.has_brackets ? plain_name("address", url.host, ":.") : plain_name("host name", url.host);
  if (!url.path.empty() && url.path != "/")
    throw InputError(fmt::format("a lane takes no path such as '{}'", url.path));
}

void read_setting(const std::string& key, const std::string& value, LaneAddress& lane) {
  Strings known{"device", "timeout"};
  if (lane.is_remote()) known.insert(known.end(), {"container", "runtime", "setup", "worker", "retries"});
  if (!std::ranges::contains(known, key)) throw InputError(unknown_name("setting", key, known));
  if (value.empty()) throw InputError(fmt::format("'{}' needs a value", key));
  if (key == "device") lane.device = number_within(key, value, 0, 1023);
  if (key == "timeout") lane.timeout_seconds = number_within(key, value, 1, 604800);
  if (key == "retries") lane.retries = number_within(key, value, 0, 100);
  if (key == "container") lane.container = plain_name("container name", value);
  if (key == "runtime") lane.runtime = plain_name("program", value, "._-/");
  if (key == "setup") lane.setup = value;
  if (key == "worker") lane.worker = value;
}

LaneAddress read_address(const std::string& text) {
  LaneAddress lane{.text = text};
  const Url url = Url::split(text);
  if (url.scheme == "ssh") {
    read_destination(url, lane);
  } else if (text != "local" && !text.starts_with("local?")) {
    throw InputError("unknown lane: write local, or ssh://[user@]host[:port]");
  }
  std::set<std::string> given;
  for (const std::string& setting : split(url.query.value_or(""), '&')) {
    if (setting.empty()) continue;
    const std::string key = setting.substr(0, setting.find('='));
    if (!given.insert(key).second) throw InputError(fmt::format("'{}' is given twice", key));
    read_setting(key, unescaped(setting.substr(std::min(key.size() + 1, setting.size()))), lane);
  }
  if (given.contains("runtime") && lane.container.empty()) throw InputError("'runtime' needs a 'container'");
  return lane;
}

}  // namespace

bool LaneAddress::is_same_place(const LaneAddress& other) const {
  const auto place = [](const LaneAddress& lane) {
    return std::tuple(lane.user, lane.host, lane.port, lane.container, lane.setup, lane.device.value_or(0));
  };
  return place(*this) == place(other);
}

LaneAddress parse_lane_address(const std::string& text) {
  if (text.size() > max_address_bytes) throw InputError(fmt::format("a lane is at most {} bytes", max_address_bytes));
  // Refused without repeating it, since messages end up in logs.
  if (matches_any({"ssh://*:*@*"}, text.substr(0, text.find('?'))))
    throw InputError("a lane cannot hold a password: log in with a key");
  return with_context(fmt::format("reading the lane '{}'", text), [&] { return read_address(text); });
}

}  // namespace opsmith
