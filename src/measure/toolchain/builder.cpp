#include "measure/toolchain/builder.h"

#include <fmt/core.h>

#include <algorithm>

#include "measure/toolchain/elf_symbols.h"
#include "measure/toolchain/libraries.h"
#include "measure/toolchain/preamble.h"
#include "plugin/device.h"
#include "util/base/parallel.h"
#include "util/fs/paths.h"

namespace opsmith {
namespace {

void record_step(Binary& binary, const std::string& name, const BuildOrder& order, const StepResult& result) {
  binary.stages.push_back({name, order.variant, result.seconds, result.cached});
  binary.evidence.log += result.log;
  if (!result.output)
    binary.evidence.outcome = result.timed_out ? BuildEvidence::Outcome::timed_out : BuildEvidence::Outcome::failed;
}

}  // namespace

fs::path launcher_program(const Strings& launcher) {
  const auto program = find_program(launcher.at(0));
  if (!program) throw SurroundingsError("this target runs kernels with " + launcher[0] + ", which is not in PATH");
  return *program;
}

FileTree support_files(const Target& target) {
  FileTree files;
  if (!target.device || target.device->support.empty()) return files;
  for (const auto& [name, text] : read_tree(target.folder / target.device->support)) files[".target/" + name] = text;
  return files;
}

Builder::Builder(Target target, const Operator& op, SandboxKind sandbox)
    : target_(std::move(target)),
      toolchain_(target_.version, sandbox, device_access(target_)),
      support_(support_files(target_)) {
  for (const std::string& name : op.libraries) libraries_.push_back("-l" + name);
}

Strings Builder::expand(const Strings& command, const Strings& inputs, bool sanitized, bool precompiled) const {
  Strings flags = target_.flags;
  if (sanitized) flags.insert(flags.end(), target_.sanitizer_flags.begin(), target_.sanitizer_flags.end());
  const Strings expanded =
      expand_command(command, {{"{flags}", flags},
                               {"{input}", inputs},
                               {"{inputs}", inputs},
                               {"{output}", {step_output}},
                               {"{libraries}", libraries_},
                               {"{precompiled}", precompiled ? Strings{"-include", preamble_path} : Strings{}}});
  return toolchain_.access().substitute(expanded);
}

Step Builder::compile_step(const BuildOrder& order, const Stage& stage, const std::string& source) const {
  Step step{.files = order.files};
  // The other sources are out of sight, so editing one of them cannot make this step stale.
  std::erase_if(step.files, [&](const auto& file) { return file.first != source && target_.compiles(file.first); });
  step.files.insert(support_.begin(), support_.end());
  if (order.precompiles && !stage.precompile.empty()) {
    step.preamble = system_preamble(step.files, source);
    step.precompile = expand(stage.precompile, {"preamble.h"}, order.sanitized);
  }
  // A name is never taken for an option or a response file.
  const std::string input = std::isalnum(static_cast<unsigned char>(source[0])) != 0 ? source : "./" + source;
  step.command = expand(stage.command, {input}, order.sanitized, !step.preamble.empty());
  return step;
}

Binary Builder::build(const BuildOrder& order) const {
  std::vector<std::pair<const Stage*, std::string>> jobs;
  for (const Stage& stage : target_.stages) {
    for (const auto& [name, text] : order.files) {
      if (matches_any(stage.sources, name)) jobs.emplace_back(&stage, name);
    }
  }
  if (jobs.empty()) return {.evidence = {.outcome = BuildEvidence::Outcome::no_sources}};
  std::vector<StepResult> compiled(jobs.size());
  parallel_for(jobs.size(), usable_cores().size(),
               [&](size_t i) { compiled[i] = toolchain_.run(compile_step(order, *jobs[i].first, jobs[i].second)); });

  Binary binary;
  FileTree objects;
  for (size_t i = 0; i < jobs.size(); ++i) {
    record_step(binary, jobs[i].first->name + " " + jobs[i].second, order, compiled[i]);
    if (!jobs[i].first->linked) continue;
    objects[fmt::format("{}-{}.o", i, fs::path(jobs[i].second).stem().string())] = compiled[i].output.value_or("");
  }
  if (binary.evidence.outcome != BuildEvidence::Outcome::built) return binary;
  const StepResult linked = toolchain_.run({expand(target_.link, keys_of(objects), order.sanitized), objects});
  record_step(binary, "link", order, linked);
  binary.library = linked.output.value_or("");
  const DynamicSymbols symbols = dynamic_symbols(binary.library);
  binary.evidence.imported_symbols = symbols.imported;
  binary.evidence.exports_kernel = std::ranges::count(symbols.exported, "kernel") > 0;
  return binary;
}

RunnerProgram Builder::runner(bool sanitized) const {
  FileTree files = read_tree(resource_dir() / "runner");
  Strings sources{"runner.cpp"};
  if (target_.device) {
    const fs::path runtime = target_.folder / target_.device->runtime;
    sources = {"device_runner.cpp", "runtime" + runtime.extension().string()};
    files[sources.back()] = read_file(runtime);
    files.insert(support_.begin(), support_.end());
  }
  const StepResult built = toolchain_.run({expand(target_.runner, sources, sanitized), files});
  // It uses every tool that a kernel's build does, so a broken toolchain shows here and is not blamed on a kernel.
  const StepResult linked = toolchain_.run({expand(target_.link, {"-x", "c++", "/dev/null"}, sanitized)});
  if (!built.output || !linked.output) {
    throw SurroundingsError(fmt::format("the toolchain of the target '{}' does not work here:\n{}", target_.name,
                                        head(built.log + linked.log, 2000)));
  }
  return {*built.output, needed_libraries(target_.launcher.empty() ? built.file : launcher_program(target_.launcher))};
}

}  // namespace opsmith
