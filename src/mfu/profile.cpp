#include "mfu/profile.h"

#include <fmt/core.h>

#include <algorithm>

#include "mfu/profile_file.h"
#include "mfu/work.h"
#include "util/data/document.h"
#include "util/data/enum_name.h"
#include "util/data/json.h"
#include "util/fs/paths.h"

namespace opsmith::mfu {

OPSMITH_DEFINE_JSON_ENUM(Engine, "matrix", "vector")
OPSMITH_DEFINE_JSON(MemoryLevel, kib, per_core, gb_s, read_gb_s, write_gb_s, usable_kib)
OPSMITH_DEFINE_JSON(Eta, value, date, method, stale_after, soc, clock_ghz, toolchain)
OPSMITH_DEFINE_JSON(Headroom, bandwidth, exp)
OPSMITH_DEFINE_JSON(Profile, format, name, description, soc, toolchain, cores, vector_cores, clock_ghz,
                    matrix_flops_per_cycle, matrix_tflops, vector_tflops, exp_g_s, memory, accumulator_kib, link_gb_s,
                    overhead_us, headroom, eta, sources, disturbed)

namespace {

bool has_profile_suffix(const fs::path& file) { return matches_any({"*.yaml", "*.yml", "*.json"}, file.filename()); }

fs::path find_profile(const std::string& name_or_path, const fs::path& base) {
  if (name_or_path.contains('/') || has_profile_suffix(name_or_path)) return base / name_or_path;
  const auto files = profile_files();
  if (files.contains(name_or_path)) return files.at(name_or_path);
  for (const auto& [name, file] : files) {
    if (lowercase(name) == lowercase(name_or_path)) return file;
  }
  throw InputError(unknown_name("hardware profile", name_or_path, keys_of(files)));
}

void check_etas(const Document& file) {
  for (const auto& [op_class, eta] : file["eta"].entries()) {
    blaming(eta.where(), [&name = op_class] { engine_of(name); });
    if (!matches_any({"[0-9][0-9][0-9][0-9]-[01][0-9]-[0-3][0-9]"}, eta["date"].text()))
      eta["date"].fail("write the date as year-month-day, such as 2026-06-26, not '" + eta["date"].text() + "'");
  }
}

/// The file's own figures, with one spelling for each dtype.
Json own_figures(const Document& file) {
  Json figures = file.json();
  for (const char* table : {"matrix_flops_per_cycle", "matrix_tflops", "vector_tflops"}) {
    if (file[table]) figures[table] = Json::object();
    for (const auto& row : file[table].entries()) {
      const std::string dtype = blaming(row.second.where(), [&] { return canonical_dtype(row.first); });
      if (!figures[table].emplace(dtype, Json(row.second.json())).second) row.second.fail(dtype + " is given twice");
    }
  }
  return figures;
}

/// A profile inherits its base's notes on where figures come from, but not for a figure that it overrides.
void forget_replaced_sources(Json& base, const Document& file) {
  if (!base.contains("sources")) return;
  for (const auto& [key, figure] : file.entries()) base["sources"].erase(key);
  for (const auto& [level, figures] : file["memory"].entries()) base["sources"].erase("memory." + level);
}

/// The file's figures over those of the profile that it extends.
Json merged_figures(const Document& file, int depth) {
  constexpr int longest_chain = 8;
  check_etas(file);
  Json figures = Json::object();
  if (const Document base = file["extends"]) {
    if (depth == longest_chain) base.fail("'extends' leads in a circle, or through too many files");
    const fs::path base_file =
        blaming(base.where(), [&] { return find_profile(base.text(), fs::path(file.where().file).parent_path()); });
    figures = merged_figures(Document::load(base_file, "profile"), depth + 1);
    figures.erase("name");
    forget_replaced_sources(figures, file);
    for (const auto& [op_class, eta] : file["eta"].entries()) {
      if (figures.contains("eta")) figures["eta"].erase(op_class);
    }
  }
  figures.merge_patch(own_figures(file));
  return figures;
}

void require_complete(const Profile& hardware, const Document& file) {
  if (hardware.cores == 0) file.fail("a profile needs 'cores'");
  if (!hardware.matrix_flops_per_cycle.empty() && !hardware.clock_ghz)
    file["matrix_flops_per_cycle"].fail("FLOPs a cycle give no peak without 'clock_ghz'");
  if (hardware.peaks(Engine::matrix).empty() && hardware.vector_tflops.empty())
    file.fail("a profile needs a peak: 'matrix_tflops', 'matrix_flops_per_cycle' or 'vector_tflops'");
  const auto levels = hardware.levels();
  for (const auto& [name, level] : levels) {
    if (level.kib == 0) file["memory"][name].fail("the memory level '" + name + "' needs its size, 'kib'");
  }
  if (levels.empty() || !levels.back().second.gb_s)
    file["memory"].fail("a profile needs 'memory', with a bandwidth ('gb_s') for its largest level");
}

}  // namespace

std::map<std::string, double> Profile::peaks(Engine engine) const {
  if (engine == Engine::vector) return vector_tflops;
  auto all = matrix_tflops;
  for (const auto& [dtype, flops] : matrix_flops_per_cycle)
    all.emplace(dtype, flops * cores * clock_ghz.value_or(0) / 1e3);
  return all;
}

double Profile::peak(Engine engine, const std::string& dtype) const {
  const auto all = peaks(engine);
  const auto found = all.find(canonical_dtype(dtype));
  if (found != all.end()) return found->second * 1e12;
  throw InputError(fmt::format("{} has no {} peak for {}; it has {}", name, enum_name(engine), dtype,
                               all.empty() ? "none for any dtype" : "one for " + join(keys_of(all), ", ")));
}

std::vector<std::pair<std::string, MemoryLevel>> Profile::levels() const {
  std::vector<std::pair<std::string, MemoryLevel>> all(memory.begin(), memory.end());
  std::ranges::sort(all, {}, [](const auto& level) { return level.second.kib; });
  return all;
}

std::map<std::string, fs::path> profile_files() {
  std::vector<fs::path> folders{resource_dir() / "profiles", config_dir() / "profiles"};
  for (const std::string& folder : split(environment_variable("OPSMITH_PROFILE_PATH").value_or(""), ':'))
    folders.emplace_back(folder);
  std::map<std::string, fs::path> files;
  for (const fs::path& folder : folders) {
    std::error_code absent;
    for (const auto& entry : fs::directory_iterator(folder, absent)) {
      if (has_profile_suffix(entry.path())) files[entry.path().stem()] = entry.path();
    }
  }
  return files;
}

Profile read_profile(const Document& file) {
  const fs::path path = file.where().file;
  auto hardware = json_as<Profile>(merged_figures(file, 0), path);
  if (hardware.name.empty()) hardware.name = path.stem();
  require_complete(hardware, file);
  return hardware;
}

Profile load_profile(const std::string& name_or_path) {
  return read_profile(Document::load(find_profile(name_or_path, {}), "profile"));
}

}  // namespace opsmith::mfu
