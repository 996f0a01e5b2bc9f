#include "knowledge/private_names.h"

#include <algorithm>
#include <cctype>
#include <set>

#include "knowledge/markdown.h"
#include "measure/toolchain/toolchain.h"
#include "util/base/error.h"
#include "util/fs/paths.h"

namespace opsmith::kb {
namespace {

bool is_name_byte(char byte) { return std::isalnum(static_cast<unsigned char>(byte)) != 0 || byte == '_'; }
bool is_path_byte(char byte) { return is_name_byte(byte) || byte == '/' || byte == '.' || byte == '-' || byte == '+'; }

/// Calls `visit` with each longest run of bytes that `belongs` accepts.
template <class Visit>
void for_each_span(std::string_view text, bool (*belongs)(char), const Visit& visit) {
  for (size_t start = 0, end = 0; start < text.size(); start = ++end) {
    while (end < text.size() && belongs(text[end])) ++end;
    if (end > start) visit(text.substr(start, end - start));
  }
}

/// Names that any programmer uses, which tell nothing of a source.
bool is_everyday(std::string_view name) {
  static const std::set<std::string, std::less<>> everyday = [] {
    std::set<std::string, std::less<>> names;
    for (const std::string& line : split(read_file(resource_dir() / "everyday-names.txt"), '\n')) {
      if (!line.starts_with('#')) std::ranges::copy(split(line, ' '), std::inserter(names, names.end()));
    }
    return names;
  }();
  return name.size() <= 3 || std::isdigit(static_cast<unsigned char>(name[0])) != 0 || everyday.contains(name);
}

/// Whether a name in prose can only be code, such as pack_tile, PackTile or pack(). `rest` is what follows it on its
/// line.
bool cannot_be_a_word(std::string_view name, std::string_view rest) {
  return name.find_first_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789", 1) != std::string_view::npos ||
         name.starts_with('_') || rest.starts_with('(') || rest.starts_with("::");
}

/// Without ./ and ../, which say only where the including file lies.
std::string plain_path(std::string_view path) {
  while (path.starts_with("./") || path.starts_with("../") || path.starts_with('/'))
    path.remove_prefix(path.find('/') + 1);
  return std::string(path.substr(0, path.find_last_not_of('.') + 1));
}

bool path_ends_with(std::string_view path, std::string_view end) {
  return path.ends_with(end) && (path.size() == end.size() || path[path.size() - end.size() - 1] == '/');
}

bool could_be_one_file(std::string_view a, std::string_view b) { return path_ends_with(a, b) || path_ends_with(b, a); }

void add_prose_uses(std::string_view line, int number, std::vector<PrivateName>& uses) {
  for_each_span(line, is_name_byte, [&](std::string_view name) {
    const auto start = static_cast<size_t>(name.data() - line.data());
    const std::string_view before = line.substr(0, start);
    const bool is_code = std::ranges::count(before, '`') % 2 == 1 || before.ends_with("::");
    if (is_code || cannot_be_a_word(name, line.substr(start + name.size())))
      uses.push_back({std::string(name), false, number});
  });
  for_each_span(line, is_path_byte, [&](std::string_view span) {
    const CorpusFile file{.name = plain_path(span)};
    if (file.is_code() || file.name.ends_with(".cmake")) uses.push_back({file.name, true, number});
  });
}

std::vector<PrivateName> uses_in(const std::string& markdown) {
  std::vector<PrivateName> uses;
  int number = 0;
  for (const std::string& line : split(markdown, '\n')) add_prose_uses(line, ++number, uses);
  for (const Snippet& snippet : snippets_in(markdown)) {
    if (snippet.extension().empty()) continue;
    for (const CppToken& token : cpp_tokens(snippet.code)) {
      const int line = snippet.line + token.line - 1;
      if (token.kind == CppToken::Kind::identifier) uses.push_back({std::string(token.text), false, line});
      if (token.kind == CppToken::Kind::include) uses.push_back({plain_path(token.contents()), true, line});
    }
  }
  std::ranges::stable_sort(uses, {}, &PrivateName::line);
  std::set<std::pair<std::string, bool>> seen;
  std::erase_if(uses, [&](const PrivateName& use) {
    // Any word of three letters is everyday, but a path such as a.h still names a file.
    const bool is_short_path = use.is_path && use.name.size() == 3;
    if (is_everyday(use.name) && !is_short_path) return true;
    const bool is_first_use = seen.emplace(use.name, use.is_path).second;
    return !is_first_use;
  });
  return uses;
}

std::string standard_headers(SandboxKind sandbox) {
  std::string includes;
  for (const char* header : {"bits/stdc++.h", "immintrin.h", "arm_neon.h", "omp.h", "pthread.h", "unistd.h", "math.h"})
    includes += replace_all("#if __has_include(<H>)\n#include <H>\n#endif\n", "H", header);
  const StepResult result = Toolchain({host_compiler, "--version"}, sandbox)
                                .run({{host_compiler, "-std=c++20", "-E", "-dD", "standard.h", "-o", step_output},
                                      {{"standard.h", includes}}});
  if (!result.output) throw SurroundingsError("cannot read the compiler's own headers: " + head(result.log, 1000));
  return *result.output;
}

}  // namespace

NameFinder::NameFinder(const Strings& lessons) {
  for (const std::string& lesson : lessons) {
    uses_.push_back(uses_in(lesson));
    for (const PrivateName& use : uses_.back()) {
      auto& suspects = use.is_path ? paths_ : names_;
      suspects.try_emplace(use.name);
    }
  }
}

void NameFinder::blame(Suspect& suspect, const std::string& file) {
  const std::scoped_lock lock(mutex_);
  if (suspect.source_file.empty() || file < suspect.source_file) suspect.source_file = file;
}

void NameFinder::read_source(const CorpusFile& file, std::string_view text, const std::vector<CppToken>& tokens) {
  const auto see_name = [&](std::string_view name) {
    if (const auto found = names_.find(name); found != names_.end()) blame(found->second, file.name);
  };
  // In a script or a build file every word counts, as names such as variables' stand inside its strings too.
  if (!file.is_code()) for_each_span(text, is_name_byte, see_name);
  for (const CppToken& token : tokens) {
    if (token.kind == CppToken::Kind::identifier) see_name(token.text);
    if (token.kind != CppToken::Kind::include) continue;
    for (auto& [path, suspect] : paths_) {
      if (could_be_one_file(path, plain_path(token.contents()))) blame(suspect, file.name);
    }
  }
  for (auto& [path, suspect] : paths_) {
    if (!could_be_one_file(path, file.name)) continue;
    blame(suspect, file.name);
    const std::scoped_lock lock(mutex_);
    suspect.is_source_file = true;
  }
}

void NameFinder::read_public(const CorpusFile& file, std::string_view text) {
  const auto clear = [&](Suspect& suspect) {
    const std::scoped_lock lock(mutex_);
    suspect.is_public = true;
  };
  for_each_span(text, is_name_byte, [&](std::string_view name) {
    if (const auto found = names_.find(name); found != names_.end()) clear(found->second);
  });
  const auto see_path = [&](std::string_view known) {
    for (auto& [path, suspect] : paths_) {
      if (path_ends_with(known, path)) clear(suspect);
    }
  };
  see_path(file.path.native());
  if (paths_.empty()) return;
  for_each_span(text, is_path_byte, [&](std::string_view span) {
    if (span.find_first_of("./") != std::string_view::npos) see_path(span);
  });
}

void NameFinder::read_standard_headers(SandboxKind sandbox) {
  for (auto& [path, suspect] : paths_) {
    std::error_code too_long;
    if (!suspect.is_source_file && fs::exists(fs::path("/usr/include") / path, too_long)) suspect.is_public = true;
  }
  const auto in_doubt = [](const auto& entry) { return entry.second.in_doubt(); };
  if (std::ranges::any_of(names_, in_doubt) || std::ranges::any_of(paths_, in_doubt))
    read_public({}, standard_headers(sandbox));
}

std::vector<PrivateName> NameFinder::private_in(size_t lesson) const {
  std::vector<PrivateName> found;
  for (const PrivateName& use : uses_.at(lesson)) {
    const Suspect& suspect = (use.is_path ? paths_ : names_).at(use.name);
    if (suspect.in_doubt()) found.push_back({use.name, use.is_path, use.line, suspect.source_file});
  }
  return found;
}

}  // namespace opsmith::kb
