#include "knowledge/snippet_compiler.h"

#include <fmt/core.h>

#include <algorithm>

#include "plugin/device.h"
#include "util/source/cpp_tokens.h"

namespace opsmith::kb {
namespace {

constexpr size_t most_implied_headers = 16;
constexpr const char* basic_includes =
    "#ifdef __cplusplus\n#include <math.h>\n#include <stddef.h>\n#include <stdint.h>\n#endif\n";
/// What op.h has for every operator. A target's own support files need it.
constexpr const char* common_header = R"(#pragma once
#include <stddef.h>
#include <stdint.h>
namespace op {
using real = float;
struct Args { void* stream; void* workspace; };
}
)";

Target snippet_target(const std::string& name) {
  Target target = load_target_for(name, "");
  target.compiler.flags.emplace_back("-I.");
  return target;
}

/// A name that one of the target's stages compiles, or nothing.
std::string snippet_file(const Target& target, const std::string& extension) {
  for (const Stage& stage : target.own_language().stages) {
    for (const std::string& pattern : stage.sources) {
      std::string name = replace_all(pattern, "*", "snippet");
      if (name.ends_with(extension) && target.compiles(name)) return name;
    }
  }
  return "";
}

/// Messages then give the lines of the lesson.
std::string numbered(const std::string& code, int line) { return fmt::format("#line {} \"lesson\"\n{}", line, code); }

std::string as_function_body(const Snippet& snippet) {
  std::string includes;
  std::string body;
  for (const std::string& line : split(snippet.code, '\n')) {
    const bool is_include = matches_any({"#*( )include*"}, std::string(trim(line)));
    includes += (is_include ? line : "") + "\n";
    body += (is_include ? "" : line) + "\n";
  }
  return numbered(includes, snippet.line) + "void lesson_snippet() {\n" + numbered(body, snippet.line) + "}\n";
}

}  // namespace

SnippetCompiler::SnippetCompiler(const std::string& target, const std::vector<CorpusFile>& public_files,
                                 SandboxKind sandbox)
    : builder_(snippet_target(target), Operator{}, sandbox) {
  for (const CorpusFile& file : public_files) headers_.emplace(file.name, file.path);
}

std::string SnippetCompiler::implied_includes() const {
  std::string includes;
  size_t count = 0;
  for (const auto& [name, path] : headers_) {
    if (name.contains('/') || !matches_any({"*.@(h|hh|hpp|cuh)"}, name)) continue;
    includes += fmt::format("#include \"{}\"\n", name);
    ++count;
  }
  return count <= most_implied_headers ? includes : "";
}

void SnippetCompiler::add_included(const std::string& name, FileTree& files) const {
  for (const CppToken& token : cpp_tokens(files.at(name))) {
    if (token.kind != CppToken::Kind::include) continue;
    for (const fs::path& place : {fs::path(name).parent_path() / token.contents(), fs::path(token.contents())}) {
      const auto header = headers_.find(place.lexically_normal());
      if (header == headers_.end() || files.contains(header->first)) continue;
      files[header->first] = read_file(header->second);
      add_included(header->first, files);
    }
  }
}

std::string SnippetCompiler::build_log(const std::string& name, const std::string& code) const {
  BuildOrder order{.variant = "snippet", .files = {{name, code}}};
  add_included(name, order.files);
  order.files.emplace("op.h", common_header);
  const BuildEvidence built = builder_.build(order).evidence;
  if (built.outcome == BuildEvidence::Outcome::built) return "";
  return built.log.empty() ? "the compiler failed, and printed nothing" : built.log;
}

std::string SnippetCompiler::errors_in(const Snippet& snippet) const {
  const std::string name = snippet_file(builder_.target(), snippet.extension());
  if (name.empty()) return fmt::format("the target {} builds no {} files", builder_.target().name, snippet.extension());
  const bool includes = std::ranges::contains(cpp_tokens(snippet.code), CppToken::Kind::include, &CppToken::kind);
  Strings starts{includes ? "" : basic_includes};
  // Second, since a snippet that needs none of them must not fail for theirs being in another language.
  if (!includes && !implied_includes().empty()) starts.push_back(basic_includes + implied_includes());
  Strings logs;
  for (const std::string& start : starts) {
    for (const std::string& code : {numbered(snippet.code, snippet.line), as_function_body(snippet)}) {
      if (logs.emplace_back(build_log(name, start + code)).empty()) return "";
    }
  }
  // The snippet was tried as a file and as a function's body. Its author most likely meant the way with fewest errors.
  const auto error_lines = [](const std::string& log) {
    return std::ranges::count_if(split(log, '\n'),
                                 [](const std::string& line) { return matches_any({"*error*"}, line); });
  };
  return *std::ranges::min_element(logs, {}, error_lines);
}

}  // namespace opsmith::kb
