#include "cli/command.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "util/data/json.h"
#include "util/fs/fd.h"

namespace opsmith::cli {
namespace {

constinit const Registration* last_registration = nullptr;

}  // namespace

std::string Arguments::text(const std::string& name, const std::string& fallback) const {
  return has(name) ? given_.at(name).back() : fallback;
}

Strings Arguments::texts(const std::string& name) const { return has(name) ? given_.at(name) : Strings{}; }

std::optional<double> Arguments::positive_number(const std::string& name) const {
  if (!has(name)) return std::nullopt;
  const auto number = parse_number(text(name));
  if (!number || *number <= 0)
    throw InputError(fmt::format("{} must be a number above zero, not '{}'", name, text(name)));
  return number;
}

std::optional<int> Arguments::positive_integer(const std::string& name) const {
  if (!has(name)) return std::nullopt;
  const auto number = parse_integer(text(name));
  if (!number || *number <= 0 || *number > std::numeric_limits<int>::max()) {
    throw InputError(fmt::format("{} must be a whole number above zero, not '{}'", name, text(name)));
  }
  return static_cast<int>(*number);
}

std::string Arguments::choice(const std::string& name, const Strings& choices) const {
  std::string chosen = text(name, choices.front());
  if (!std::ranges::contains(choices, chosen)) throw InputError(name + ": " + unknown_name("value", chosen, choices));
  return chosen;
}

void Arguments::print(const Json& document, const std::string& text) const {
  const std::string output = wants_json() ? dump_json(document, 2) + "\n" : printable(text);
  if (!write_all(STDOUT_FILENO, output) && errno != EPIPE) throw_errno("write to standard output");
}

Command Command::with_plugin_parameters() const {
  Command whole = *this;
  if (!plugin_parameters) return whole;
  const std::vector<Parameter> added = plugin_parameters();
  whole.parameters.insert(whole.parameters.end() - std::ssize(common_options()), added.begin(), added.end());
  whole.plugin_parameters = nullptr;
  return whole;
}

Registration::Registration(std::vector<Command> (*commands)()) noexcept
    : commands(commands), next(std::exchange(last_registration, this)) {}

std::vector<Parameter> common_options() {
  return {{"--json", "", "Print one JSON document on stdout", Parameter::Arity::flag},
          {"--quiet", "", "Print no progress", Parameter::Arity::flag},
          {"--verbose", "", "Print more progress", Parameter::Arity::flag}};
}

std::vector<Command> all_commands() {
  std::vector<Command> all;
  for (const Registration* entry = last_registration; entry != nullptr; entry = entry->next) {
    std::ranges::move(entry->commands(), std::back_inserter(all));
  }
  for (Command& command : all) {
    if (command.run) std::ranges::move(common_options(), std::back_inserter(command.parameters));
  }
  std::ranges::sort(all, {}, &Command::name);
  return all;
}

}  // namespace opsmith::cli
