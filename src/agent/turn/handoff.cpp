#include "agent/turn/handoff.h"

#include "util/data/json.h"
#include "util/data/schema.h"

namespace opsmith {

OPSMITH_DEFINE_JSON_ENUM(Handoff::Status, "done", "plateau", "blocked", "needs_decision")
OPSMITH_DEFINE_JSON(Handoff, status, summary, lessons, cited)

Handoff read_handoff(const fs::path& folder) {
  constexpr size_t max_bytes = size_t{64} << 10U;
  const fs::path file = folder / Handoff::file_name;
  // A link would be followed outside the sandbox, with our rights.
  if (fs::is_symlink(file)) throw InputError({file}, "is a link");
  if (!fs::exists(file)) return {};
  Json written = parse_json(read_file(file, max_bytes), file);
  if (const auto fault = conform_to_schema(written, "handoff")) throw InputError({file}, fault->cause);
  return json_as<Handoff>(written, file);
}

}  // namespace opsmith
