#include <fmt/core.h>

#include "cli/command.h"
#include "util/data/json.h"

namespace opsmith::cli {
namespace {

/// Text that roff prints as it is, wherever on a line it stands.
std::string roff(const std::string& text) {
  std::string escaped = replace_all(text, "\\", "\\e");
  for (const auto& [from, to] : {std::pair{"-", "\\-"}, {"'", "\\(aq"}, {"`", "\\(ga"}, {"\n", "\n\\&"}})
    escaped = replace_all(std::move(escaped), from, to);
  return "\\&" + escaped;
}

std::string roff_usage(const Parameter& parameter) {
  const std::string more = parameter.arity == Parameter::Arity::many ? "..." : "";
  if (!parameter.name.starts_with('-')) return fmt::format("\\fI{}\\fR{}", roff(parameter.name), more);
  if (parameter.arity == Parameter::Arity::flag) return fmt::format("\\fB{}\\fR", roff(parameter.name));
  return fmt::format(R"(\fB{}\fR \fI{}\fR{})", roff(parameter.name), roff(parameter.value_name), more);
}

std::string roff_parameters(const std::vector<Parameter>& parameters) {
  std::string text;
  for (const Parameter& parameter : parameters)
    text += fmt::format(".TP\n{}\n{}\n", roff_usage(parameter), roff(parameter.help));
  return text;
}

std::string roff_command(Command command) {
  command.parameters.resize(command.parameters.size() - common_options().size());
  std::string usage = fmt::format("\\fBopsmith {}\\fR", roff(command.name));
  for (const Parameter& parameter : command.parameters) {
    if (parameter.required) usage += " " + roff_usage(parameter);
    if (!parameter.required && !parameter.name.starts_with('-')) usage += " [" + roff_usage(parameter) + "]";
  }
  return fmt::format(".SS {}\n{} [\\fIOPTION\\fR]...\n.PP\n{}.\n{}.PP\nExample: {}\n", roff(command.name), usage,
                     roff(command.summary), roff_parameters(command.parameters), roff(command.example));
}

Exit run_manual(const Arguments& arguments) {
  std::string commands;
  for (const Command& command : all_commands()) {
    if (command.run) commands += roff_command(command.with_plugin_parameters());
  }
  const std::string page = fmt::format(R"(.TH OPSMITH 1 "" "opsmith {}"
.nh
.ad l
.SH NAME
opsmith \- port, optimize and differentiate operators with coding agents
.SH SYNOPSIS
\fBopsmith\fR \fICOMMAND\fR [\fIARGUMENT\fR]... [\fIOPTION\fR]...
.SH DESCRIPTION
{}
.SH OPTIONS
Every command takes these, and \fB\-\-help\fR.
{}.SH COMMANDS
{}.SH EXIT STATUS
{}
.SH ENVIRONMENT
{}.SH SEE ALSO
Under the prefix that opsmith is installed in, such as /usr, the whole manual is in share/doc/opsmith, and operators
to try are in share/opsmith/examples.
)",
                                       OPSMITH_VERSION, roff(program_summary), roff_parameters(common_options()),
                                       commands, roff(exit_codes_summary),
                                       roff_parameters({{"OPSMITH_CACHE", "", "The cache; by default ~/.cache/opsmith"},
                                                        {"OPSMITH_PLUGIN_PATH", "", "Folders of further plugins"},
                                                        {"OPSMITH_PROFILE_PATH", "", "Folders of hardware profiles"},
                                                        {"OPSMITH_PYTHON", "", "A Python that has PyTorch"}}));
  arguments.print({{"roff", page}}, page);
  return Exit::ok;
}

std::vector<Command> manual_commands() {
  return {{"manual", "Print the man page", "opsmith manual | man -l -", {}, run_manual}};
}

const Registration manual_registration(manual_commands);

}  // namespace
}  // namespace opsmith::cli
