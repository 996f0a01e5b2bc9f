#include "mfu/audit.h"

#include <fmt/core.h>

#include <algorithm>

#include "cli/command.h"
#include "mfu/json_text.h"
#include "util/data/json.h"

namespace opsmith::cli {
namespace {

std::vector<fs::path> sources_to_audit(const fs::path& root) {
  if (!fs::exists(root)) throw InputError({root}, "does not exist");
  if (!fs::is_directory(root)) {
    if (!mfu::is_audited_source(root)) throw InputError({root}, "is not a kernel's source");
    return {root};
  }
  std::vector<fs::path> sources;
  for (fs::recursive_directory_iterator entry(root), end; entry != end; ++entry) {
    if (entry->path().filename().string().starts_with('.')) {
      entry.disable_recursion_pending();
    } else if (entry->is_regular_file() && mfu::is_audited_source(entry->path())) {
      sources.push_back(entry->path());
    }
  }
  if (sources.empty()) throw InputError({root}, "holds no kernel source, so nothing was audited");
  std::ranges::sort(sources);
  return sources;
}

/// The hardware in the nearest verification.json at or above a source's folder.
mfu::Profile hardware_judged_on(const fs::path& source) {
  fs::path folder = fs::absolute(source).lexically_normal().parent_path();
  while (folder.has_relative_path() && !fs::exists(folder / "verification.json")) folder = folder.parent_path();
  const fs::path file = folder / "verification.json";
  const Json verification = fs::exists(file) ? mfu::parse_foreign_json(read_file(file), file) : Json::object();
  const Json name = verification.value("/mfu_ceiling/hw"_json_pointer, Json());
  const Json threads = verification.value("/performance/threads"_json_pointer, Json());
  if (name == "host" && threads.is_number_unsigned()) return {.name = "its host", .cores = threads};
  if (name.is_string() && name != "host") return mfu::load_profile(name);
  throw InputError({source}, "no verification.json beside or above it names its hardware; give --hw or --cores");
}

std::optional<mfu::Profile> hardware_to_audit_for(const Arguments& arguments) {
  if (const auto cores = arguments.positive_integer("--cores"))
    return mfu::Profile{.name = "the device", .cores = *cores};
  if (arguments.has("--hw")) return mfu::load_profile(arguments.text("--hw"));
  return std::nullopt;
}

Exit run_audit(const Arguments& arguments) {
  const auto given = hardware_to_audit_for(arguments);
  std::vector<mfu::CoreCountFinding> findings;
  std::string text;
  size_t files = 0;
  for (const std::string& root : arguments.texts("PATH")) {
    for (const fs::path& source : sources_to_audit(root)) {
      const FileTree one{{source, read_file(source, max_tree_bytes)}};
      for (const auto& finding : mfu::audit_core_counts(one, given ? *given : hardware_judged_on(source))) {
        text += finding.advice + "\n";
        findings.push_back(finding);
      }
      ++files;
    }
  }
  arguments.print({{"clean", findings.empty()}, {"files", files}, {"findings", findings}},
                  text + fmt::format("Files read: {}. Hard-coded core counts: {}.\n", files, findings.size()));
  return findings.empty() ? Exit::ok : Exit::refused;
}

std::vector<Command> audit_commands() {
  return {{"audit",
           "Find core counts that are written into kernels and differ from the hardware's",
           "opsmith audit my-archive --hw 950PR",
           {{"PATH", "", "An archive, a kernel's folder or a file", Parameter::Arity::many, true},
            {"--hw", "PROFILE", "The hardware (default: what each kernel's verification.json names)"},
            {"--cores", "N", "The number of cores, in place of a profile"}},
           run_audit}};
}

const Registration audit_registration(audit_commands);

}  // namespace
}  // namespace opsmith::cli
