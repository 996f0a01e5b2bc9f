#include "plugin/device.h"

#include <fmt/core.h>

#include <algorithm>

#include "plugin/plugin.h"

namespace opsmith {

Device read_device(const Plugin& plugin) {
  const Document section = plugin.manifest["device"];
  const Document matrix = section["matrix_unit"];
  Device device{.runtime = section["runtime"].text(),
                .support = section["support"].text(),
                .host = section["host"].text(),
                .mounts = section["mounts"].texts(),
                .inherit = section["inherit"].texts(),
                .system_calls = section["system_calls"].texts(),
                .report_lines = section["report_lines"].texts(),
                .vendor_includes = section["vendor"]["includes"].texts(),
                .vendor_sources = section["vendor"]["sources"].texts(),
                .matrix_unit = Device::MatrixUnit{matrix["dtypes"].texts(), matrix["tokens"].texts(),
                                                  matrix["counter"].text(), matrix["remedy"].text()},
                .profiler = plugin.contributions().profiler,
                .boilerplate = plugin.contributions().boilerplate};
  for (const Document& tool : section["sanitizers"].items()) device.sanitizers.push_back(tool.texts());
  for (const Document& model : section["models"].items())
    device.models.push_back({model["profiles"].texts(), model["names"].texts(), model["flags"].texts()});
  return device;
}

Target load_target_for(const std::string& name, const std::string& hw) {
  Target target = load_target(name);
  if (!target.device || target.device->models.empty()) return target;
  if (!hw.empty()) target.hw = hw;
  Strings known;
  for (const Device::Model& model : target.device->models) {
    std::ranges::copy(model.profiles, std::back_inserter(known));
    if (!matches_any(model.profiles, fs::path(target.hw).stem())) continue;
    std::ranges::copy(model.flags, std::back_inserter(target.compiler.flags));
    auto narrowed = std::make_shared<Device>(*target.device);
    narrowed->models = {model};
    target.device = std::move(narrowed);
    return target;
  }
  throw InputError(fmt::format("the target '{}' cannot build for the profile '{}'; its name must be like {}", name,
                               target.hw, join(known, " or ")));
}

}  // namespace opsmith
