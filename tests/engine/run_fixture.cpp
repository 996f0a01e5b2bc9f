#include "engine/run_fixture.h"

#include <fmt/core.h>

#include "util/fs/paths.h"

namespace opsmith::test {

std::string scale_kernel(int delay) {
  return fmt::format(R"(#include "op.h"
extern "C" void kernel(const op::Args& a) {{
  for (int i = 0; i < {}; ++i) asm volatile("");
  for (int64_t i = 0; i < a.n; ++i) a.y[i] = a.x[i] * a.w[i];
}}
)",
                     delay);
}

std::string wrong_kernel(const std::string& remark) { return replace_all(scale_kernel(), "] * a", "] + a") + remark; }

std::string broken_kernel(const std::string& remark) { return "void kernel() { no_such_name; }\n" + remark; }

std::string writes(const std::string& kernel) {
  return "cat > kernel/kernel.cpp <<'END'\n" + kernel + (kernel.ends_with('\n') ? "" : "\n") + "END\n";
}

std::string hands_off(const std::string& status, const std::string& summary) {
  return fmt::format("echo '{}' > handoff.json\n", dump_json({{"status", status}, {"summary", summary}}));
}

void RunTest::SetUp() {
  write("op/op.yaml", R"(name: scale
class: elementwise
dtypes: [fp32]
dims:
  n: {min: 256, max: 512}
inputs:
  x: {shape: [n]}
  w: {shape: [n]}
outputs:
  y: {shape: [n]}
flops: n
cases:
  - {n: 512}
reference: reference.cpp
)");
  write("op/reference.cpp", R"(#include "op.h"
void reference(const op::Args& a) {
  for (int64_t i = 0; i < a.n; ++i) a.y[i] = a.x[i] * a.w[i];
}
)");
  agent({{"*", writes(scale_kernel())}});
}

void RunTest::agent(const std::vector<std::pair<std::string, std::string>>& turns) const {
  std::string script = "#!/bin/sh\ncase \"$OPSMITH_MODE-$OPSMITH_ATTEMPT\" in\n";
  for (const auto& [pattern, lines] : turns) script += fmt::format("{})\n{}\n;;\n", pattern, lines);
  write("agent.sh", script + "esac\n");
}

Strings RunTest::run_arguments(const std::string& modes, const Strings& more) const {
  Strings arguments = {"run", "op", "--mode", modes, "--workspace", "ws", "--threads", "1"};
  if (!std::ranges::contains(more, "--backend"))
    arguments.insert(arguments.end(), {"--backend", "command", "-B", "run=./agent.sh"});
  arguments.append_range(more);
  return arguments;
}

CliResult RunTest::run(const std::string& modes, const Strings& more, const Environment& environment) const {
  return opsmith(run_arguments(modes, more), environment);
}

Strings RunTest::roles(int phase) const {
  const Workspace opened = workspace();
  Strings found;
  for (const auto& [id, attempt] : opened.history.phases.at(phase - 1).attempts) {
    if (id > 0) found.push_back(attempt.assignment.role);
  }
  return found;
}

std::string RunTest::git(const std::string& repository, const Strings& arguments) const {
  Command command{.argv = {find_program("git").value(), "-c", "user.name=test", "-c", "user.email=test@localhost"},
                  .directory = path(repository)};
  command.argv.append_range(arguments);
  const RunResult result = run_command(command);
  EXPECT_TRUE(result.ok()) << result.err;
  return std::string(trim(result.out));
}

}  // namespace opsmith::test
