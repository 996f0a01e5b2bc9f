#include "cli/command_line.h"

#include <CLI/CLI.hpp>

namespace opsmith::cli {
namespace {

void add_parameter(CLI::App& app, const Parameter& parameter) {
  if (parameter.arity == Parameter::Arity::flag) {
    app.add_flag(parameter.name, parameter.help);
    return;
  }
  CLI::Option* option =
      app.add_option(parameter.name, parameter.help)->type_name(parameter.value_name)->required(parameter.required);
  if (parameter.arity == Parameter::Arity::one) return;
  option->take_all();
  if (option->get_positional()) option->expected(1, -1)->allow_extra_args();
}

/// The parser for "mfu" in "mfu ceiling", or the top one.
CLI::App& parent_of(CLI::App& top, const std::string& name) {
  const size_t space = name.find(' ');
  return space == std::string::npos ? top : *top.get_subcommand(name.substr(0, space));
}

/// The library's own message for a mistyped word suggests nothing.
void refuse_unknown_words(CLI::App& app) {
  for (CLI::App* child : app.get_subcommands()) refuse_unknown_words(*child);
  if (app.remaining().empty()) return;
  const std::string word = app.remaining().front();
  Strings known;
  if (word.starts_with('-')) {
    for (const CLI::Option* option : app.get_options()) known.push_back(option->get_name());
    throw InputError(unknown_name("option", word, known));
  }
  for (const CLI::App* child : app.get_subcommands([](CLI::App*) { return true; })) known.push_back(child->get_name());
  throw InputError(unknown_name(known.empty() ? "argument" : "command", word, known));
}

Arguments collect_arguments(const CLI::App& app, const Command& command) {
  std::map<std::string, Strings> given;
  for (const Parameter& parameter : command.parameters) {
    const CLI::Option* option = app.get_option(parameter.name);
    if (option->count() > 0) given[parameter.name] = option->results();
  }
  return Arguments(std::move(given));
}

}  // namespace

std::optional<Invocation> parse_command_line(const Strings& words) {
  CLI::App top(program_summary, "opsmith");
  top.set_version_flag("--version", "opsmith " OPSMITH_VERSION);
  top.require_subcommand(1);
  top.footer(exit_codes_summary);
  std::vector<Command> commands = all_commands();
  std::vector<CLI::App*> parsers;
  for (Command& command : commands) {
    CLI::App* parser =
        parent_of(top, command.name).add_subcommand(command.name.substr(command.name.find(' ') + 1), command.summary);
    parser->footer("Example:\n  " + command.example);
    parser->require_subcommand(command.run ? 0 : 1);
    // Every command's options would take a third of a quick command's time.
    if (std::ranges::contains(words, parser->get_name())) {
      command = command.with_plugin_parameters();
      for (const Parameter& parameter : command.parameters) add_parameter(*parser, parameter);
    }
    parsers.push_back(parser);
  }
  // --json is also taken before the command's name.
  Strings reversed(words.rbegin(), words.rend());
  if (!words.empty() && words.front() == "--json") std::rotate(reversed.begin(), reversed.end() - 1, reversed.end());
  try {
    top.parse(reversed);
  } catch (const CLI::Success& shown) {
    top.exit(shown);
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    refuse_unknown_words(top);
    throw InputError(std::string(error.what()) + "\n\n" + top.help());
  }
  for (size_t i = 0; i < commands.size(); ++i) {
    if (commands[i].run && parsers[i]->parsed())
      return Invocation{commands[i], collect_arguments(*parsers[i], commands[i])};
  }
  throw InputError("no command was given");
}

}  // namespace opsmith::cli
