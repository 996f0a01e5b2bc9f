#include "agent/program/launch.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <fstream>

#include "agent/support/check.h"
#include "measure/toolchain/program.h"
#include "util/data/json.h"
#include "util/fs/paths.h"

namespace opsmith {
namespace {

constexpr const char* socket_name = "check";

std::string filled(const Document& text, const TemplateValues& values) {
  return fill_template(text.text(), fmt::format("{}:{}", text.where().file, text.where().line), values);
}

/// What a script needs if its first line names an interpreter outside the system's folders, as in a
/// virtual environment.
std::vector<fs::path> interpreter_files(const fs::path& program) {
  std::array<char, 256> start{};
  std::ifstream(program).getline(start.data(), start.size());
  const std::string_view line = start.data();
  if (!line.starts_with("#!")) return {};
  const std::string_view words = trim(line.substr(2));
  const fs::path interpreter = words.substr(0, words.find_first_of(" \t"));
  if (!interpreter.is_absolute() || !fs::exists(interpreter)) return {};
  std::vector<fs::path> files;
  for (const fs::path& file : {interpreter, fs::canonical(interpreter)}) {
    if (is_within(file, "/usr") || is_within(file, "/bin")) continue;
    if (file.parent_path().filename() != "bin") {
      files.push_back(file);
      continue;
    }
    for (const char* part : {"bin", "lib", "pyvenv.cfg"}) {
      if (const fs::path path = file.parent_path().parent_path() / part; fs::exists(path)) files.push_back(path);
    }
  }
  return files;
}

/// A program from npm needs the packages beside its own. Any other is shown alone, as its folder may
/// be the user's home, with only the companions that the manifest names.
std::vector<fs::path> program_files(const fs::path& program, const Strings& companions) {
  fs::path prefix;
  for (const fs::path& part : program) {
    prefix /= part;
    if (part == "node_modules") return {prefix};
  }
  std::vector<fs::path> files = interpreter_files(program);
  files.push_back(program);
  for (const std::string& name : companions) {
    if (fs::exists(program.parent_path() / name)) files.push_back(program.parent_path() / name);
  }
  return files;
}

}  // namespace

Environment passed_environment(const Document& spawn, const BackendOptions& options) {
  Strings patterns{"http_proxy",  "https_proxy", "all_proxy", "no_proxy",      "HTTP_PROXY",
                   "HTTPS_PROXY", "ALL_PROXY",   "NO_PROXY",  "SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS"};
  for (const Strings& more : {spawn["keys"].texts(), spawn["pass"].texts(), split(options.at("env"), ',')}) {
    patterns.append_range(more);
  }
  Environment passed = inherited_environment();
  std::erase_if(passed, [&](const auto& entry) { return entry.second.empty() || !matches_any(patterns, entry.first); });
  return passed;
}

TemplateValues launch_values(const Document& spawn, const BackendOptions& options, std::optional<double> dollars_left) {
  TemplateValues values = options;
  for (const auto& [name, value] : options) values[name + "_json"] = dump_json(value);
  for (const auto& key : spawn["keys"].texts()) values["has_" + key] = environment_variable(key) ? "yes" : "";
  values["has_login"] = std::ranges::any_of(login_files(spawn), &LoginFile::exists) ? "yes" : "";
  values["dollars_left"] = dollars_left ? fmt::format("{:.4f}", std::max(*dollars_left, 1e-4)) : "";
  return values;
}

fs::path locate_program(const Plugin& plugin, const TemplateValues& values) {
  const Document spawn = plugin.manifest["spawn"];
  const std::string name = filled(spawn["program"], values);
  const auto program = find_program(name.starts_with("./") ? (plugin.folder / name).string() : name);
  if (!program) {
    throw SurroundingsError(
        std::string(trim(fmt::format("cannot find the program {}. {}", name, spawn["install"].text()))));
  }
  return fs::canonical(*program);
}

std::vector<LoginFile> login_files(const Document& spawn) {
  std::vector<LoginFile> files;
  for (const Document& declared : spawn["login"].items()) files.emplace_back(declared);
  return files;
}

AgentLaunch::AgentLaunch(const Plugin& plugin, const Turn& turn) : logins_(login_files(plugin.manifest["spawn"])) {
  const Document spawn = plugin.manifest["spawn"];
  const TemplateValues values = launch_values(spawn, turn.options, turn.dollars_left);
  const fs::path program = locate_program(plugin, values);
  places_ = {.scratch = turn.scratch,
             .given = turn.given,
             .home = folder_.path() / "home",
             .temporary = folder_.path() / "tmp",
             .accounts = folder_.path() / "passwd",
             .socket_folder = folder_.path() / "run",
             .installation = resource_dir().parent_path().parent_path(),
             .readable = program_files(program, spawn["companions"].texts()),
             .hidden = turn.hidden,
             .network = turn.options.at("network") == "true"};
  if (fs::exists(places_.installation / "bin/opsmith")) places_.command = "bin/opsmith";
  for (const auto& path : split(turn.options.at("read"), ':')) places_.readable.emplace_back(path);
  for (const Mount& mount : mounts_for_gxx()) places_.readable.push_back(mount.host);  // it may compile for itself

  command_ = {.argv = {program}, .directory = inside::scratch};
  for (const Document& argument : spawn["arguments"].items()) {
    if (std::string text = filled(argument, values); !text.empty()) command_.argv.push_back(std::move(text));
  }
  set_environment(spawn, turn, values);
  furnish_home(spawn, values);
}

AgentLaunch::~AgentLaunch() {
  for (const LoginFile& login : logins_) login.keep_renewal(places_.home);
}

fs::path AgentLaunch::socket() const { return places_.socket_folder / socket_name; }

void AgentLaunch::furnish_home(const Document& spawn, const TemplateValues& values) {
  for (const fs::path& folder : {places_.temporary, places_.socket_folder}) fs::create_directory(folder);
  write_file(places_.accounts, fmt::format("agent:x:1000:1000::{}:/bin/bash\n", inside::home));
  FileTree files;
  for (const auto& [name, text] : spawn["files"].entries()) files[name] = filled(text, values);
  write_tree(places_.home, files);
  for (const LoginFile& login : logins_) login.copy_into(places_.home);
}

void AgentLaunch::set_environment(const Document& spawn, const Turn& turn, const TemplateValues& values) {
  Environment& environment = command_.environment = passed_environment(spawn, turn.options);
  for (const char* name : {"SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS"}) {
    const auto file = environment_variable(name);
    if (!file || !fs::is_regular_file(*file)) continue;
    const fs::path real = fs::canonical(*file);
    environment[name] = real;
    places_.readable.push_back(real);
  }
  const fs::path own_folder = (places_.installation / places_.command).parent_path();
  // Without a sandbox, paths under /tmp are redirected to the agent's private /tmp unless a mount names them. The
  // installation may lie under /tmp, so it is listed.
  if (turn.sandbox == SandboxKind::none) places_.readable.push_back(own_folder);
  Strings path{turn.sandbox == SandboxKind::none ? own_folder.string() + "/" : inside::tools};
  for (const std::string& name : spawn["interpreters"].texts()) {
    const auto found = find_program(name);
    if (found) path.push_back(places_.readable.emplace_back(fs::canonical(*found)).parent_path());
  }
  path.emplace_back("/usr/local/bin:/usr/bin:/bin");
  if (turn.sandbox == SandboxKind::none) path.push_back(environment_variable("PATH").value_or("/sbin"));

  Environment ours{{"PATH", join(path, ":")},
                   {"HOME", inside::home},
                   {"TMPDIR", "/tmp"},
                   {"LANG", "C.UTF-8"},
                   {"TZ", "UTC"},
                   {"OPSMITH_MODE", turn.mode},
                   {"OPSMITH_ROLE", turn.role},
                   {"OPSMITH_ATTEMPT", std::to_string(turn.attempt)},
                   {scratch_variable, inside::scratch},
                   {check_socket_variable, fs::path(inside::socket_folder) / socket_name}};
  for (const auto& [name, text] : spawn["environment"].entries()) {
    if (std::string value = filled(text, values); !value.empty()) ours[name] = std::move(value);
  }
  for (const auto& [name, value] : ours) environment[name] = value;
}

}  // namespace opsmith
