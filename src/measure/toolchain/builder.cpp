#include "measure/toolchain/builder.h"

#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "measure/toolchain/elf_symbols.h"
#include "measure/toolchain/libraries.h"
#include "measure/toolchain/preamble.h"
#include "plugin/device.h"
#include "util/base/log.h"
#include "util/base/parallel.h"
#include "util/fs/paths.h"

namespace opsmith {
namespace {

/// A name that no program takes for an option or a response file.
std::string as_argument(const std::string& file) {
  return std::isalnum(static_cast<unsigned char>(file[0])) != 0 ? file : "./" + file;
}

Strings sources_for(const Stage& stage, const FileTree& files) {
  Strings sources = keys_of(files);
  std::erase_if(sources, [&](const std::string& name) { return !matches_any(stage.sources, name); });
  return sources;
}

SurroundingsError broken_toolchain(const Builder& builder, const std::string& log) {
  return SurroundingsError(fmt::format("the toolchain of the target '{}' ({}) does not work here:\n{}",
                                       builder.target().name, builder.toolchain().description(), head(log, 2000)));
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

FileTree with_bindings(FileTree kernel, const Target& target, const Operator& op, Direction direction, Dtype dtype) {
  for (const Language* language : target.languages_of(kernel)) {
    for (auto& [name, text] : language->bindings(op, direction, dtype)) kernel[name] = std::move(text);
  }
  return kernel;
}

bool is_object_file(const std::string& name) { return name.ends_with(".o") || name.ends_with(".a"); }

/// One kernel on its way through the stages.
class Builder::Build {
 public:
  Build(const Builder& builder, const BuildOrder& order) : builder_(builder), order_(order), files_(order.files) {}

  Binary run() {
    for (const Language* language : builder_.target_.languages_of(order_.files)) {
      if (language->compiler) {
        const Toolchain toolchain(language->compiler->version, builder_.sandbox_, access_for(*language));
        binary_.compilers[language->name] = toolchain.description();
        run_stages(*language, *language->compiler, toolchain);
        binary_.generated.insert(objects_.begin(), objects_.end());
      } else {
        run_stages(*language, builder_.target_.compiler, builder_.toolchain_);
      }
    }
    if (binary_.stages.empty()) binary_.evidence.outcome = BuildEvidence::Outcome::no_sources;
    if (is_sound()) link();
    if (is_sound() && order_.lists_instructions) list_instructions();
    return std::move(binary_);
  }

 private:
  bool is_sound() const { return binary_.evidence.outcome == BuildEvidence::Outcome::built; }

  /// The kernel's own code holds no lease while it is built, so it must not reach the device.
  DeviceAccess access_for(const Language& language) const {
    if (!language.sees_sizes) return builder_.toolchain_.access();
    const Mount private_tmp{{}, "/tmp"};
    return {.mounts = {private_tmp}};
  }

  void record(const std::string& name, const StepResult& result) {
    binary_.stages.push_back({name, order_.variant, result.seconds, result.cached});
    binary_.evidence.log += result.log;
    if (!result.output)
      binary_.evidence.outcome = result.timed_out ? BuildEvidence::Outcome::timed_out : BuildEvidence::Outcome::failed;
  }

  /// Stages that take one file at a time run side by side, up to the next that takes the whole tree.
  void run_stages(const Language& language, const Compiler& compiler, const Toolchain& toolchain) {
    support_ = builder_.support_;
    BuildPurpose purpose = order_.purpose;
    purpose.toolchain = builder_.toolchain_.description();
    support_.merge(language.stage_files(order_.files, builder_.target_, purpose));
    const auto takes_tree = [](const Stage& stage) { return stage.scope == Stage::Scope::tree; };
    for (auto next = language.stages.begin(); next != language.stages.end() && is_sound();) {
      if (takes_tree(*next)) {
        run_on_tree(language, *next++, compiler, toolchain);
        continue;
      }
      const auto end = std::find_if(next, language.stages.end(), takes_tree);
      run_on_files({next, end}, compiler, toolchain);
      next = end;
    }
  }

  void run_on_tree(const Language& language, const Stage& stage, const Compiler& compiler, const Toolchain& toolchain) {
    Strings sources = sources_for(stage, files_);
    if (sources.empty()) return;
    std::ranges::transform(sources, sources.begin(), as_argument);
    Step step{builder_.expand(stage.command, compiler, order_.sanitized, sources), files_};
    step.files.insert(support_.begin(), support_.end());
    step.fills_folder = true;
    StepResult result = toolchain.run(step);
    if (result.output && language.sees_sizes) result.log.clear();
    record(stage.name, result);
    if (!result.output) return;
    StageProducts kept = language.keep(result.output_files(), order_.files, builder_.target_);
    if (!kept.open_choices.empty()) binary_.evidence.open_choices = kept.open_choices;
    for (auto& [name, bytes] : kept.files) {
      if (!is_object_file(name)) {
        binary_.generated[name] = files_[name] = std::move(bytes);
      } else if (stage.linked) {
        binary_.generated[add_object(name, bytes)] = bytes;
      }
    }
  }

  void run_on_files(std::span<const Stage> stages, const Compiler& compiler, const Toolchain& toolchain) {
    struct Job {
      const Stage* stage;
      std::string source;
      StepResult result;
    };
    std::vector<Job> jobs;
    for (const Stage& stage : stages) {
      for (const std::string& source : sources_for(stage, files_)) jobs.push_back({&stage, source});
    }
    parallel_for(jobs.size(), usable_cores().size(), [&](size_t i) {
      jobs[i].result = toolchain.run(step_for_file(*jobs[i].stage, compiler, jobs[i].source));
    });
    for (const Job& job : jobs) {
      record(job.stage->name + " " + job.source, job.result);
      if (job.stage->linked) add_object(fs::path(job.source).replace_extension(".o"), job.result.output.value_or(""));
    }
  }

  Step step_for_file(const Stage& stage, const Compiler& compiler, const std::string& source) const {
    Step step{.files = files_};
    // The other sources are out of sight, so editing one of them cannot make this step stale.
    std::erase_if(step.files,
                  [&](const auto& file) { return file.first != source && builder_.target_.compiles(file.first); });
    step.files.insert(support_.begin(), support_.end());
    if (order_.precompiles && !stage.precompile.empty()) {
      step.preamble = system_preamble(step.files, source);
      step.precompile = builder_.expand(stage.precompile, compiler, order_.sanitized, {"preamble.h"});
    }
    step.command =
        builder_.expand(stage.command, compiler, order_.sanitized, {as_argument(source)}, !step.preamble.empty());
    return step;
  }

  /// Returns its name among the objects, which is unique even where two folders have a file of one name.
  std::string add_object(const fs::path& file, const std::string& bytes) {
    std::string name = fmt::format("{}-{}", objects_.size(), file.filename().string());
    objects_[name] = bytes;
    return name;
  }

  void link() {
    // A linker takes from an archive only what the files before it need.
    Strings inputs = keys_of(objects_);
    std::ranges::stable_partition(inputs, [](const std::string& name) { return name.ends_with(".o"); });
    const Target& target = builder_.target_;
    const StepResult linked =
        builder_.toolchain_.run({builder_.expand(target.link, target.compiler, order_.sanitized, inputs), objects_});
    record("link", linked);
    binary_.library = linked.output.value_or("");
    const DynamicSymbols symbols = dynamic_symbols(binary_.library);
    binary_.evidence.imported_symbols = symbols.imported;
    binary_.evidence.exports_kernel = std::ranges::contains(symbols.exported, "kernel");
  }

  /// The disassembler is given the library, and what stages have left beside it, as they may embed code in their own
  /// way.
  void list_instructions() {
    const Target& target = builder_.target_;
    if (!target.device || target.device->matrix_unit.disassemble.empty()) return;
    FileTree files = binary_.generated;
    files["kernel.so"] = binary_.library;
    Strings inputs = keys_of(files);
    std::ranges::transform(inputs, inputs.begin(), as_argument);
    const Strings command = builder_.expand(target.device->matrix_unit.disassemble, target.compiler, false, inputs);
    const StepResult listed = builder_.toolchain_.run({command, files});
    binary_.stages.push_back({"disassemble", order_.variant, listed.seconds, listed.cached});
    if (listed.output) {
      binary_.instructions = split(trim(*listed.output), '\n');
    } else {
      log::warn("the kernel's machine code cannot be read, so its source is: {}", head(trim(listed.log), 300));
    }
  }

  const Builder& builder_;
  const BuildOrder& order_;
  FileTree files_;    ///< the kernel's, and those that stages have added
  FileTree support_;  ///< of the target, and of the language whose stages are running
  FileTree objects_;
  Binary binary_;
};

Builder::Builder(Target target, const Operator& op, SandboxKind sandbox)
    : target_(std::move(target)),
      sandbox_(sandbox),
      toolchain_(target_.compiler.version, sandbox, device_access(target_)),
      support_(support_files(target_)) {
  for (const std::string& name : op.libraries) libraries_.push_back("-l" + name);
}

Strings Builder::expand(const Strings& command, const Compiler& compiler, bool sanitized, const Strings& inputs,
                        bool precompiled) const {
  Strings flags = compiler.flags;
  if (sanitized) flags.append_range(compiler.sanitizer_flags);
  const Strings expanded =
      expand_command(command, {{"{flags}", flags},
                               {"{input}", inputs},
                               {"{inputs}", inputs},
                               {"{output}", {step_output}},
                               {"{libraries}", libraries_},
                               {"{precompiled}", precompiled ? Strings{"-include", preamble_path} : Strings{}}});
  return toolchain_.access().substitute(expanded);
}

Binary Builder::build(const BuildOrder& order) const { return Build(*this, order).run(); }

std::string Builder::runner_library() const {
  const StepResult built = toolchain_.run({expand(target_.link, target_.compiler, false, {"interpreted_runner.cpp"}),
                                           read_tree(resource_dir() / "runner")});
  if (!built.output) throw broken_toolchain(*this, built.log);
  return *built.output;
}

RunnerProgram Builder::runner(bool sanitized) const {
  FileTree files = read_tree(resource_dir() / "runner");
  Strings sources{"runner.cpp"};
  if (target_.device) {
    const fs::path runtime = target_.folder / target_.device->runtime;
    sources = {"device_runner.cpp", "runtime" + runtime.extension().string()};
    files.merge(headers_beside(runtime));
    files[sources.back()] = read_file(runtime);
    files.insert(support_.begin(), support_.end());
  }
  const StepResult built = toolchain_.run({expand(target_.runner, target_.compiler, sanitized, sources), files});
  // It uses every tool that a kernel's build does, so a broken toolchain shows here and is not blamed on a kernel.
  const StepResult linked =
      toolchain_.run({expand(target_.link, target_.compiler, sanitized, {"-x", "c++", "/dev/null"})});
  if (!built.output || !linked.output) throw broken_toolchain(*this, built.log + linked.log);
  return {*built.output, needed_libraries(target_.launcher.empty() ? built.file : launcher_program(target_.launcher))};
}

}  // namespace opsmith
