#pragma once

#include "util/files.h"
#include "util/json.h"

namespace opsmith::batch {

/// Reads a file that a dispatcher wrote, and refuses a newer format.
template <class Stored>
Stored read_stored(const fs::path& file) {
  const Json stored = read_json(file);
  require_format(stored, Stored{}.format, file);
  return json_as<Stored>(stored, file);
}

}  // namespace opsmith::batch
