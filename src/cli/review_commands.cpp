// lint, inventory and doctor.

#include <fmt/core.h>

#include <algorithm>

#include "cli/command.h"
#include "measure/lane/lane.h"
#include "review/doctor.h"
#include "review/inventory.h"
#include "review/lint/baseline.h"
#include "review/lint/lint.h"
#include "util/base/log.h"
#include "util/data/enum_name.h"
#include "util/data/json.h"

namespace opsmith::cli {
namespace {

Exit regenerate_baseline(const Arguments& arguments, review::Baseline baseline, const review::Findings& findings) {
  const fs::path file = arguments.text("--regenerate-baseline");
  if (fs::exists(file) && !fs::is_empty(file)) baseline.add_reasons(review::Baseline(file));
  for (const std::string& line : baseline.stale_entries(findings)) log::warn("{}", line);
  baseline.write(file, findings);
  arguments.print(review::findings_json(findings),
                  fmt::format("{} now excuses {} findings\n", file.string(), findings.size()));
  return Exit::ok;
}

Exit run_lint(const Arguments& arguments) {
  const fs::path root = arguments.text("ROOT", ".");
  const auto baseline =
      arguments.has("--baseline") ? review::Baseline(arguments.text("--baseline")) : review::Baseline();
  auto [findings, files] = review::lint(root, arguments.positive_integer("--max-func-lines").value_or(200));
  if (arguments.has("--regenerate-baseline")) return regenerate_baseline(arguments, baseline, findings);

  for (const std::string& line : baseline.stale_entries(findings)) log::warn("{}", line);
  const size_t excused = std::erase_if(findings, [&](const auto& finding) { return baseline.excuses(finding); });
  if (arguments.has("--sarif")) {
    const Json sarif = review::findings_sarif(findings, root);
    arguments.print(sarif, dump_json(sarif, 2) + "\n");
  } else {
    arguments.print(
        review::findings_json(findings),
        fmt::format("{}findings: {}{}; files scanned: {}\n", review::findings_text(findings), findings.size(),
                    excused > 0 ? fmt::format(", and {} in the baseline", excused) : "", files));
  }
  return arguments.has("--strict") && !findings.empty() ? Exit::refused : Exit::ok;
}

Exit run_inventory(const Arguments& arguments) {
  std::map<std::string, std::string> roots;
  for (const std::string& root : arguments.texts("--root")) {
    const size_t equals = root.find('=');
    if (equals == std::string::npos) throw InputError(fmt::format("--root takes NAME=PATH, not '{}'", root));
    roots[root.substr(0, equals)] = root.substr(equals + 1);
  }
  auto items = review::take_inventory(arguments.text("FILE"), roots);
  const auto found = static_cast<size_t>(std::ranges::count(items, true, &review::InventoryItem::found));
  const size_t listed = items.size();
  const bool only_missing = arguments.has("--list-missing");
  if (only_missing) std::erase_if(items, [](const auto& item) { return item.found; });
  std::vector<Strings> rows{{"group", "name", "status", "where"}};
  for (const auto& item : items) {
    rows.push_back({item.group, item.name, item.found ? "found" : "MISSING",
                    item.found ? fmt::format("{}:{}", item.file, item.line) : item.file + ": " + item.problem});
  }
  log::info("{} of {} found", found, listed);
  arguments.print(items, items.empty() ? "" : format_table(rows));
  return found == listed ? Exit::ok : Exit::refused;
}

std::string diagnoses_text(const std::vector<review::Diagnosis>& diagnoses) {
  std::vector<Strings> rows{{"check", "status", "detail"}};
  std::string remedies;
  for (const auto& [check, status, detail, remedy] : diagnoses) {
    const bool failed = status == review::Diagnosis::Status::failed;
    rows.push_back({check, failed ? "FAILED" : enum_name(status), head(detail.substr(0, detail.find('\n')), 140)});
    if (failed) remedies += fmt::format("\n{}: {}\nRemedy: {}\n", check, trim(detail), remedy);
  }
  return format_table(rows) + remedies;
}

Exit run_doctor(const Arguments& arguments) {
  const auto diagnoses =
      review::diagnose({.targets = arguments.has("--target") ? arguments.texts("--target") : Strings{"cpu"},
                        .backends = arguments.texts("--backend"),
                        .lane = Lane(arguments.text("--lane", Lane().address())).address(),
                        .hw = arguments.text("--hw"),
                        .config = arguments.text("--config")});
  const bool ok = !std::ranges::contains(diagnoses, review::Diagnosis::Status::failed, &review::Diagnosis::status);
  arguments.print({{"ok", ok}, {"checks", diagnoses}}, diagnoses_text(diagnoses));
  return ok ? Exit::ok : Exit::surroundings;
}

std::vector<Command> review_commands() {
  using Arity = Parameter::Arity;
  return {
      {"lint",
       "Check the architecture of a source tree or of one plugin",
       "opsmith lint --strict",
       {{"ROOT", "", "The tree or the plugin's folder (default: the current folder)"},
        {"--strict", "", "Exit 1 on a finding", Arity::flag},
        {"--sarif", "", "Print SARIF 2.1.0 for a code review", Arity::flag},
        {"--max-func-lines", "N", "The longest function allowed (default: 200)"},
        {"--baseline", "FILE", "Excuse the findings that this file lists"},
        {"--regenerate-baseline", "FILE", "Write all findings to this file, and keep its reasons"}},
       run_lint},
      {"inventory",
       "Prove that the tools and APIs which briefs name exist in their sources",
       "opsmith inventory plugins/targets/cpu/inventory.yaml",
       {{"FILE", "", "A list of {group, name, root, file, pattern}", Arity::one, true},
        {"--list-missing", "", "Show only what is absent", Arity::flag},
        {"--root", "NAME=PATH", "Look in PATH for the entries whose root is NAME", Arity::many}},
       run_inventory},
      {"doctor",
       "Check the compilers, devices, sandbox, backends and cache of this machine",
       "opsmith doctor --target cpu --backend claude",
       {{"--target", "NAME", "A target that must work; a kernel is tried on it (default: cpu)", Arity::many},
        {"--backend", "NAME", "A backend that must be ready", Arity::many},
        {"--lane", "LANE", "Where to try the kernel (default: local)"},
        {"--hw", "PROFILE", "The device's profile, where it is not the target's default"},
        {"--config", "FILE", "The backends' configuration"}},
       run_doctor},
  };
}

const Registration review_registration(review_commands);

}  // namespace
}  // namespace opsmith::cli
