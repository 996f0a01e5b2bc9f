#pragma once

#include <map>
#include <string>
#include <string_view>

#include "util/base/text.h"

namespace opsmith {

/// The actions that every workflow may name. A mode's library adds others; see plugin/action.h.
namespace actions {
inline constexpr std::string_view route = "route";  ///< does nothing, so that a state only tries its transitions
inline constexpr std::string_view reference = "reference";
inline constexpr std::string_view baseline = "baseline";
inline constexpr std::string_view measure = "measure";
inline constexpr std::string_view finalize = "finalize";
inline constexpr std::string_view archive = "archive";
}  // namespace actions

/// Actions by name, each with the words that it may end with. Conditions read that word as `action.result`.
using ActionResults = std::map<std::string, Strings>;

/// Those above. None of them has a result: what they find is in the other facts.
inline ActionResults core_actions() {
  using namespace actions;
  ActionResults all;
  for (const std::string_view name : {route, reference, baseline, measure, finalize, archive}) all[std::string(name)];
  return all;
}

}  // namespace opsmith
