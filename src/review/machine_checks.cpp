#include "review/machine_checks.h"

#include <fmt/core.h>

#include <set>

#include "agent/program/policy.h"
#include "gates/core_gates.h"
#include "measure/lane/lane.h"
#include "measure/toolchain/program.h"
#include "review/inventory.h"
#include "util/fs/paths.h"

namespace opsmith::review {
namespace {

std::string first_line(std::string_view text) { return std::string(trim(text).substr(0, trim(text).find('\n'))); }

}  // namespace

Operator sample_operator() {
  const FileTree files{
      {"op.yaml",
       "name: add\n"
       "class: elementwise\n"
       "dtypes: [fp32]\n"
       "dims: {n: {min: 1, max: 4096}}\n"
       "inputs: {a: {shape: [n]}, b: {shape: [n]}}\n"
       "outputs: {sum: {shape: [n]}}\n"
       "flops: n\n"
       "cases: [{n: 4096}]\n"
       "reference: reference.cpp\n"},
      {"reference.cpp",
       "#include \"op.h\"\n"
       "void reference(const op::Args& x) { for (int64_t i = 0; i < x.n; ++i) x.sum[i] = x.a[i] + x.b[i]; }\n"}};
  return parse_operator(files, "the sample operator");
}

std::string check_cache() {
  constexpr double least_room = 512 << 20U;  // precompiled headers and one operator's truth
  const fs::path folder = cache_dir();
  write_file(TempDir(folder).path() / "probe", "probe");
  const auto room = static_cast<double>(fs::space(folder).available);
  if (room < least_room)
    throw SurroundingsError(fmt::format("{} has only {} free", folder.string(), format_bytes(room)));
  return fmt::format("{} is writable, with {} free", folder.string(), format_bytes(room));
}

std::string check_sandbox() {
  const TempDir folder;
  const fs::path scratch = folder.path() / "scratch";
  const fs::path secret = folder.path() / "secret";
  write_file(scratch / "given", "");
  write_file(secret, "secret");
  const SandboxPolicy policy = agent_policy({.scratch = scratch, .given = {"given"}, .network = false});
  const Command probe{.argv = {"/bin/sh", "-c", R"(echo x > own; echo x > given; cat "$0")", secret},
                      .environment = {{"PATH", "/usr/bin:/bin"}},
                      .directory = inside::scratch};
  if (!find_program("bwrap")) throw SurroundingsError("bwrap is not in PATH");
  const RunResult result = run_command(sandboxed(probe, policy, SandboxKind::bubblewrap), {.timeout_seconds = 30});
  if (!fs::exists(scratch / "own")) throw SurroundingsError("an allowed write failed: " + first_line(result.err));
  if (!fs::is_empty(scratch / "given")) throw SurroundingsError("a read-only file could be written");
  if (!result.out.empty()) throw SurroundingsError("a file outside the sandbox could be read");
  return "an agent can write its folder, and can neither change its task nor read a file outside";
}

std::string check_toolchain(const Target& target) {
  std::set<std::string> programs{target.link.front(), target.runner.front()};
  for (const Stage& stage : target.own_language().stages) programs.insert(stage.command.front());
  const Strings& version = target.compiler.version;
  Strings command = locate_program(version.front()).words;
  for (const std::string& program : programs) locate_program(program);
  command.insert(command.end(), version.begin() + 1, version.end());
  const RunResult result = run_command({command, inherited_environment()}, {.timeout_seconds = 30});
  if (!result.ok()) {
    throw SurroundingsError(
        fmt::format("{}: {}: {}", join(command, " "), result.status.describe(), first_line(result.err)));
  }
  return first_line(result.out + result.err);
}

std::string check_device(const Target& target, const std::string& lane, const std::string& hw) {
  const fs::path sample = target.folder / "sample";
  Request request{.op = sample_operator(), .target = target.name, .task = Task::prepare, .hw = hw};
  if (fs::exists(sample)) {
    request.kernel = read_tree(sample);
    request.task = Task::measure;
    request.depth = Depth::quick;
  }
  const Evidence evidence = Lane(lane).measure(request);
  if (request.kernel.empty()) return "the lane answers; the target has no sample kernel to run";
  const GateInput input{request.op, target, request.kernel, evidence};
  for (const std::vector<Gate>& gates : {artifact_gates(), run_gates(), {precision_gate()}}) {
    for (const Gate& gate : gates) {
      if (const Verdict verdict = gate.judge(input); verdict.refuses())
        throw SurroundingsError(fmt::format("a sample kernel gets {}: {}", verdict.reason, head(verdict.detail, 600)));
    }
  }
  const std::optional<std::string>& device = evidence.provenance.device;
  return fmt::format("a sample kernel was built, and was right in {} trials{}", evidence.trials.size(),
                     device ? " on " + *device : "");
}

fs::path inventory_of(const Plugin& plugin) {
  return plugin.folder / plugin.manifest["inventory"].text("inventory.yaml");
}

std::string check_inventory(const fs::path& file) {
  const std::vector<InventoryItem> items = take_inventory(file);
  Strings missing;
  for (const InventoryItem& item : items) {
    if (!item.found) missing.push_back(item.name);
  }
  if (!missing.empty()) throw SurroundingsError("missing: " + head(join(missing, ", "), 300));
  return fmt::format("all {} found", items.size());
}

}  // namespace opsmith::review
