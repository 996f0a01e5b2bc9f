#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "op/operator.h"
#include "util/source/cpp_tokens.h"

namespace opsmith {

struct Plugin;

/// A compiler, and the words that {flags} stands for in its commands.
struct Compiler {
  Strings version;  ///< a command that prints its version
  Strings flags;
  Strings sanitizer_flags;  ///< added in a sanitizer's build
};

/// One step of a build. Its command is a list of arguments, in which {cxx}, {input}, {inputs}, {output}, {flags},
/// {libraries} and {precompiled} are replaced.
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

  /// Whether some stage takes this file of a kernel.
  bool compiles(const std::string& file) const;

  std::string name;
  fs::path folder;
  std::string brief;  ///< what an agent must know to write a kernel in it
  std::vector<Stage> stages;
  FileTree support;                  ///< what its stages see as .language/
  std::optional<Compiler> compiler;  ///< none: the target's
  Strings allowed_symbols;           ///< shell patterns for what its kernels may import
};

/// The `toolchain`, `flags` and `sanitizer_flags` of a language's or a target's manifest.
Compiler read_compiler(const Plugin& plugin);

}  // namespace opsmith
