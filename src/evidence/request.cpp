#include "evidence/request.h"

#include "util/data/json.h"

namespace opsmith {

OPSMITH_DEFINE_JSON_ENUM(Task, "measure", "prepare", "measure_source", "calibrate")
OPSMITH_DEFINE_JSON_ENUM(Depth, "quick", "full")

#define OPSMITH_REQUEST_FIELDS                                                                                  \
  direction, target, task, depth, kernel, baseline, rival, seed, revealed_cases, hw, threads, sandbox, profile, \
      device, source_runs_apart

void to_json(Json& json, const Request& value) {
  json = {{"op_files", value.op.files}, {"op_origin", value.op.origin}};
  NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(OPSMITH_PUT_FIELD, OPSMITH_REQUEST_FIELDS))
}

void from_json(const Json& json, Request& value) {
  value.op = parse_operator(json.at("op_files").get<FileTree>(), json.at("op_origin").get<std::string>());
  NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(OPSMITH_GET_FIELD, OPSMITH_REQUEST_FIELDS))
}

}  // namespace opsmith
