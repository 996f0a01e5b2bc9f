#include "batch/batch_fixture.h"

#include <fcntl.h>
#include <fmt/core.h>

#include "util/data/schema.h"

namespace opsmith::test {

std::string costs(double dollars) {
  return fmt::format("echo '{}'\n", dump_json({{"type", "result"}, {"dollars", dollars}}));
}

void BatchTest::batch_file(const Strings& ops, const std::string& more) const {
  write("nightly.yaml", "defaults: {mode: port, threads: 1, backend: command, options: {run: ./agent.sh}}\nops:\n  - " +
                            join(ops, "\n  - ") + "\n" + more + "\n");
}

std::string BatchTest::job(const std::string& name, const std::string& script, const std::string& more) const {
  Strings keys{"op: op", "name: " + name};
  if (!script.empty()) {
    write(name + ".sh", "#!/bin/sh\n" + calls_in(name) + script);
    keys.push_back(fmt::format("sandbox: none, options: {{run: ./{}.sh, retry_delay: 0.01, env: 'SLURM*'}}", name));
  }
  if (!more.empty()) keys.push_back(more);
  return "{" + join(keys, ", ") + "}";
}

Strings BatchTest::batch_arguments(const Strings& more) {
  Strings arguments{"batch", "nightly.yaml", "--out", "out"};
  arguments.append_range(more);
  return arguments;
}

CliResult BatchTest::run_batch(const Strings& more, const Environment& environment) const {
  return opsmith(batch_arguments(more), environment);
}

std::unique_ptr<Process> BatchTest::start(Command command) const {
  const Fd log(open(path("batch.log").c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666));
  command.fds = {{1, log.get()}, {2, log.get()}};
  return std::make_unique<Process>(command);
}

void BatchTest::expect_schema(const std::string& file, const std::string& schema) const {
  Json stored = read_json(path(file));
  EXPECT_EQ(conform_to_schema(stored, schema).value_or(SchemaFault{}).cause, "") << file;
}

batch::BatchSummary BatchTest::summary() const {
  expect_schema("out/summary.json", "batch-summary");
  return batch::load_summary(path("out"));
}

batch::OpRow BatchTest::row(const std::string& name) const {
  for (const batch::OpRow& op : batch::load_summary(path("out")).ops) {
    if (op.name == name) return op;
  }
  ADD_FAILURE() << "the summary has no " << name;
  return {};
}

std::string BatchTest::calls_in(const std::string& name) const {
  return fmt::format("echo {} >> '{}'\n", name, path("calls").string());
}

std::string BatchTest::awaits(const std::string& file) const {
  return fmt::format("until [ -e '{}' ]; do sleep 0.05; done\n", path(file).string());
}

}  // namespace opsmith::test
