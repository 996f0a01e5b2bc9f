#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace opsmith {

/// The known name that `name` is most likely a misspelling of. Nothing if none is near enough.
std::optional<std::string> nearest_name(std::string_view name, const std::vector<std::string>& known);

}  // namespace opsmith
