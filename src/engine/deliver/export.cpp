#include "engine/deliver/export.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "engine/deliver/export_cmake.h"
#include "measure/toolchain/builder.h"
#include "measure/truth/python_helper.h"
#include "measure/truth/reference.h"
#include "op/header.h"
#include "plugin/device.h"
#include "util/base/log.h"
#include "util/data/json.h"
#include "util/fs/paths.h"

namespace opsmith {
namespace {

using Blanks = std::map<std::string, std::string>;

std::string export_template(const std::string& file, const Blanks& blanks = {}) {
  std::string text = read_file(resource_dir() / "templates" / "export" / file);
  for (const auto& [name, value] : blanks) text = replace_all(text, "@" + name + "@", value);
  return text;
}

std::string as_identifier(std::string name) {
  std::ranges::replace_if(name, [](unsigned char letter) { return std::isalnum(letter) == 0; }, '_');
  return std::isalpha(static_cast<unsigned char>(name[0])) != 0 ? name : "op_" + name;
}

/// op.h without its entry points, which every build names alike.
std::string op_namespace(const std::string& header) {
  const size_t start = header.find("namespace op {");
  return header.substr(start, header.find('\n', header.rfind("}  // namespace op")) - start);
}

/// A line of the table in the export's README.
std::string speed_row(const std::string& kernel, const Score& score) {
  return fmt::format("| {} | {} | {} | {} |\n", kernel, score.us ? format_microseconds(*score.us) : "not timed",
                     score.speedup ? fmt::format("{:.2f}x", *score.speedup) : "-", score.against.value_or("none"));
}

/// The card that the last delivered kernel was built for, which need not be in this machine.
std::optional<Card> verified_card(const Workspace& workspace) {
  std::optional<Card> card;
  for (const PhaseHistory& phase : workspace.history.phases) {
    const fs::path file = workspace.phase_folder(phase.number) / stored::verification;
    if (!phase.delivered || !fs::exists(file)) continue;
    const Provenance verified = read_verification(file).provenance;
    if (verified.device_flags) card = Card{verified.device.value_or(""), *verified.device_flags, verified.device_cores};
  }
  return card;
}

class Exporter {
 public:
  explicit Exporter(const Workspace& workspace)
      : workspace_(workspace),
        op_(workspace.op()),
        target_(load_target_for(workspace.job.target, workspace.job.hw, verified_card(workspace))) {
    made_.name = as_identifier(op_.name);
  }

  Export make() {
    add_direction(Direction::forward, "forward");
    add_direction(Direction::gradient, "backward");
    if (made_.phases.empty()) throw InputError({workspace_.root}, "no kernel has been accepted here yet");
    const Blanks blanks{{"NAME", made_.name},
                        {"FLAGS", cmake_words(target_.compiler.flags)},
                        {"LIBRARIES", cmake_words(op_.libraries)},
                        {"BUILDS", builds_},
                        {"SPEEDS", speeds_},
                        {"FIRST", made_.libraries.front()},
                        {"DECLARATIONS", declarations_}};
    for (const char* file : {"CMakeLists.txt", "README.md"}) made_.files[file] = export_template(file, blanks);
    for (const auto& [language, notes] : language_notes_) made_.files["README.md"] += notes;
    made_.files["include/" + made_.name + ".h"] = export_template("public.h.in", blanks);
    made_.files["kernel.cmake"] = target_.device ? export_template("device.cmake", {{"LINK", cmake_link_rule(target_)}})
                                                 : export_template("host.cmake");
    made_.files["op.yaml"] = op_.files.at("op.yaml");
    add_module();
    return made_;
  }

 private:
  void add_direction(Direction direction, const std::string& word) {
    const PhaseHistory* last = nullptr;
    for (const PhaseHistory& phase : workspace_.history.phases) {
      if (phase.delivered && workspace_.job.phases.at(phase.number - 1).direction == direction) last = &phase;
    }
    if (last == nullptr) return;
    const FileTree kernel = workspace_.attempt_kernel(last->number, last->delivered.value_or(0));
    const fs::path verification = workspace_.phase_folder(last->number) / stored::verification;
    if (read_verification(verification).provenance.source_sha256 != tree_sha256(kernel))
      throw InputError({verification}, "the accepted attempt's kernel has been edited since this verdict");
    if (target_.interpreted_language(kernel) != nullptr) {
      throw InputError({verification}, fmt::format("on {} this kernel was only interpreted, so there is nothing to "
                                                   "build. Have it accepted on a target that compiles it",
                                                   target_.name));
    }
    made_.phases.push_back(workspace_.phase_name(last->number));
    made_.files[word + "-verification.json"] = read_file(verification);
    speeds_ += speed_row(
        word, last->delivered == last->best ? last->best_score() : *last->attempts.at(*last->delivered).score);
    Strings sources;
    for (const auto& [name, text] : kernel) {
      if (name == "op.h") continue;  // each build has its own
      made_.files[word + "/" + name] = text;
      if (!target_.device && is_compiled_by_cmake(name)) sources.push_back(word + "/" + name);
    }
    for (const Dtype dtype : op_.dtypes) {
      const std::string build = word + "_" + traits(dtype).name;
      const std::string header = kernel_header(op_, direction, dtype);
      add_build(build, word, sources, kernel, generated_files(kernel, direction, dtype));
      add_recorders(build, kernel, {&op_, direction, dtype, op_.cases});
      made_.files["builds/" + build + "/op.h"] = header;
      declarations_ +=
          export_template("build.h.in", {{"NAME", made_.name}, {"BUILD", build}, {"OP", op_namespace(header)}});
      made_.libraries.push_back(build);
    }
    made_.files["builds/entry.cpp"] = export_template("entry.cpp.in");
    description_[word] = python_description(op_, direction);
  }

  /// CMake repeats the target's own stages that take one file at a time.
  bool is_compiled_by_cmake(const std::string& file) const {
    return std::ranges::any_of(target_.own_language().stages, [&](const Stage& stage) {
      return stage.scope == Stage::Scope::file && matches_any(stage.sources, file);
    });
  }

  /// What the other stages make of the kernel, with the bindings that it may need. That is exported as it is built
  /// here, so the export needs no compiler but the target's.
  FileTree generated_files(const FileTree& kernel, Direction direction, Dtype dtype) const {
    const bool has_tree_stage = std::ranges::contains(target_.own_language().stages, Stage::Scope::tree, &Stage::scope);
    if (target_.languages_of(kernel).size() == 1 && !has_tree_stage) return {};
    FileTree files = with_bindings(kernel, target_, op_, direction, dtype);
    const BuildPurpose purpose{&op_, direction, dtype, op_.cases};
    Binary binary = Builder(target_, op_, workspace_.job.sandbox).build({"export", files, purpose});
    if (!binary.is_loadable())
      throw SurroundingsError("the accepted kernel does not build here:\n" + head(binary.evidence.log, 2000));
    std::erase_if(files, [&](const auto& file) { return kernel.contains(file.first); });
    binary.generated.merge(files);
    return binary.generated;
  }

  void add_build(const std::string& build, const std::string& folder, Strings sources, FileTree kernel,
                 const FileTree& generated) {
    const fs::path place = fs::path("builds") / build;
    Strings objects;
    for (const auto& [name, bytes] : generated) {
      made_.files[place / name] = kernel[name] = bytes;
      if (is_object_file(name)) objects.push_back(place / name);
      if (!target_.device && is_compiled_by_cmake(name)) sources.push_back(place / name);
    }
    builds_ += fmt::format("add_kernel({} {}{})\n", build, folder, cmake_words(sources));
    if (!objects.empty()) builds_ += fmt::format("link_objects({}{})\n", build, cmake_words(objects));
    if (!target_.device) return;
    // A device's commands expect all that they read in one folder.
    builds_ += cmake_objects(target_, build, keys_of(kernel));
    kernel.merge(support_files(target_));
    for (const auto& [name, text] : kernel) made_.files[place / name] = text;
  }

  /// A language that builds for given sizes must go on doing so at the user's. So its stages' files are exported, with
  /// its export/prepare.py, which ModelNew calls.
  void add_recorders(const std::string& build, const FileTree& kernel, const BuildPurpose& purpose) {
    for (const Language* language : target_.languages_of(kernel)) {
      if (!language->sees_sizes) continue;
      FileTree files = language->stage_files(kernel, target_, purpose);
      files[".language/prepare.py"] = read_file(language->folder / "export/prepare.py");
      for (const auto& [name, text] : files) made_.files[fs::path("builds") / build / name] = text;
      language_notes_[language->name] = read_file(language->folder / "export/README.md");
    }
  }

  void add_module() {
    const fs::path glue = target_.folder / "export" / "device.py";
    if (target_.device && !fs::exists(glue)) {
      log::warn("the target '{}' has no export/device.py, so there is a CMake package and no ModelNew", target_.name);
      return;
    }
    made_.files["device.py"] = target_.device ? read_file(glue) : export_template("device.py");
    if (!description_.contains("forward")) description_["forward"] = python_description(op_, Direction::forward);
    const std::optional<std::string> module = make_reference(op_)->module_source();
    Strings constraints;
    for (const Expression& constraint : op_.constraints) constraints.push_back(constraint.text());
    description_.update({{"format", 1},
                         {"name", made_.name},
                         {"builds", made_.libraries},
                         {"has_model", module.has_value()},
                         {"dtypes", op_.dtypes},
                         {"kernels_sha256", tree_sha256(made_.files)},
                         {"constraints", constraints}});
    made_.files["operator.json"] = dump_json(description_, 1) + "\n";
    for (const char* file : {"model_new.py", "kernel_calls.py"}) made_.files[file] = export_template(file);
    made_.files["model_file.py"] = helper_sources().at("model_file.py");
    if (module) made_.files["model.py"] = *module;
  }

  const Workspace& workspace_;
  Operator op_;
  Target target_;
  Export made_;
  std::string builds_;
  std::string speeds_;
  std::string declarations_;
  std::map<std::string, std::string> language_notes_;  ///< for the README
  Json description_ = Json::object();
};

}  // namespace

Export export_workspace(const Workspace& workspace) { return Exporter(workspace).make(); }

}  // namespace opsmith
