#include "plugin/backend.h"

#include "util/data/json.h"

namespace opsmith {

Usage& Usage::operator+=(const Usage& more) {
  input_tokens += more.input_tokens;
  output_tokens += more.output_tokens;
  cached_tokens += more.cached_tokens;
  dollars += more.dollars;
  return *this;
}

OPSMITH_DEFINE_JSON(Usage, input_tokens, cached_tokens, output_tokens, dollars)
OPSMITH_DEFINE_JSON_ENUM(Envelope::Outcome, "finished", "failed", "timed_out", "waiting", "exhausted", "unavailable",
                         "rejected")
OPSMITH_DEFINE_JSON(Envelope, outcome, text, usage, seconds)

}  // namespace opsmith
