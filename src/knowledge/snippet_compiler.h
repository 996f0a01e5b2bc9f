#pragma once

#include <map>
#include <string>
#include <vector>

#include "knowledge/corpus.h"
#include "knowledge/markdown.h"
#include "measure/toolchain/builder.h"

namespace opsmith::kb {

/// Builds snippets as a target builds a kernel: in a sandbox, here with only the public headers that they include.
class SnippetCompiler {
 public:
  SnippetCompiler(const std::string& target, const std::vector<CorpusFile>& public_files, SandboxKind sandbox);

  /// The compiler's messages, or nothing if it compiles, as a file or as the body of a function. A snippet
  /// without any #include gets the headers at the top of a small public folder, and the basic C ones.
  std::string errors_in(const Snippet& snippet) const;

 private:
  std::string implied_includes() const;
  void add_included(const std::string& name, FileTree& files) const;
  std::string build_log(const std::string& name, const std::string& code) const;

  Builder builder_;
  std::map<std::string, fs::path> headers_;
};

}  // namespace opsmith::kb
