#include "agent/config/roster.h"

#include <fmt/core.h>

#include <algorithm>

#include "agent/config/backends.h"
#include "agent/support/options.h"
#include "util/base/log.h"
#include "util/data/json.h"
#include "util/fs/paths.h"

namespace opsmith {
namespace {

Document load_config(fs::path file) {
  if (file.empty()) file = environment_variable("OPSMITH_CONFIG").value_or("");
  if (file.empty() && fs::exists(config_dir() / "config.yaml")) file = config_dir() / "config.yaml";
  return file.empty() ? Document::parse("{}", "config.yaml", "") : Document::load(file, "config");
}

void set_configured(AgentChoice& choice, const std::string& name, const Document& value) {
  const fs::path base = fs::absolute(value.where().file).parent_path();
  const std::string text = value.text();
  choice.options[name] =
      blaming(value.where(), [&] { return checked_option(backend_plugin(choice.backend), name, text, base); });
}

/// Applies the `model` and `options` of the file's top level, or of one role.
void apply_section(AgentChoice& choice, const Document& section) {
  for (const auto& [name, value] : section["options"].entries()) set_configured(choice, name, value);
  if (section["model"]) set_configured(choice, "model", section["model"]);
}

/// Without `backend`, the top level speaks for whichever backend is chosen, which must then take its options.
void require_owner_of_options(const Document& config, const std::function<bool(const std::string&)>& is_taken) {
  auto given = config["options"].entries();
  if (config["model"]) given.emplace_back("model", config["model"]);
  for (const auto& [name, value] : given) {
    if (config["backend"] || is_taken(name)) continue;
    value.fail(
        fmt::format("this file does not say which backend '{0}' is for: add `backend: NAME`, or write "
                    "`backends: {{NAME: {{{0}: ...}}}}`",
                    name));
  }
}

AgentChoice configured_choice(const Document& config, const std::string& backend) {
  AgentChoice choice{backend_plugin(backend).name, {}};
  for (const auto& [name, value] : config["backends"][backend].entries()) set_configured(choice, name, value);
  require_owner_of_options(config,
                           [&](const auto& name) { return option_specs(backend_plugin(backend)).contains(name); });
  if (config["backend"].text(backend) == backend) apply_section(choice, config);
  return choice;
}

void require_known_backends(const Document& config) {
  const Strings known = keys_of(plugin_folders(PluginKind::backend));
  const auto require = [&](const std::string& name, const Document& place) {
    if (place && !std::ranges::contains(known, name)) place.fail(unknown_name("backend", name, known));
  };
  require(config["backend"].text(), config["backend"]);
  for (const auto& [name, options] : config["backends"].entries()) require(name, options);
  for (const auto& [role, section] : config["roles"].entries()) require(section["backend"].text(), section["backend"]);
}

/// Only a warning: a mode from outside may bring roles of its own.
void warn_of_unknown_role(const std::string& role, const Document& place) {
  Strings known;
  for (const auto& entry : fs::directory_iterator(resource_dir() / "briefs")) {
    if (entry.path().extension() == ".md") known.push_back(entry.path().stem());
  }
  if (std::ranges::contains(known, role)) return;
  log::warn("{}:{}: {}", place.where().file, place.where().line, unknown_name("role", role, known));
}

[[noreturn]] void throw_no_backend(const fs::path& config) {
  std::vector<Strings> rows;
  for (const auto& backend : survey_backends(config)) {
    const bool ready = backend.problem.empty();
    rows.push_back({"  " + backend.name, ready ? "ready" : "not ready", ready ? backend.description : backend.problem});
  }
  std::ranges::stable_partition(rows, [](const Strings& row) { return row[1] == "ready"; });
  throw InputError(fmt::format("choose an agent with --backend NAME, or with `backend: NAME` in {}\n{}",
                               (config_dir() / "config.yaml").string(), format_table(rows)));
}

Roster with_typed_options(Roster roster, const Strings& pairs) {
  for (const std::string& pair : pairs) {
    const size_t equals = pair.find('=');
    if (equals == std::string::npos) throw InputError("-B takes key=value, and one of them has no '='");
    const std::string name = pair.substr(0, equals);
    const std::string value =
        checked_option(backend_plugin(roster.usual.backend), name, pair.substr(equals + 1), fs::current_path());
    roster.usual.options[name] = value;
    for (auto& [role, choice] : roster.roles) {
      if (choice.backend == roster.usual.backend || is_common_option(name)) choice.options[name] = value;
    }
  }
  with_defaults(backend_plugin(roster.usual.backend), roster.usual.options);
  for (const auto& [role, choice] : roster.roles) with_defaults(backend_plugin(choice.backend), choice.options);
  return roster;
}

void require_choice_ready(const AgentChoice& choice) {
  backend_code(choice.backend).require_ready(with_defaults(backend_plugin(choice.backend), choice.options));
}

}  // namespace

OPSMITH_DEFINE_JSON(AgentChoice, backend, options)
OPSMITH_DEFINE_JSON(Roster, usual, roles)

const AgentChoice& Roster::for_role(const std::string& role) const {
  const auto found = roles.find(role);
  return found == roles.end() ? usual : found->second;
}

Roster choose_roster(const RosterFlags& flags) {
  const Document config = load_config(flags.config);
  require_known_backends(config);
  const std::string usual = flags.backend.empty() ? config["backend"].text() : flags.backend;
  if (usual.empty()) {
    require_owner_of_options(config, is_common_option);
    throw_no_backend(flags.config);
  }
  Roster roster{configured_choice(config, usual), {}};
  for (const auto& [role, section] : config["roles"].entries()) {
    warn_of_unknown_role(role, section);
    const std::string backend = section["backend"].text(config["backend"].text(usual));
    // --backend overrides the configuration: a role that is configured for another backend uses the typed one too, so
    // that the user is not billed by a service that they did not ask for.
    if (!flags.backend.empty() && backend != usual) continue;
    roster.roles[role] = configured_choice(config, backend);
    apply_section(roster.roles[role], section);
  }
  return with_typed_options(roster, flags.options);
}

Roster amend_roster(Roster roster, const RosterFlags& flags) {
  if (!flags.backend.empty() || !flags.config.empty()) return choose_roster(flags);
  return with_typed_options(std::move(roster), flags.options);
}

AgentChoice choose_agent(const std::string& backend, const BackendOptions& options) {
  Strings pairs;
  for (const auto& [name, value] : options) pairs.push_back(fmt::format("{}={}", name, value));
  return with_typed_options({{backend, {}}, {}}, pairs).usual;
}

void require_ready(const Roster& roster) {
  require_choice_ready(roster.usual);
  for (const auto& [role, choice] : roster.roles) require_choice_ready(choice);
}

BackendTraits backend_traits(const std::string& backend) {
  return {.parallel = backend_plugin(backend).manifest["parallel"].flag(true)};
}

std::vector<BackendReadiness> survey_backends(const fs::path& config) {
  const Document configured = load_config(config);
  std::vector<BackendReadiness> survey;
  for (const std::string& name : keys_of(plugin_folders(PluginKind::backend))) {
    BackendReadiness& row = survey.emplace_back(BackendReadiness{.name = name});
    try {
      row.description = backend_plugin(name).manifest["description"].text();
      require_choice_ready(configured_choice(configured, name));
    } catch (const Error& error) {
      row.problem = error.what();
    }
  }
  return survey;
}

}  // namespace opsmith
