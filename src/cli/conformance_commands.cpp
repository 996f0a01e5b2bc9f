#include <fmt/core.h>

#include "cli/command.h"
#include "review/conformance/capture.h"
#include "review/conformance/diff.h"
#include "review/conformance/sides.h"
#include "util/data/json.h"

namespace opsmith::cli {
namespace {

Exit run_capture(const Arguments& arguments) {
  std::vector<review::Fixture> fixtures;
  for (const std::string& folder : arguments.texts("WS"))
    std::ranges::move(review::find_fixtures(folder), std::back_inserter(fixtures));
  const review::SnapshotWriter snapshot = review::capture(fixtures);
  const std::string file = arguments.text("--out");
  write_file(file, snapshot.text());
  const size_t verdicts = snapshot.count(review::Section::verdicts);
  arguments.print({{"out", file}, {"workspaces", fixtures.size()}, {"verdicts", verdicts}},
                  fmt::format("{}: {} verdicts; workspaces: {}\n", file, verdicts, fixtures.size()));
  return Exit::ok;
}

Exit run_diff(const Arguments& arguments) {
  const bool any_difference = arguments.choice("--fail-on", {"any", "weakened"}) == "any";
  if (arguments.has("--markdown") && arguments.wants_json()) throw InputError("give --markdown or --json, not both");
  const auto [before, after] = review::load_sides(arguments.text("BEFORE"), arguments.text("AFTER"));
  const review::Diff diff = review::diff_snapshots(before, after);
  if (arguments.wants_json()) {
    arguments.print(review::diff_json(diff), "");
  } else {
    arguments.print({}, arguments.has("--markdown") ? review::diff_markdown(diff) : review::diff_text(diff));
  }
  return (any_difference ? diff.identical() : diff.weakened.empty()) ? Exit::ok : Exit::refused;
}

std::vector<Command> conformance_commands() {
  using Arity = Parameter::Arity;
  return {
      {"conformance", "Learn whether a change has weakened any gate",
       "opsmith conformance diff main:tests/conformance/golden.json main:tests/conformance/workspaces"},
      {"conformance capture",
       "Replay the gates over frozen workspaces, and write a snapshot",
       "opsmith conformance capture tests/conformance/workspaces --out snapshot.json",
       {{"WS", "", "Workspaces, or folders of workspaces", Arity::many, true},
        {"--out", "FILE", "The snapshot to write", Arity::one, true}},
       run_capture},
      {"conformance diff",
       "Sort the differences of two snapshots into weakened, strengthened and changed",
       "opsmith conformance diff before.json after.json --fail-on weakened",
       {{"BEFORE", "", "A snapshot, a workspace, a folder of workspaces, or any of them as REV:PATH", Arity::one, true},
        {"AFTER", "", "Likewise", Arity::one, true},
        {"--markdown", "", "Print a review comment", Arity::flag},
        {"--fail-on", "WHAT", "Exit 1 on 'any' difference (the default), or only on 'weakened'"}},
       run_diff},
  };
}

const Registration conformance_registration(conformance_commands);

}  // namespace
}  // namespace opsmith::cli
