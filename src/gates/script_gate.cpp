#include "gates/script_gate.h"

#include <unistd.h>

#include <algorithm>

#include "util/data/enum_name.h"
#include "util/data/json.h"

namespace opsmith {
namespace {

Verdict read_script_verdict(const std::string& name, const RunResult& result) {
  const std::string said = tail(trim(result.out + result.err), 2000);
  if (result.timed_out) return Verdict::error("GATE_THREW", "the script did not end");
  if (result.status.signal != 0 || result.status.code > 1)
    return Verdict::error("GATE_THREW", result.status.describe() + ": " + said);
  Verdict verdict = result.ok() ? Verdict::pass() : Verdict::fail("", said);
  if (trim(result.out).starts_with('{')) verdict = json_as<Verdict>(parse_json(result.out, name), name);
  if (!result.ok() && !verdict.refuses())
    return Verdict::error("GATE_THREW", "the script printed no refusal, and exited with 1");
  if (verdict.refuses() && verdict.reason.empty()) {
    verdict.reason = name + "_FAILED";
    std::ranges::transform(verdict.reason, verdict.reason.begin(),
                           [](unsigned char letter) { return std::isalnum(letter) != 0 ? std::toupper(letter) : '_'; });
  }
  return verdict;
}

}  // namespace

Gate script_gate(const Plugin& plugin, const Document& entry) {
  const fs::path written = plugin.folder / entry["run"].text();
  if (access(written.c_str(), X_OK) != 0) entry["run"].fail(written.string() + " is not an executable");
  const fs::path script = fs::canonical(written);
  const std::string name = entry["name"].text();
  return {name, [script, name](const GateInput& input) {
            const TempDir folder;
            write_tree(folder.path() / "kernel", input.kernel);
            write_file(folder.path() / "op.yaml", input.op.files.at("op.yaml"));
            write_json(folder.path() / "evidence.json", input.evidence);
            SandboxPolicy policy;
            policy.add_system_programs();
            policy.mounts.insert(
                policy.mounts.end(),
                {{"", "/tmp", Access::write}, {script.parent_path(), "/plugin"}, {folder.path(), "/gate"}});
            const Command command{.argv = {fs::path("/plugin") / script.filename()},
                                  .environment = {{"PATH", "/usr/bin:/bin"}},
                                  .directory = "/gate"};
            // A user who had to do without a sandbox for the kernel has none for the script either.
            const bool unconfined = input.evidence.provenance.sandbox == enum_name(SandboxKind::none) && !can_sandbox();
            return read_script_verdict(
                name, run_command(sandboxed(command, policy, unconfined ? SandboxKind::none : SandboxKind::bubblewrap),
                                  {.timeout_seconds = 60}));
          }};
}

}  // namespace opsmith
