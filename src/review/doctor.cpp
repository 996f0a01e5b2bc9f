#include "review/doctor.h"

#include <fmt/core.h>

#include <algorithm>

#include "agent/config/roster.h"
#include "measure/lane/lane.h"
#include "plugin/mode.h"
#include "review/machine_checks.h"
#include "util/base/interrupt.h"
#include "util/base/log.h"
#include "util/data/json.h"
#include "workflow/workflow.h"

namespace opsmith::review {
namespace {

class Doctor {
 public:
  explicit Doctor(const DoctorNeeds& needs) : needs_(needs) {}

  std::vector<Diagnosis> run() && {
    can_measure_ =
        examine("cache", true, "Free some space, or set OPSMITH_CACHE to a folder that you can write.", check_cache);
    can_measure_ &= examine("sandbox", true,
                            "Install bubblewrap. In a container, allow user namespaces. `--sandbox none` does without, "
                            "and runs agents and kernels with all your rights.",
                            check_sandbox);
    for (const std::string& name : keys_of(plugin_folders(PluginKind::mode))) examine_mode(name);
    for (const std::string& name : keys_of(plugin_folders(PluginKind::target))) examine_target(name);
    examine_backends();
    return std::move(diagnoses_);
  }

 private:
  bool examine(const std::string& check, bool needed, const std::string& remedy,
               const std::function<std::string()>& work) {
    log::debug("checking {}", check);
    try {
      diagnoses_.push_back({check, Diagnosis::Status::ok, work()});
      return true;
    } catch (const Interrupted&) {
      throw;
    } catch (const std::exception& error) {
      diagnoses_.push_back(
          {check, needed ? Diagnosis::Status::failed : Diagnosis::Status::unavailable, error.what(), remedy});
      return false;
    }
  }

  void examine_inventory(PluginKind kind, const std::string& name, bool needed) {
    const Plugin plugin = find_plugin(kind, name);
    const fs::path file = inventory_of(plugin);
    if (!fs::exists(file) && !plugin.manifest["inventory"]) return;
    examine(fmt::format("{} {}: inventory", kind_name(kind), name), needed,
            fmt::format("Install the release that the plugin was written for. `opsmith inventory {} --list-missing` "
                        "shows where each was looked for.",
                        file.string()),
            [&] { return check_inventory(file); });
  }

  void examine_mode(const std::string& name) {
    const bool loads = examine("mode " + name, true, "Mend the plugin, or take it out of OPSMITH_PLUGIN_PATH.", [&] {
      const Plugin plugin = find_plugin(PluginKind::mode, name);
      plugin.contributions();
      const Mode mode = read_mode(plugin);
      const Workflow workflow = Workflow::load(mode.workflow);
      workflow.require_actions(mode.action_results());
      workflow.require_briefs([&](const auto& brief) { return fs::exists(mode.brief_file(brief)); });
      return mode.description;
    });
    if (loads) examine_inventory(PluginKind::mode, name, true);
  }

  void examine_target(const std::string& name) {
    const bool needed = std::ranges::contains(needs_.targets, name);
    // With a remote lane this machine needs no compiler. The lane's own is tested below, by building the sample there.
    const bool needed_here = needed && needs_.lane == Lane().address();
    std::optional<Target> target;
    const bool compiles =
        examine(fmt::format("target {}: compiler", name), needed_here,
                "Install the target's compiler and put it in PATH, or use a --lane that has it.", [&] {
                  target = load_target(name);
                  return check_toolchain(*target);
                });
    if (target) examine_inventory(PluginKind::target, name, needed_here);
    const bool works_here = compiles && can_measure_;
    if (!needed || (needed_here && !works_here)) return;
    log::info("trying a kernel on {}", name);
    examine(fmt::format("target {}: device", name), true,
            "Install what the message names, and check that the device's driver is loaded and that you may use it.",
            [&] { return check_device(load_target(name), needs_.lane, needs_.hw); });
  }

  void examine_backends() {
    std::vector<BackendReadiness> backends;
    examine("configuration", true, "Mend the line that the message names.", [&] {
      backends = survey_backends(needs_.config);
      return "readable";
    });
    for (const BackendReadiness& backend : backends) {
      const bool needed = std::ranges::contains(needs_.backends, backend.name);
      const bool ready = examine("backend " + backend.name, needed,
                                 "Supply what the message names; options can be kept in config.yaml.", [&] {
                                   if (!backend.problem.empty()) throw SurroundingsError(backend.problem);
                                   return backend.description;
                                 });
      if (ready) examine_inventory(PluginKind::backend, backend.name, needed);
    }
  }

  const DoctorNeeds& needs_;
  bool can_measure_ = false;
  std::vector<Diagnosis> diagnoses_;
};

void require_known(PluginKind kind, const Strings& names) {
  const auto folders = plugin_folders(kind);
  for (const std::string& name : names) {
    if (!folders.contains(name)) throw InputError(unknown_name(kind_name(kind), name, keys_of(folders)));
  }
}

}  // namespace

OPSMITH_DEFINE_JSON_ENUM(Diagnosis::Status, "ok", "unavailable", "failed")
OPSMITH_DEFINE_JSON(Diagnosis, check, status, detail, remedy)

std::vector<Diagnosis> diagnose(const DoctorNeeds& needs) {
  require_known(PluginKind::target, needs.targets);
  require_known(PluginKind::backend, needs.backends);
  return Doctor(needs).run();
}

}  // namespace opsmith::review
