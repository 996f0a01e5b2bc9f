#pragma once

#include <optional>
#include <string>

#include "agent/support/watchdog.h"
#include "endpoint.h"

namespace opsmith::http {

/// How one request ended.
struct Answer {
  Reply reply;
  /// Its outcome is `unavailable`, `rejected` or `timed_out`; or `failed` if the conversation is too long.
  std::optional<Envelope> failure;
};

/// Sends one streamed request. It gives up as soon as the watchdog says so, or on an interrupt.
Answer ask_model(const Endpoint& endpoint, const std::string& body, Watchdog& watchdog);

}  // namespace opsmith::http
