#include "workflow/usage.h"

#include "util/data/json.h"

namespace opsmith {

Usage& Usage::operator+=(const Usage& more) {
  input_tokens += more.input_tokens;
  output_tokens += more.output_tokens;
  dollars += more.dollars;
  cached_tokens += more.cached_tokens;
  return *this;
}

OPSMITH_DEFINE_JSON(Usage, input_tokens, cached_tokens, output_tokens, dollars)
OPSMITH_DEFINE_JSON(Cost, input_tokens, output_tokens, dollars, seconds)
OPSMITH_DEFINE_JSON(Spend, spawns, dollars, hours, input_tokens, output_tokens)

}  // namespace opsmith
