#include <fmt/core.h>

#include "cli/command.h"
#include "report/html.h"
#include "report/server.h"
#include "util/base/log.h"
#include "util/data/json.h"

namespace opsmith::cli {
namespace {

Exit run_report(const Arguments& arguments) {
  const Strings named = arguments.texts("WS");
  const fs::path file = arguments.text("--out", fs::path(named.size() == 1 ? named.front() : "") / "report.html");
  const report::WrittenReport written = report::write_report({named.begin(), named.end()}, file);
  for (const std::string& problem : written.problems) log::warn("{}", problem);
  arguments.print({{"file", file.string()},
                   {"operators", written.operators},
                   {"bytes", written.bytes},
                   {"problems", written.problems}},
                  fmt::format("Wrote {} ({}).\n", file.string(), format_bytes(static_cast<double>(written.bytes))));
  return Exit::ok;
}

Exit run_serve(const Arguments& arguments) {
  const auto port = parse_integer(arguments.text("--port", "8377"));
  if (!port || *port < 0 || *port > 65535)
    throw InputError(fmt::format("--port must be from 0 to 65535, not '{}'", arguments.text("--port")));
  const report::ServerOptions options{arguments.text("--host", "127.0.0.1"), static_cast<int>(*port),
                                      arguments.texts("--allow-host")};
  if (options.host.empty()) throw InputError("--host is empty");
  if (!matches_any({"127.+([0-9.])", "::1", "localhost"}, options.host))
    log::warn("there is no login: whoever can reach {} can read the kernels", options.host);
  report::serve(arguments.text("DIR"), options, [&](const std::string& url) {
    arguments.print({{"url", url}}, fmt::format("Serving {} at {} (Ctrl-C stops)\n", arguments.text("DIR"), url));
  });
  return Exit::ok;
}

std::vector<Command> report_commands() {
  using enum Parameter::Arity;
  return {{"report",
           "Write one self-contained HTML file for workspaces or a batch",
           "opsmith report opsmith-runs/rmsnorm-cpu --out rmsnorm.html",
           {{"WS", "FOLDER", "Workspaces, folders of workspaces, or one batch's folder", many, true},
            {"--out", "FILE", "By default report.html: in the folder if one is named, else here"}},
           run_report},
          {"serve",
           "Show the report's pages live, read-only",
           "opsmith serve opsmith-runs",
           {{"DIR", "FOLDER", "A batch's folder, a workspace, or a folder of workspaces", one, true},
            {"--port", "N", "By default 8377; 0 takes any that is free"},
            {"--host", "ADDRESS", "Where to listen; by default 127.0.0.1"},
            {"--allow-host", "NAME", "A further name by which browsers know this machine", many}},
           run_serve}};
}

const Registration report_registration(report_commands);

}  // namespace
}  // namespace opsmith::cli
