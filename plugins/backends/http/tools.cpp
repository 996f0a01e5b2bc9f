#include "tools.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "agent/turn/handoff.h"
#include "agent/turn/scratch.h"
#include "util/base/interrupt.h"

namespace opsmith::http {
namespace {

constexpr size_t max_result_bytes = 24000;

std::string argument(const Json& arguments, const char* name) {
  if (!field(arguments, name).is_string()) throw InputError(fmt::format("'{}' must be given, as a string", name));
  return text_field(arguments, name);
}

/// The path from the scratch folder, with links resolved.
fs::path confined_path(const Turn& turn, const Json& arguments) {
  const std::string written = argument(arguments, "path");
  const fs::path real = fs::weakly_canonical((turn.scratch / written).lexically_normal());
  if (written.contains('\0') || !is_within(real, turn.scratch)) {
    throw InputError("the path must be relative, and stay inside your folder");
  }
  return real.lexically_relative(turn.scratch);
}

std::string store(const Turn& turn, const fs::path& name, const std::string& content) {
  if (name != Handoff::file_name && !name.string().starts_with("kernel/")) {
    throw InputError("only files under kernel/ and handoff.json can be written");
  }
  if (name.string().contains("/.")) throw InputError("names that start with a dot are not kept");
  FileTree kernel = freeze_kernel(turn.scratch);
  kernel[name.lexically_relative("kernel")] = content;
  size_t bytes = 0;
  for (const auto& [file, text] : kernel) bytes += text.size();
  if (bytes > max_tree_bytes || kernel.size() > max_tree_files) throw InputError("kernel/ would be too large");
  write_file(turn.scratch / name, content);
  if (name == Handoff::file_name) read_handoff(turn.scratch);
  return fmt::format("wrote {} ({} bytes)", name.string(), content.size());
}

std::string read_tool(const Turn& turn, const Json& arguments) {
  const Strings lines = split(read_file(turn.scratch / confined_path(turn, arguments), max_tree_bytes), '\n');
  std::string text;
  for (auto line = static_cast<size_t>(std::max<int64_t>(count_field(arguments, "line"), 1)); line <= lines.size();
       ++line) {
    if (text.size() > max_result_bytes) return text + fmt::format("[cut: read on from line {}]", line);
    text += head(lines[line - 1], max_result_bytes) + '\n';
  }
  return text.empty() ? "[nothing]" : text;
}

std::string write_tool(const Turn& turn, const Json& arguments) {
  const fs::path name = confined_path(turn, arguments);
  const std::string content = argument(arguments, "content");
  if (!content.empty() || !name.string().starts_with("kernel/")) return store(turn, name, content);
  fs::remove(turn.scratch / name);
  return "removed " + name.string();
}

std::string edit_tool(const Turn& turn, const Json& arguments) {
  const fs::path name = confined_path(turn, arguments);
  const std::string old = argument(arguments, "old");
  std::string text = read_file(turn.scratch / name, max_tree_bytes);
  const size_t at = text.find(old);
  if (at == std::string::npos) throw InputError("'old' is not in the file; read it again");
  if (text.find(old, at + 1) != std::string::npos)
    throw InputError("'old' occurs more than once; give more of its lines");
  return store(turn, name, text.replace(at, old.size(), argument(arguments, "new")));
}

std::string list_tool(const Turn& turn, const Json& /*arguments*/) {
  Strings lines;
  for (const auto& entry : fs::recursive_directory_iterator(turn.scratch)) {
    if (!fs::is_regular_file(entry.symlink_status())) continue;
    lines.push_back(
        fmt::format("{} ({} bytes)", entry.path().lexically_relative(turn.scratch).string(), entry.file_size()));
  }
  std::ranges::sort(lines);
  return head(join(lines, "\n"), max_result_bytes);
}

std::string check_tool(const Turn& turn, const Json& /*arguments*/) {
  return head(describe(turn.check(freeze_kernel(turn.scratch))), max_result_bytes);
}

struct Tool {
  const char* name;
  const char* description;
  const char* required;  ///< its string parameters
  const char* optional;  ///< its integer parameter, if any
  std::string (*run)(const Turn&, const Json&);
};

constexpr std::array<Tool, 5> all_tools{{
    {"read", "Read a text file, from its first line or from `line`.", "path", "line", read_tool},
    {"write", "Create or replace a file under kernel/, or handoff.json. Empty content removes a kernel file.",
     "path content", "", write_tool},
    {"edit", "Replace the one occurrence of `old` in a file with `new`.", "path old new", "", edit_tool},
    {"list", "List all files in your folder.", "", "", list_tool},
    {"check", "Run `opsmith check`: build kernel/ and get a quick verdict with errors, times and the ceiling.", "", "",
     check_tool},
}};

std::string dispatch(const Turn& turn, const ToolCall& call) {
  Strings names;
  for (const Tool& tool : all_tools) {
    names.emplace_back(tool.name);
    if (tool.name != call.name) continue;
    if (call.arguments.is_object()) return tool.run(turn, call.arguments);
    throw InputError("the arguments are not a JSON object; if your reply was cut off, write less at a time");
  }
  throw InputError(unknown_name("tool", call.name, names));
}

}  // namespace

std::vector<ToolSpec> tool_specs() {
  std::vector<ToolSpec> specs;
  for (const Tool& tool : all_tools) {
    const Strings required = split(tool.required, ' ');
    Json properties = Json::object();
    for (const auto& name : required) properties[name] = {{"type", "string"}};
    for (const auto& name : split(tool.optional, ' ')) properties[name] = {{"type", "integer"}};
    specs.push_back(
        {tool.name, tool.description, {{"type", "object"}, {"properties", properties}, {"required", required}}});
  }
  return specs;
}

ToolResult run_tool(const Turn& turn, const ToolCall& call) {
  const auto refusal = [&](const char* cause) {
    return ToolResult{call.id, head(replace_all(cause, turn.scratch.string() + "/", ""), max_result_bytes), true};
  };
  try {
    return {call.id, dispatch(turn, call)};
  } catch (const Interrupted&) {
    throw;
  } catch (const std::exception& error) {
    return refusal(error.what());
  }
}

}  // namespace opsmith::http
