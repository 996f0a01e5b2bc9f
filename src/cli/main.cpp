#include <algorithm>

#include "cli/command_line.h"
#include "util/base/interrupt.h"
#include "util/base/log.h"
#include "util/data/json.h"

namespace opsmith::cli {
namespace {

Exit run_command_line(const Strings& words) {
  const auto invocation = parse_command_line(words);
  if (!invocation) return Exit::ok;
  if (invocation->arguments.has("--quiet")) log::set_level(log::Level::warning);
  if (invocation->arguments.has("--verbose")) log::set_level(log::Level::debug);
  return invocation->command.run(invocation->arguments);
}

int report_failure(const Strings& words, Exit exit, const char* message) {
  std::fputs(("opsmith: " + printable(message) + "\n").c_str(), stderr);
  if (std::ranges::contains(words, "--json"))
    std::puts(dump_json({{"error", message}, {"exit", static_cast<int>(exit)}}, 2).c_str());
  return static_cast<int>(exit);
}

}  // namespace
}  // namespace opsmith::cli

int main(int argc, char** argv) {
  using namespace opsmith;
  const Strings words(argv + 1, argv + argc);
  install_interrupt_handler();
  try {
    return static_cast<int>(cli::run_command_line(words));
  } catch (Interrupted& error) {
    const bool says_more = std::string_view(error.what()).contains('\n');
    if (!says_more) error.add_context("working. Nothing is lost; to go on, give the same command again");
    return cli::report_failure(words, error.exit(), error.what());
  } catch (const Error& error) {
    return cli::report_failure(words, error.exit(), error.what());
  } catch (const std::exception& error) {
    return cli::report_failure(words, Exit::surroundings, error.what());
  }
}
