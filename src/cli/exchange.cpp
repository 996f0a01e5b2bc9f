// The commands that bring an operator in and take its kernels out.

#include <fmt/core.h>

#include "cli/command.h"
#include "engine/deliver/export.h"
#include "measure/truth/python_helper.h"
#include "op/case.h"
#include "util/data/json.h"
#include "util/fs/paths.h"

namespace opsmith::cli {
namespace {

constexpr double import_seconds = 600;
constexpr size_t shown_error_bytes = 1500;
constexpr double bytes_per_mib = 1024 * 1024;

/// Adds to a folder. A file that is there with other contents is someone's work, so nothing is written then.
void write_new_files(const fs::path& folder, const FileTree& files, const Arguments& arguments) {
  if (fs::exists(folder) && !fs::is_directory(folder)) throw InputError({folder}, "is not a folder");
  for (const auto& [name, text] : files) {
    if (!arguments.has("--force") && fs::exists(folder / name) && read_file(folder / name) != text)
      throw InputError({folder / name}, "already exists. Choose another folder, or replace it with --force.");
  }
  for (const auto& [name, text] : files) write_file(folder / name, text);
}

std::string operator_name(const Arguments& arguments, const fs::path& folder) {
  return arguments.text("--name", fs::weakly_canonical(fs::absolute(folder) / "x").parent_path().filename());
}

Exit run_init(const Arguments& arguments) {
  const fs::path folder = arguments.text("DIR");
  FileTree files;
  for (const auto& [name, text] : read_tree(resource_dir() / "templates" / "init"))
    files[name] = replace_all(text, "@NAME@", dump_json(operator_name(arguments, folder)));
  const Operator op = parse_operator(files, folder);
  write_new_files(folder, files, arguments);
  arguments.print({{"op", op.name}, {"folder", folder.string()}, {"files", keys_of(files)}},
                  fmt::format("Wrote {} in {}. Next:\n  opsmith verify {} --kernel {}\n", join(keys_of(files), ", "),
                              folder.string(), folder.string(), (folder / "kernel").string()));
  return Exit::ok;
}

/// Of its folder, a model sees only the JSON files that it names, or that are named after it.
FileTree model_with_its_cases(const fs::path& model) {
  const std::string source = read_file(model, max_tree_bytes / 2);
  FileTree files{{model.filename(), source}};
  for (const auto& entry : fs::directory_iterator(fs::absolute(model).parent_path())) {
    const std::string name = entry.path().filename();
    if (matches_any({"*.json", "*.jsonl"}, name) && (entry.path().stem() == model.stem() || source.contains(name)))
      files[name] = read_file(entry.path());
  }
  return files;
}

Json ask_importer(const fs::path& model, const Json& request, SandboxKind sandbox) {
  const TempDir folder;
  write_tree(folder.path(), model_with_its_cases(model));
  const RunResult result =
      run_command(helper_command("importer", {"/model/" + model.filename().string()}, folder.path(), sandbox),
                  {.input = dump_json(request), .timeout_seconds = import_seconds});
  if (result.timed_out)
    throw InputError({model}, fmt::format("it ran for over {} seconds: reduce its sizes with --set", import_seconds));
  if (!result.ok() || result.out.empty()) {
    require_sandbox(sandbox);
    throw SurroundingsError(fmt::format("{} ended with {}:\n{}", python_name(), result.status.unwrapped().describe(),
                                        printable(tail(trim(result.err), shown_error_bytes))));
  }
  Json answer = parse_json(result.out, "the importer's answer");
  if (answer.contains("cause")) throw_helper_error(answer, model, "");
  return answer;
}

std::string describe_import(const Operator& op, const Strings& notes) {
  std::vector<Strings> rows{{"tensor", "", "shape"}};
  for (const Tensor& tensor : op.forward.tensors) {
    Strings shape;
    for (const Expression& extent : tensor.shape) shape.push_back(extent.text());
    rows.push_back({tensor.name, tensor.role == Tensor::Role::input ? "in" : "out", "[" + join(shape, ", ") + "]"});
  }
  const Case first = make_case(op, Direction::forward, op.cases.front(), op.dtypes.front());
  std::string text = fmt::format(
      "{}\nThe first of {} timed cases has {} of tensors and {:.3g} FLOPs: {}\n", format_table(rows), op.cases.size(),
      format_bytes(static_cast<double>(first.tensor_bytes())), first.flops, describe_sizes(first.sizes));
  for (const std::string& note : notes) text += "Note: " + printable(note) + "\n";
  return text + fmt::format("Wrote {0}. Next:\n  opsmith run {0} --mode port --backend NAME\n", op.origin);
}

Exit run_import(const Arguments& arguments) {
  const fs::path model = arguments.text("MODEL");
  const fs::path folder = arguments.text("--out");
  if (fs::exists(model) && fs::exists(folder / "model.py") && fs::equivalent(model, folder / "model.py"))
    throw InputError({model}, "the import would replace this file: choose another folder for --out");
  const Json answer = ask_importer(model,
                                   {{"name", operator_name(arguments, folder)},
                                    {"settings", arguments.texts("--set")},
                                    {"fit_bytes", arguments.positive_number("--fit").value_or(0) * bytes_per_mib},
                                    {"group", arguments.positive_integer("--group").value_or(0)},
                                    {"training", arguments.has("--train")}},
                                   Json(arguments.choice("--sandbox", {"bubblewrap", "none"})));
  // The model ran in the helper, so the answer chooses no file's name.
  const FileTree files{{"op.yaml", answer.value("op_yaml", "")},
                       {"model.py", read_file(model) + answer.value("appendix", "")}};
  const Operator op = with_context("checking the imported operator", [&] { return parse_operator(files, folder); });
  write_new_files(folder, files, arguments);
  const Strings notes = answer.value("notes", Strings{});
  arguments.print({{"op", op.name}, {"folder", folder.string()}, {"cases", op.cases}, {"notes", notes}},
                  describe_import(op, notes));
  return Exit::ok;
}

Exit run_export(const Arguments& arguments) {
  const Workspace workspace = Workspace::open(arguments.text("WS"));
  workspace.require_standing_deliveries();
  const Export made = export_workspace(workspace);
  const fs::path folder = arguments.text("--out", made.name + "_export");
  write_new_files(folder, made.files, arguments);
  arguments.print(
      {{"name", made.name}, {"folder", folder.string()}, {"phases", made.phases}, {"libraries", made.libraries}},
      fmt::format("Wrote the kernels of {} to {}. Its README.md shows how to call them from PyTorch and from CMake.\n",
                  join(made.phases, " and "), folder.string()));
  return Exit::ok;
}

std::vector<Command> exchange_commands() {
  using Arity = Parameter::Arity;
  const Parameter name{"--name", "NAME", "The operator's name (default: its folder's)"};
  const Parameter force{"--force", "", "Replace files that are already there", Arity::flag};
  return {{"init",
           "Start a C++ operator: op.yaml, a reference and a kernel that verifies",
           "opsmith init my_op",
           {{"DIR", "DIR", "The operator's folder", Arity::one, true}, name, force},
           run_init},
          {"import",
           "Turn a PyTorch model into an operator",
           "opsmith import model.py --out my_op --set batch_size=8",
           {{"MODEL", "FILE", "Defines Model, and get_inputs or get_input_groups", Arity::one, true},
            {"--out", "DIR", "The operator's folder", Arity::one, true},
            {"--set", "NAME=VALUE", "Change a module-level number", Arity::many},
            {"--fit", "MIB", "Halve the other sizes until one call's tensors fit in this many MiB"},
            {"--group", "N", "Of input groups that differ in kind, take those like this one (from 1)"},
            {"--train", "", "Normalize by the batch's statistics; dropout stays off", Arity::flag},
            {"--sandbox", "KIND", "bubblewrap, or none where no sandbox can start"},
            name,
            force},
           run_import},
          {"export",
           "Package a workspace's accepted kernels for PyTorch and CMake",
           "opsmith export ws --out my_op_export",
           {{"WS", "DIR", "The workspace", Arity::one, true},
            {"--out", "DIR", "Where to write (default: NAME_export)"},
            force},
           run_export}};
}

const Registration exchange_registration(exchange_commands);

}  // namespace
}  // namespace opsmith::cli
