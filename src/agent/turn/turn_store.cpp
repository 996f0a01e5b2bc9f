#include "agent/turn/turn_store.h"

#include "util/data/json.h"
#include "util/data/schema.h"
#include "util/fs/durable.h"

namespace opsmith {
namespace {

Json read_turn_file(const fs::path& file, const std::string& schema) {
  Json stored = read_json(file);
  if (const auto fault = conform_to_schema(stored, schema)) throw InputError({file}, fault->cause);
  return stored;
}

}  // namespace

std::optional<TurnResult> TurnStore::result() const {
  const fs::path file = result_file();
  if (!fs::exists(file)) return std::nullopt;
  const Json stored = read_turn_file(file, "turn-result");
  TurnResult result{.envelope = json_as<Envelope>(stored["envelope"], file),
                    .handoff = json_as<Handoff>(stored["handoff"], file),
                    .refusal = stored.value("refusal", "")};
  if (result.refusal.empty()) result.kernel = read_tree(kernel_folder());
  return result;
}

void TurnStore::save_result(const TurnResult& result) const {
  // result.json is written after the kernel, so whoever finds it can rely on the kernel being whole.
  if (result.kernel) save_tree(kernel_folder(), *result.kernel);
  write_json(result_file(),
             {{"format", 1}, {"envelope", result.envelope}, {"handoff", result.handoff}, {"refusal", result.refusal}});
}

Usage TurnStore::unreported_usage() const {
  const fs::path file = usage_file();
  return fs::exists(file) ? json_as<Usage>(read_turn_file(file, "turn-usage")["usage"], file) : Usage{};
}

void TurnStore::save_unreported_usage(const Usage& usage) const {
  if (usage != Usage{}) write_json(usage_file(), {{"format", 1}, {"usage", usage}});
}

void TurnStore::forget_unreported_usage() const { fs::remove(usage_file()); }

}  // namespace opsmith
