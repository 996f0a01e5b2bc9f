#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "util/base/error.h"
#include "util/base/text.h"
#include "util/data/json_fwd.h"

namespace opsmith::cli {

inline constexpr const char* program_summary =
    "opsmith has coding agents port, optimize and differentiate operators, and judges every kernel itself.";
inline constexpr const char* exit_codes_summary =
    "Exit codes: 0 accepted, 1 refused, 2 bad input, 3 a fault of the surroundings, 10 waiting for a person.";

/// A positional argument ("OP") or an option ("--kernel", "-B").
struct Parameter {
  enum class Arity { flag, one, many };
  std::string name;
  std::string value_name;  ///< in the help, as in --kernel PATH
  std::string help;
  Arity arity = Arity::one;
  bool required = false;
};

/// What the user typed, by Parameter::name.
class Arguments {
 public:
  explicit Arguments(std::map<std::string, Strings> given) : given_(std::move(given)) {}

  bool has(const std::string& name) const { return given_.contains(name); }
  std::string text(const std::string& name, const std::string& fallback = "") const;
  Strings texts(const std::string& name) const;
  /// A value that is not finite and above zero is an InputError that names the option.
  std::optional<double> positive_number(const std::string& name) const;
  std::optional<int> positive_integer(const std::string& name) const;
  /// The value, which must be one of `choices`. The first is the default.
  std::string choice(const std::string& name, const Strings& choices) const;

  /// Prints the command's one result on stdout: `document` under --json, else `text`.
  void print(const Json& document, const std::string& text) const;
  bool wants_json() const { return has("--json"); }

 private:
  std::map<std::string, Strings> given_;
};

/// A command as data, so that only one file includes the slow parser library. The man page and the
/// shells' completions come from it too.
struct Command {
  std::string name;  ///< "verify", or "mfu ceiling" for one in a group
  std::string summary;
  std::string example;
  std::vector<Parameter> parameters;
  std::function<Exit(const Arguments&)> run;  ///< empty for a group's own entry
  /// The options that plugins add. Finding them reads manifests, so it waits until somebody needs this command.
  std::function<std::vector<Parameter>()> plugin_parameters;

  /// The command with those among its `parameters`, before the common options.
  Command with_plugin_parameters() const;
};

/// Each file of commands defines one of these at namespace scope.
struct Registration {
  explicit Registration(std::vector<Command> (*commands)()) noexcept;
  std::vector<Command> (*commands)();
  const Registration* next;
};

/// --json, --quiet and --verbose.
std::vector<Parameter> common_options();

/// Sorted by name. The parameters of each that runs end with the common options.
std::vector<Command> all_commands();

}  // namespace opsmith::cli
