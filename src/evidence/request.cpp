#include "evidence/request.h"

#include "util/data/json.h"

namespace opsmith {

OPSMITH_DEFINE_JSON_ENUM(Depth, "quick", "full")
OPSMITH_DEFINE_JSON_ENUM(Task, "measure", "prepare", "measure_source")
OPSMITH_DEFINE_JSON(Request, op_files, op_origin, direction, target, task, depth, kernel, baseline, rival, seed,
                    revealed_cases, hw, threads, sandbox, profile, device, source_runs_apart)

}  // namespace opsmith
