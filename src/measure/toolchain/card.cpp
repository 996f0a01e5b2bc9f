#include "measure/toolchain/card.h"

#include <map>
#include <mutex>

#include "measure/toolchain/own_program.h"
#include "util/base/log.h"
#include "util/data/json.h"

namespace opsmith {
namespace {

std::optional<Card> probe_card(const Target& target, SandboxKind sandbox) {
  const Toolchain toolchain(target.compiler.version, sandbox, device_access(target));
  const Step build = own_program_build(target, target.device->probe_source, target.device->probe_build, toolchain);
  const RunResult run = OwnProgram(toolchain, build, "probe").run({}, sandbox);
  if (run.ok()) return json_as<Card>(parse_json(run.out, "the probe's output"), "the probe's output");
  log::debug("the probe of {} found no card: {}", target.name, run.status.describe());
  return std::nullopt;
}

}  // namespace

Target load_target_here(const std::string& name, const std::string& hw, SandboxKind sandbox) {
  const Target target = load_target(name);
  if (!target.device || target.device->probe_source.empty()) return load_target_for(name, hw);
  // Only for this process: those that share a cache may each be shown another card under the same number.
  static std::mutex mutex;
  static std::map<std::string, std::optional<Card>> cards;
  const std::scoped_lock lock(mutex);
  if (!cards.contains(name)) cards[name] = probe_card(target, sandbox);
  return load_target_for(name, hw, cards.at(name));
}

}  // namespace opsmith
