// The one source of shell completions. The scripts in completions/ pass it the words typed so far.

#include <algorithm>
#include <span>

#include "cli/command.h"
#include "mfu/profile.h"
#include "plugin/plugin.h"
#include "util/data/json.h"

namespace opsmith::cli {
namespace {

struct Completions {
  std::map<std::string, std::string> words;  ///< each with its meaning
  std::string paths;                         ///< "files" or "folders", which the shell finds itself
};

/// `typed` may be a list, of which the last name is being written.
Completions values_of(const Parameter& parameter, const std::string& typed) {
  Strings names;
  for (const PluginKind kind : {PluginKind::mode, PluginKind::target, PluginKind::backend, PluginKind::language}) {
    if (parameter.name == "--" + kind_name(kind)) names = keys_of(plugin_folders(kind));
  }
  if (parameter.value_name == "PROFILE") names = keys_of(mfu::profile_files());
  Completions found;
  for (const std::string& name : names) found.words[typed.substr(0, typed.rfind(',') + 1) + name];
  if (matches_any({"FOLDER", "DIR", "WS", "REPO"}, parameter.value_name)) found.paths = "folders";
  if (matches_any({"FILE", "PATH"}, parameter.value_name)) found.paths = "files";
  return found;
}

bool is_option(const Parameter& parameter) { return parameter.name.starts_with('-'); }

/// The parameter that takes the word after `words`, unless that word is an option.
const Parameter* next_parameter(const Command& command, std::span<const std::string> words) {
  const auto end = command.parameters.end();
  auto positional = std::ranges::find_if_not(command.parameters, is_option);
  auto option = end;
  for (const std::string& word : words) {
    if (word == "=") continue;  // bash splits --name=value in three
    if (option != end) {
      option = end;
    } else if (word.starts_with('-')) {
      option = std::ranges::find(command.parameters, word, &Parameter::name);
      if (option != end && option->arity == Parameter::Arity::flag) option = end;
    } else if (positional != end && positional->arity != Parameter::Arity::many) {
      positional = std::find_if_not(positional + 1, end, is_option);
    }
  }
  return option != end ? &*option : positional != end ? &*positional : nullptr;
}

Completions parameters_of(const Command& command, std::span<const std::string> words, const std::string& typed) {
  const Parameter* next = next_parameter(command, words);
  if (next != nullptr && (is_option(*next) || !typed.starts_with('-'))) return values_of(*next, typed);
  Completions found{{{"--help", "Describe this command"}}};
  for (const Parameter& parameter : command.parameters) {
    if (is_option(parameter)) found.words[parameter.name] = parameter.help;
  }
  return found;
}

Completions completions_after(std::span<const std::string> words, const std::string& typed) {
  const std::vector<Command> commands = all_commands();
  std::string group;
  for (; !words.empty(); words = words.subspan(1)) {
    if (words.front() == "--json") continue;
    const auto command = std::ranges::find(commands, group + words.front(), &Command::name);
    if (command == commands.end()) return {};
    if (command->run) return parameters_of(command->with_plugin_parameters(), words.subspan(1), typed);
    group = command->name + " ";
  }
  Completions found;
  if (typed.starts_with('-')) found.words = {{"--help", "List the commands"}};
  if (typed.starts_with('-') && group.empty()) found.words["--version"] = "Print the version";
  for (const Command& command : commands) {
    if (command.name.starts_with(group) && command.name.find(' ', group.size()) == std::string::npos)
      found.words[command.name.substr(group.size())] = command.summary;
  }
  return found;
}

Exit run_complete(const Arguments& arguments) {
  const Strings words = arguments.texts("WORDS");
  Completions found = completions_after(std::span(words).first(words.size() - 1), words.back());
  std::erase_if(found.words, [&](const auto& entry) { return !entry.first.starts_with(words.back()); });
  std::string text = found.paths.empty() ? "" : ":" + found.paths + "\n";
  for (const auto& [word, meaning] : found.words) text += word + (meaning.empty() ? "" : "\t" + meaning) + "\n";
  arguments.print({{"words", found.words}, {"paths", found.paths}}, text);
  return Exit::ok;
}

std::vector<Command> complete_commands() {
  return {{"complete",
           "For shells: list what the last word of a command line may become",
           "opsmith complete -- run examples/rmsnorm --back",
           {{"WORDS", "WORD", "What follows `opsmith`; the last may be empty", Parameter::Arity::many, true}},
           run_complete}};
}

const Registration complete_registration(complete_commands);

}  // namespace
}  // namespace opsmith::cli
