#include "plugin/device.h"

#include <fmt/core.h>

#include <algorithm>

#include "plugin/plugin.h"
#include "plugin/table_profiler.h"
#include "util/data/json.h"

namespace opsmith {
namespace {

/// Empty if no bundled profile is the card's own.
std::string profile_of(const Card& card, const Device& device) {
  for (const Device::Model& model : device.models) {
    if (matches_any(model.names, card.name)) return model.profiles.at(0);
  }
  return "";
}

}  // namespace

OPSMITH_DEFINE_JSON(Card, name, flags, cores)

Device read_device(const Plugin& plugin) {
  const Document section = plugin.manifest["device"];
  const Document matrix = section["matrix_unit"];
  Device device{.runtime = section["runtime"].text(),
                .support = section["support"].text(),
                .host = section["host"].text(),
                .torch = section["torch"].text(),
                .mounts = section["mounts"].texts(),
                .inherit = section["inherit"].texts(),
                .system_calls = section["system_calls"].texts(),
                .report_lines = section["report_lines"].texts(),
                .probe_source = section["probe"]["source"].text(),
                .probe_build = section["probe"]["build"].texts(),
                .vendor_includes = section["vendor"]["includes"].texts(),
                .vendor_sources = section["vendor"]["sources"].texts(),
                .matrix_unit = Device::MatrixUnit{matrix["dtypes"].texts(), matrix["tokens"].texts(),
                                                  matrix["disassemble"].texts(), matrix["instructions"].texts(),
                                                  matrix["counter"].text(), matrix["remedy"].text()},
                .profiler = plugin.contributions().profiler,
                .boilerplate = plugin.contributions().boilerplate};
  if (!device.profiler && section["profiler"]) device.profiler = table_profiler(section["profiler"]);
  for (const Document& tool : section["sanitizers"].items()) device.sanitizers.push_back(tool.texts());
  for (const Document& model : section["models"].items())
    device.models.push_back({model["profiles"].texts(), model["names"].texts(), model["flags"].texts()});
  return device;
}

Target load_target_for(const std::string& name, const std::string& hw, const std::optional<Card>& card) {
  Target target = load_target(name);
  if (!target.device || target.device->models.empty()) return target;
  if (card) target.hw = profile_of(*card, *target.device);
  if (!hw.empty()) target.hw = hw;
  Strings known;
  for (const Device::Model& model : target.device->models) {
    known.append_range(model.profiles);
    if (!matches_any(model.profiles, fs::path(target.hw).stem())) continue;
    target.compiler.flags.append_range(card ? card->flags : model.flags);
    auto narrowed = std::make_shared<Device>(*target.device);
    narrowed->models = {model};
    narrowed->card = card;
    target.device = std::move(narrowed);
    return target;
  }
  throw InputError(fmt::format("the target '{}' cannot build for the profile '{}'; its name must be like {}", name,
                               target.hw, join(known, " or ")));
}

}  // namespace opsmith
