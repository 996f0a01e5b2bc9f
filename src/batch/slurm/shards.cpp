#include "batch/slurm/shards.h"

#include <algorithm>

#include "batch/run/executor.h"
#include "util/data/json.h"

namespace opsmith::batch {
namespace {

/// More entries would take a task's batch file past the limits of Document.
constexpr size_t max_shard_entries = 4000;

struct Shard {
  std::vector<size_t> entries;
  double weight = 1e-6;  ///< above zero, as a batch file's limits must be
  double spent = 0;
};

std::vector<Shard> deal_shards(const BatchFile& file, const std::vector<Decision>& plan) {
  std::vector<size_t> order = work_order(file, plan);
  // No more tasks than operators with work to do, as each task holds a device. But at least one, since only a task can
  // see whether its node's toolchain has changed.
  const size_t wanted = std::clamp<size_t>(order.size(), 1, file.slurm.tasks);
  std::vector<Shard> shards(std::max(wanted, 1 + plan.size() / max_shard_entries));
  std::ranges::stable_partition(order, [&](size_t index) { return plan[index].uses_agents(); });
  for (size_t index = 0; index < plan.size(); ++index) {
    if (plan[index].step == Step::keep) order.push_back(index);
  }
  for (size_t turn = 0; turn < order.size(); ++turn) {
    Shard& shard = shards[turn % shards.size()];
    const Decision& decision = plan[order[turn]];
    shard.entries.push_back(order[turn]);
    shard.weight += decision.uses_agents() ? 1 : 0;
    shard.spent += decision.row.dollars_tonight;
  }
  return shards;
}

}  // namespace

Strings shard_files(const BatchFile& file, const std::vector<Decision>& plan) {
  const std::vector<Shard> shards = deal_shards(file, plan);
  double weight = 0;
  double spent = 0;
  for (const Shard& shard : shards) {
    weight += shard.weight;
    spent += shard.spent;
  }
  Strings texts;
  for (const Shard& shard : shards) {
    const double share = shard.weight / weight;
    Json json = {{"format", 1},
                 {"jobs", (file.jobs + shards.size() - 1) / shards.size()},
                 {"lanes", "local?device=0"},
                 {"tolerance", {{"speed", file.tolerance.speed}, {"cost", file.tolerance.cost}}}};
    if (file.dollars) json["budget"]["dollars"] = shard.spent + std::max(share * (*file.dollars - spent), 1e-12);
    if (file.turns_per_minute) json["turns_per_minute"] = *file.turns_per_minute * std::max(share, 1e-3);
    for (const size_t index : shard.entries) json["ops"].push_back(file.entries[index]);
    texts.push_back(dump_json(json, 1) + "\n");
  }
  return texts;
}

}  // namespace opsmith::batch
