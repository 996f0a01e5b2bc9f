#include "evidence/request.h"

#include "util/data/json.h"

namespace opsmith {

OPSMITH_DEFINE_JSON_ENUM(Depth, "prepare", "quick", "full")
OPSMITH_DEFINE_JSON_ENUM(SourcePart, "beside", "elsewhere", "alone")
OPSMITH_DEFINE_JSON(Request, op_files, op_origin, direction, target, depth, kernel, baseline, rival, seed,
                    revealed_cases, hw, threads, sandbox, profile, device, source_part)

}  // namespace opsmith
