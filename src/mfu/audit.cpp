#include "mfu/audit.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <string_view>

#include "util/data/json.h"
#include "util/source/cpp_tokens.h"
#include "util/source/name_words.h"

namespace opsmith::mfu {

OPSMITH_DEFINE_JSON(CoreCountFinding, file, line, name, value, advice)

namespace {

/// On a GPU, blockDim and "threads" count the threads of a block. On Ascend, blocks are cores.
enum class Dialect { plain, gpu, ascend };

Dialect dialect_of(const std::string& file, const std::string& text) {
  const auto has = [&](const char* word) { return text.contains(word); };
  if (file.ends_with(".asc") || has("AscendC") || has("__aicore__")) return Dialect::ascend;
  return matches_any({"*.cu", "*.cuh", "*.cl", "*.hip"}, file) || has("threadIdx") ? Dialect::gpu : Dialect::plain;
}

bool names_core_count(std::string_view name, Dialect dialect) {
  static const std::set<std::string> fillers{"k",   "g",       "m",      "s",    "set", "omp",   "of",
                                             "ai",  "default", "vector", "cube", "vec", "total", "max",
                                             "use", "used",    "device", "hw",   "all", "need"};
  static const std::set<std::string> counts{"n", "nb", "num", "nums", "number", "count", "cnt"};
  Strings words = words_of_name(name);
  std::erase_if(words, [](const std::string& word) { return fillers.contains(word); });
  const bool counted = std::erase_if(words, [](const std::string& word) { return counts.contains(word); }) > 0;
  const std::string subject = join(words, "");
  if (subject == "blockdim") return dialect != Dialect::gpu;
  Strings units{"core", "aicore", "aic", "aiv", "aivcore", "aiccore", "sm", "cpu", "multiprocessor"};
  if (dialect != Dialect::gpu) units.insert(units.end(), {"thread", "worker"});
  if (dialect == Dialect::ascend && counted) units.emplace_back("block");
  return std::ranges::any_of(units, [&](const std::string& unit) {
    return subject == unit + "s" || subject == "n" + unit + "s" || (counted && subject == unit);
  });
}

/// Whether the token at `at` ends the <<< of a launch.
bool opens_launch(const std::vector<CppToken>& tokens, size_t at) {
  return at > 0 && tokens[at - 1].text == "<<" && tokens[at].text == "<";
}

/// The number that the token at `at` is given, if that is a lone literal.
std::optional<int64_t> literal_after(const std::vector<CppToken>& tokens, size_t at) {
  const auto text = [&](size_t index) { return index < tokens.size() ? tokens[index].text : ""; };
  const auto is_one_of = [&](size_t index, std::string_view marks) {
    return text(index).size() == 1 && marks.contains(text(index));
  };
  const bool is_macro = at > 0 && tokens[at - 1].kind == CppToken::Kind::directive && text(at - 1).ends_with("define");
  size_t place = at + (text(at + 1) == "=" ? 2 : 1);
  if (is_one_of(place, "({")) ++place;
  if (place == at + 1 && !is_macro && !opens_launch(tokens, at)) return std::nullopt;
  const auto value = parse_integer(text(place).substr(0, text(place).find_first_of("uUlL")));
  const size_t after = place + (is_one_of(place + 1, ")}") ? 2 : 1);
  const bool starts_a_line = after < tokens.size() && tokens[after].line > tokens[place].line;
  const bool macro_has_ended = is_macro && starts_a_line;
  const bool operator_follows = is_one_of(after, "+-*/%<>?.") || text(after) == "<<";
  if (operator_follows && !macro_has_ended) return std::nullopt;  // the literal only starts an expression
  return value;
}

std::string core_count_advice(const CoreCountFinding& finding, const Profile& hardware) {
  const std::string vector_cores = hardware.vector_cores ? fmt::format(" ({} vector)", *hardware.vector_cores) : "";
  const std::string effect =
      finding.value < hardware.cores
          ? fmt::format("That can cost a factor of {:.2g}", hardware.cores / static_cast<double>(finding.value))
          : "Work may then queue for a core";
  return fmt::format("{}:{}: {} fixes the number of cores at {}, and {} has {}{}. {}; ask for the count at run time.",
                     finding.file, finding.line, finding.name, finding.value, hardware.name, hardware.cores,
                     vector_cores, effect);
}

}  // namespace

bool is_audited_source(const std::string& file) {
  return matches_any(
      {"*.c", "*.cc", "*.cpp", "*.cxx", "*.h", "*.hpp", "*.inc", "*.asc", "*.cce", "*.cu", "*.cuh", "*.cl", "*.hip"},
      file);
}

std::vector<CoreCountFinding> audit_core_counts(const FileTree& kernel, const Profile& hardware) {
  std::vector<CoreCountFinding> findings;
  for (const auto& [file, text] : kernel) {
    if (!is_audited_source(file)) continue;
    const Dialect dialect = dialect_of(file, text);
    const auto tokens = cpp_tokens(text);
    for (size_t at = 0; at < tokens.size(); ++at) {
      const bool is_launch = opens_launch(tokens, at) && dialect != Dialect::gpu;
      const auto value = literal_after(tokens, at);
      // A count of zero only initializes a variable, which gets its real value later.
      if (!value || *value == 0 || *value == hardware.cores || value == hardware.vector_cores) continue;
      const bool is_name = tokens[at].kind == CppToken::Kind::identifier;
      const bool counts_cores = is_launch || (is_name && names_core_count(tokens[at].text, dialect));
      if (!counts_cores) continue;
      CoreCountFinding finding{file, tokens[at].line, std::string(is_launch ? "a launch" : tokens[at].text), *value};
      finding.advice = core_count_advice(finding, hardware);
      findings.push_back(std::move(finding));
    }
  }
  return findings;
}

void warn_of_core_counts(const FileTree& kernel, const Profile& hardware, CeilingReport& report) {
  if (report.per_case.empty()) return;
  std::vector<CoreCountFinding> findings = audit_core_counts(kernel, hardware);
  findings.resize(std::min<size_t>(findings.size(), 5));
  for (auto& [name, ceiling] : report.per_case) {
    for (const CoreCountFinding& finding : findings) ceiling.warnings.push_back(finding.advice);
  }
}

}  // namespace opsmith::mfu
