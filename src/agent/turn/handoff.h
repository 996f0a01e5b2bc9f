#pragma once

#include <string>

#include "util/base/text.h"
#include "util/data/json_fwd.h"
#include "util/fs/files.h"

namespace opsmith {

/// What an agent says of its turn. It can route the workflow, and is never evidence.
struct Handoff {
  enum class Status { done, plateau, blocked, needs_decision };
  static constexpr const char* file_name = "handoff.json";

  Status status = Status::done;
  std::string summary;
  Strings lessons;  ///< proposed for later operators
  Strings cited;    ///< the lessons of the brief that helped
};
OPSMITH_DECLARE_JSON(Handoff::Status);
OPSMITH_DECLARE_JSON(Handoff);

/// The handoff in `folder`; none means done. A malformed one, or a link, is an InputError.
Handoff read_handoff(const fs::path& folder);

}  // namespace opsmith
