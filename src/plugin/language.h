#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "evidence/evidence.h"
#include "op/operator.h"
#include "util/source/cpp_tokens.h"

namespace opsmith {

struct Plugin;
struct Target;

/// A compiler, and the words that {flags} stands for in its commands.
struct Compiler {
  Strings version;  ///< a command that prints its version
  Strings flags;
  Strings sanitizer_flags;  ///< added in a sanitizer's build
};

/// One step of a build. Its command is a list of arguments, in which {cxx}, {python}, {input}, {inputs}, {output},
/// {flags}, {libraries} and {precompiled} are replaced.
struct Stage {
  enum class Scope {
    /// It runs once for each source, with the other sources out of sight, and {output} is the object to write.
    file,
    /// It runs once and sees every file, and {output} is a folder. The objects and archives that it leaves there are
    /// linked, and any other file joins the kernel for the stages that follow.
    tree,
  };

  std::string name;
  Strings sources;  ///< shell patterns for the kernel's files
  Strings command;
  Strings precompile;  ///< builds a header from the system includes that a source starts with
  bool linked = true;  ///< false: its files need only compile
  Scope scope = Scope::file;
};

/// What a kernel is built for.
struct BuildPurpose {
  const Operator* op = nullptr;
  Direction direction = Direction::forward;
  Dtype dtype = Dtype::fp32;
  /// Every set of sizes that it will be called with. In a final verdict some of them are held back.
  std::vector<Sizes> sizes;
  std::string toolchain;  ///< the target's, as it describes itself. The Builder sets this.
};

/// What is kept of the work of a stage that takes the whole tree.
struct StageProducts {
  FileTree files;
  std::vector<OpenChoice> open_choices;
};

/// A program that runs a language's kernels on targets that it has no compiler for. Its times mean nothing.
struct Interpreter {
  Strings targets;  ///< shell patterns
  /// It starts among the files that the stages saw. It loads {runner}, which is runner/interpreted_runner.cpp, and
  /// gives that the kernel's {library}.
  Strings command;
};

/// How source becomes something to call. Each target has a language of its own, in its manifest. A plugin of the kind
/// `language` adds another, whose stages run before the target's. This base serves C and the languages that look like
/// it; a plugin's library may set `Contributions::language` to a class derived from it.
class Language {
 public:
  /// Reads the manifest of a language, or the stages in that of a target.
  explicit Language(const Plugin& plugin);
  Language() = default;
  virtual ~Language() = default;

  /// The files that tell a kernel its arguments, to lay beside it. This one gives op.h.
  virtual FileTree bindings(const Operator& op, Direction direction, Dtype dtype) const;

  /// For the gates that read source. Comments are left out, and `source` must outlive the result.
  virtual std::vector<CppToken> tokens(std::string_view source) const;

  /// Whether a kernel is written in it, at least in part. This one asks whether it compiles any of the files.
  virtual bool is_used_by(const FileTree& kernel) const;

  /// What its stages see beside the kernel's files. This one gives `support`.
  virtual FileTree stage_files(const FileTree& kernel, const Target& target, const BuildPurpose& purpose) const;

  /// This one keeps all that the stage `made`. A stage that runs the kernel's own code can be made to write anything,
  /// so its language must choose.
  virtual StageProducts keep(FileTree made, const FileTree& kernel, const Target& target) const;

  /// Whether some stage takes this file of a kernel.
  bool compiles(const std::string& file) const;

  std::string name;
  fs::path folder;
  std::string brief;  ///< what an agent must know to write a kernel in it
  std::vector<Stage> stages;
  FileTree support;                  ///< what its stages see as .language/
  std::optional<Compiler> compiler;  ///< none: the target's
  Strings allowed_symbols;           ///< shell patterns for what its kernels may import
  Interpreter interpreter;
  /// Its stages show the kernel's code BuildPurpose::sizes, so what they print may give held-back sizes away.
  bool sees_sizes = false;
};

/// The `toolchain`, `flags` and `sanitizer_flags` of a language's or a target's manifest.
Compiler read_compiler(const Plugin& plugin);

}  // namespace opsmith
