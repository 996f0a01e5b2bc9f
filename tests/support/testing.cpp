#include "support/testing.h"

#include <cstdlib>

#include "util/data/json.h"
#include "util/fs/paths.h"

namespace opsmith::test {

namespace {

/// An engine inside a test's own process must not reach the user's lessons either. Nothing can be made here.
[[maybe_unused]] const int without_own_lessons = setenv("OPSMITH_KB", "/dev/null/no-lessons", 1);

}  // namespace

fs::path source_path(const std::string& relative) { return fs::path(OPSMITH_SOURCE_DIR) / relative; }
fs::path build_path(const std::string& relative) { return fs::path(OPSMITH_BINARY_DIR) / relative; }

Json CliResult::json() const { return parse_json(out, "stdout"); }

std::ostream& operator<<(std::ostream& stream, const CliResult& result) {
  return stream << "exit " << result.exit << "\nstdout:\n"
                << head(result.out, 6000) << "\nstderr:\n"
                << tail(result.err, 6000);
}

fs::path FolderTest::write(const std::string& relative, const std::string& text) const {
  write_file(path(relative), text);
  if (text.starts_with("#!")) fs::permissions(path(relative), fs::perms::owner_exec, fs::perm_options::add);
  return path(relative);
}

Command FolderTest::opsmith_command(const Strings& arguments, Environment environment) const {
  environment.emplace("PATH", environment_variable("PATH").value_or("/usr/bin:/bin"));
  environment.emplace("HOME", path("home"));
  environment.emplace("OPSMITH_CACHE", environment_variable("OPSMITH_TEST_CACHE").value_or(build_path("test-cache")));
  Command command{.argv = {build_path("opsmith")}, .environment = std::move(environment), .directory = path()};
  command.argv.append_range(arguments);
  return command;
}

CliResult FolderTest::opsmith(const Strings& arguments, const Environment& environment) const {
  const RunResult result = run_command(opsmith_command(arguments, environment));
  return {result.status.signal != 0 ? 128 + result.status.signal : result.status.code, result.out, result.err};
}

std::string input_error(const std::function<void()>& work) {
  try {
    work();
  } catch (const InputError& error) {
    return error.what();
  }
  ADD_FAILURE() << "no InputError was thrown";
  return "";
}

}  // namespace opsmith::test
