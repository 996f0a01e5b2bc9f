#include "host_files.h"

#include <fmt/core.h>

#include <algorithm>

namespace opsmith::ascend {
namespace {

/// `names` with {tensors} replaced by each tensor's name as a string.
Strings required_tokens(const Strings& names, const Signature& signature) {
  Strings tokens;
  for (const std::string& name : names) {
    if (name != "{tensors}") tokens.push_back(name);
    for (size_t i = 0; name == "{tensors}" && i < signature.tensors.size(); ++i)
      tokens.push_back('"' + signature.tensors[i].name + '"');
  }
  return tokens;
}

Verdict judge_host_files(const HostFiles& files, const GateInput& input) {
  Strings problems;
  for (const auto& [pattern, names] : files) {
    const std::string file = replace_all(pattern, "{op}", input.op.name);
    const auto found = input.kernel.find(file);
    const std::vector<CppToken> tokens =
        found == input.kernel.end() ? std::vector<CppToken>{} : cpp_tokens(found->second);
    if (tokens.empty()) {
      problems.push_back(file + " is missing or empty.");
      continue;
    }
    for (const std::string& name : required_tokens(names, input.op.signature(input.evidence.direction))) {
      if (!std::ranges::contains(tokens, name, &CppToken::text))
        problems.push_back(fmt::format("{} lacks {}.", file, name));
    }
  }
  return problems.empty() ? Verdict::pass() : Verdict::fail("HOST_FILES_INCOMPLETE", join(problems, "\n"));
}

}  // namespace

Gate host_files_gate(const HostFiles& files) {
  return {"host_files", [files](const GateInput& input) { return judge_host_files(files, input); }};
}

}  // namespace opsmith::ascend
