#pragma once

#include <optional>
#include <string>

namespace opsmith {

/// local, or ssh://[user@]host[:port], and then ?key=value&... with values escaped as in a URL.
struct LaneAddress {
  std::string text;  ///< as written
  std::string user;
  std::string host;  ///< empty: this machine
  std::optional<int> port;
  std::string container;
  std::string runtime = "docker";  ///< the program that enters the container
  std::string setup;               ///< a script to source there
  std::string worker;              ///< empty: opsmith finds or installs one
  std::optional<int> device;
  int timeout_seconds = 3600;  ///< of one measurement, with its wait for the device
  int retries = 4;

  bool is_remote() const { return !host.empty(); }
  bool is_same_place(const LaneAddress& other) const;
};

/// Anything else is an InputError.
LaneAddress parse_lane_address(const std::string& text);

}  // namespace opsmith
