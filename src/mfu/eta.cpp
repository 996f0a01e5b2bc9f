#include "mfu/eta.h"

#include <fmt/core.h>

#include "util/base/text.h"

namespace opsmith::mfu {

Eta eta_of(const Profile& hardware, const std::string& op_class) {
  const auto found = hardware.eta.find(op_class);
  return found == hardware.eta.end() ? Eta{} : found->second;
}

std::string provenance_of(const Eta& eta) {
  if (eta.date.empty()) return eta.method;
  return fmt::format("measured on {} ({}); stale after {}", eta.date, eta.method, eta.stale_after);
}

std::optional<std::string> staleness(const Eta& eta, const Profile& hardware) {
  if (eta.date.empty()) return std::nullopt;
  Strings changes;
  const auto compare = [&](const char* what, const auto& then, const auto& now) {
    if (then && now && *then != *now) changes.push_back(fmt::format("{} was {} and is {}", what, *then, *now));
  };
  compare("the SoC", eta.soc, hardware.soc);
  compare("the clock in GHz", eta.clock_ghz, hardware.clock_ghz);
  compare("the toolchain", std::optional(eta.toolchain.value_or("not recorded")), hardware.toolchain);
  if (changes.empty()) return std::nullopt;
  return fmt::format("on {} {}; `opsmith mfu compare` gives a new one", eta.date, join(changes, ", and "));
}

bool is_old(const Eta& eta, const std::string& today) {
  const auto year = parse_integer(eta.date.substr(0, 4));
  return year && std::to_string(*year + 1) + eta.date.substr(4) < today.substr(0, eta.date.size());
}

}  // namespace opsmith::mfu
