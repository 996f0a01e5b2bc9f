#include "plugin/backend.h"

#include "util/data/json.h"

namespace opsmith {

OPSMITH_DEFINE_JSON_ENUM(Envelope::Outcome, "finished", "failed", "timed_out", "waiting", "exhausted", "unavailable",
                         "rejected")
OPSMITH_DEFINE_JSON(Envelope, outcome, text, usage, seconds)

}  // namespace opsmith
