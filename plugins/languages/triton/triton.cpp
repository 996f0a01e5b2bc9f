// Triton as a language. docs/triton.md says how a kernel is recorded, replayed and interpreted.

#include <fmt/core.h>

#include <algorithm>

#include "order.h"
#include "plugin/plugin.h"
#include "util/data/json.h"
#include "util/fs/paths.h"
#include "util/source/python_tokens.h"

namespace opsmith::triton {
namespace {

bool has_name(const std::string& source, std::string_view name) {
  const std::vector<CppToken> tokens = python_tokens(source);
  return std::ranges::find(tokens, name, &CppToken::text) != tokens.end();
}

/// The stage writes a line "COUNT FUNCTION FILE" for each. Only what the kernel's files bear out is believed.
std::vector<OpenChoice> open_choices(const std::string& listing, const FileTree& kernel) {
  constexpr int64_t most_configurations = 1024;
  std::vector<OpenChoice> choices;
  for (const std::string& line : split(listing, '\n')) {
    const Strings words = split(line, ' ');
    if (words.size() < 3) continue;
    const int64_t count = parse_integer(words[0]).value_or(0);
    const auto file = kernel.find(join({words.begin() + 2, words.end()}, " "));
    if (count < 2 || count > most_configurations || file == kernel.end() || !has_name(file->second, words[1])) continue;
    std::string mark = fmt::format("AUTOTUNE_{} = 0  # tune:", words[1]);
    for (int64_t choice = 0; choice < count; ++choice) mark += fmt::format(" {}", choice);
    if (!std::ranges::contains(choices, mark, &OpenChoice::mark)) choices.push_back({file->first, mark});
  }
  return choices;
}

class Triton : public Language {
 public:
  explicit Triton(const Plugin& plugin) : Language(plugin) { sees_sizes = true; }

  FileTree bindings(const Operator& /*op*/, Direction /*direction*/, Dtype /*dtype*/) const override { return {}; }

  std::vector<CppToken> tokens(std::string_view source) const override { return python_tokens(source); }

  /// A C++ kernel may well have a script beside it.
  bool is_used_by(const FileTree& kernel) const override {
    const auto is_python = [&](const auto& file) { return compiles(file.first); };
    const auto names_triton = [&](const auto& file) { return is_python(file) && has_name(file.second, "triton"); };
    const auto is_python_or_header = [&](const auto& file) { return is_python(file) || file.first == "op.h"; };
    return std::ranges::any_of(kernel, names_triton) ||
           (std::ranges::any_of(kernel, is_python) && std::ranges::all_of(kernel, is_python_or_header));
  }

  FileTree stage_files(const FileTree& kernel, const Target& target, const BuildPurpose& purpose) const override {
    // The replay loads cubins through the runtime, which an older one cannot.
    if (target.device && matches_any({"*release @([0-9].|1[01].|12.[0-7],)*"}, purpose.toolchain))
      throw SurroundingsError("a Triton kernel needs CUDA 12.8 or later, and nvcc says: " + purpose.toolchain);
    FileTree files = support;
    for (const std::string file : {"opsmith_torch/__init__.py", "opsmith_torch/model_file.py"})
      files[".language/" + file] = read_file(resource_dir() / file);
    files[".language/order.json"] = describe_order(kernel, target, purpose);
    return files;
  }

  /// Data alone is taken from the stage. All code for the host is ours.
  StageProducts keep(FileTree made, const FileTree& kernel, const Target& target) const override {
    StageProducts kept{.open_choices = open_choices(made["choices"], kernel)};
    if (!target.device) {
      kept.files["triton_interpreted.cpp"] = read_file(folder / "runtime/interpreted.cpp");
      return kept;
    }
    kept.files["triton_replay.cu"] = read_file(folder / "runtime/replay.cu");
    kept.files["triton.recording"] = made["recording"];
    for (auto& [file, bytes] : made) {
      if (matches_any({"listed-+([0-9]).cubin"}, file)) kept.files[file] = std::move(bytes);
    }
    return kept;
  }
};

/// Any other file could reach the library that replays the kernel: as a source, or in the place of a header.
Verdict judge_only_triton(const GateInput& input) {
  for (const auto& [file, text] : input.kernel) {
    if (matches_any({"*.@(py|md|rst|txt|json|yaml)", "op.h", "@(LICENSE|NOTICE|COPYING)"}, file)) continue;
    return Verdict::fail("MIXED_LANGUAGES", fmt::format("{} is no part of a Triton kernel, which has only Python and "
                                                        "notes. Write the kernel in one language, and remove the rest.",
                                                        file));
  }
  return Verdict::pass();
}

}  // namespace
}  // namespace opsmith::triton

extern "C" void opsmith_plugin_v1(const opsmith::Plugin& plugin, opsmith::Contributions& out) {
  out.language = std::make_shared<opsmith::triton::Triton>(plugin);
  out.gates.push_back({.name = "only_triton", .judge = opsmith::triton::judge_only_triton});
}
