#include <cmath>

#include "agent/brief/brief.h"
#include "agent/config/backends.h"
#include "agent/config/roster.h"
#include "agent/program/events.h"
#include "agent/support/retry.h"
#include "agent/turn/handoff.h"
#include "engine/workspace/summary.h"
#include "fuzz/mutator.h"
#include "measure/lane/lane_address.h"
#include "measure/lane/wire.h"
#include "measure/toolchain/preamble.h"
#include "mfu/json_text.h"
#include "mfu/timed_file.h"
#include "op/case.h"
#include "op/generated_cases.h"
#include "op/header.h"
#include "plugin/device.h"
#include "review/conformance/snapshot.h"
#include "support/testing.h"
#include "util/base/log.h"
#include "util/data/json.h"
#include "util/data/yaml.h"
#include "util/source/cpp_tokens.h"

namespace opsmith::test {
namespace {

using Fuzz = FolderTest;

constexpr bool never_refuses = true;
const std::string stored_runs = "tests/conformance/workspaces";

TEST_F(Fuzz, Expressions) {
  const auto lookup = [](const std::string& name) { return name == "s.t" ? Value("done") : Value(7); };
  fuzz({"4 * rows * (cols + 1) // 2 % 5 - 1.5e-3", "a > 1 and not b or s.t != 'done' ? min(a, 2, 3) : -max(a, b) / 2"},
       20000, [&](const std::string& text) {
         const Expression expression(text, {"file", 1});
         const Value::Type type = expression.check_types(lookup, [](auto&, auto&) {});
         const Value value = expression.evaluate(lookup);
         EXPECT_EQ(value.type() == Value::Type::text, type == Value::Type::text);
         EXPECT_TRUE(type == Value::Type::text || std::isfinite(value.real()));
       });
}

TEST_F(Fuzz, YamlGivesWhatItsJsonFormGives) {
  fuzz({"a: &a {min: 1, max: 0x40}\nb: {<<: *a, max: '2'}\nc:\n  - *a\n  - [1e-5, true, ~, 算子]\nd: |\n  text\n",
        "%YAML 1.1\n---\nx: &x {k: 1}\ny: &y {<<: [*x, {j: 2.50}]}\n? z\n: !!str 5 # remark\n"},
       5000, [](const std::string& text) {
         const Json root = parse_yaml(text, "file").root;
         EXPECT_EQ(parse_json(dump_json(root), "dump", RepeatedKeys::refuse), root);
       });
}

TEST_F(Fuzz, JsonAgreesWithTheLibrary) {
  fuzz({R"({"a": [1, -2.5e3, {"b": null}], "c": "\u7b97\n", "d": {"e": true, "f": {}}, "a": []})"}, 10000,
       [](const std::string& text) {
         const Json theirs = Json::parse(text, nullptr, false);
         if (theirs.is_discarded()) {
           EXPECT_THAT(input_error([&] { parse_json(text, "file"); }), ::testing::StartsWith("file:"));
         }
         EXPECT_EQ(parse_json(text, "file"), theirs);
       });
}

TEST_F(Fuzz, AnOperatorThatLoadsHasHeadersAndLawfulCases) {
  Strings samples = samples_in("examples", "op.yaml");
  std::erase_if(samples, [](const std::string& text) { return matches_any({"*\nsource:*", "*model.py*"}, text); });
  fuzz(samples, 250, [](const std::string& text) {
    const Operator op = parse_operator({{"op.yaml", text}, {"reference.cpp", ""}, {"kernel/k.cpp", ""}}, "op");
    EXPECT_THAT(kernel_header(op, op.gradient ? Direction::gradient : Direction::forward, op.dtypes.at(0)),
                HasSubstr("struct Args"));
    for (const auto& cases : {edge_cases(op), held_back_cases(op, "seed", 2)}) {
      for (const Sizes& sizes : cases) EXPECT_NO_THROW(EXPECT_EQ(complete_sizes(op, sizes), sizes));
    }
  });
}

TEST_F(Fuzz, AWorkflowThatLoadsAlwaysHasAWayOn) {
  fuzz(samples_in("workflows", "*.yaml"), 150, [](const std::string& text) {
    const Workflow workflow = Workflow::parse(text, "file");
    EXPECT_THAT(mermaid(workflow), HasSubstr(workflow.start()));
    for (const State& state : workflow.states()) {
      if (state.kind == State::Kind::end || state.kind == State::Kind::decision) continue;
      EXPECT_NO_THROW(workflow.state(workflow.route(state.name, {}).value().to));
    }
  });
}

TEST_F(Fuzz, AJournalThatLoadsCanBeShown) {
  const fs::path run = source_path(stored_runs + "/source");
  write("workspace.json", read_file(run / "workspace.json"));
  fuzz({read_file(run / "state_transitions.jsonl")}, 600, [&](const std::string& text) {
    write("state_transitions.jsonl", text);
    const Workspace workspace = Workspace::open(path());
    for (const PhaseHistory& phase : workspace.history.phases) phase.facts();
    EXPECT_THAT(describe(summarize(workspace, false)), HasSubstr("Spent:"));
  });
}

TEST_F(Fuzz, Configurations) {
  log::set_level(log::Level::warning);
  fuzz({"backend: claude\nmodel: m\noptions: {timeout: 1800, network: false}\nbackends:\n  http: {base_url: "
        "\"http://localhost:8000/v1\", model: q, retries: 2}\nroles:\n  researcher: {backend: http}\n"},
       300,
       [&](const std::string& text) { EXPECT_NE(choose_roster({.config = write("c.yaml", text)}).usual.backend, ""); });
}

TEST_F(Fuzz, AProfileThatLoadsGivesATime) {
  fuzz({read_file(source_path("profiles/H100.yaml")), read_file(source_path("profiles/910C_die.yaml"))}, 300,
       [&](const std::string& text) {
         const mfu::Profile hardware = mfu::load_profile(write("hw.yaml", text));
         EXPECT_NE(describe(hardware), "");
         EXPECT_GE(mfu::predict(hardware, {.op_class = "matmul", .dtype = "fp16", .flops = 1e9, .bytes = 1e6}).floor_us,
                   0);
       });
}

TEST_F(Fuzz, InjectingIntoATimedFileKeepsTheRest) {
  const mfu::Profile hardware = mfu::load_profile("H100");
  fuzz({R"({"precision": {"cases": [{"MKN": [64, 32, 16], "dtype": "float16", "mare": NaN}]}, "mfu_ceiling": {"a": "}"},
            "performance": {"ours_us_two_runs": {"[64, 32, 16]": [10.5, 11]}}})",
        R"({"format": 1, "performance": {"cases": [{"dims": {"M": 8, "K": 8, "N": 8}, "dtype": "bf16", "us": 3.5,
            "flops": 1024, "bytes": 384}]}})"},
       1500, [&](const std::string& text) {
         const mfu::TimedFile file(write("v.json", text), {.op_class = "matmul"}, {});
         const Json report = parse_json(dump_json(file.assess(hardware)), "report");
         Json expected = mfu::parse_foreign_json(text, "before");
         expected["mfu_ceiling"] = report;
         EXPECT_NO_THROW(
             EXPECT_EQ(mfu::parse_foreign_json(mfu::with_member(text, "mfu_ceiling", report), "after"), expected));
       });
}

TEST_F(Fuzz, ALaneNeverNamesAnOption) {
  fuzz({"ssh://me@host.example:22?container=c&device=1&setup=/a%20b&timeout=60", "ssh://[::1]:2222", "local?device=0"},
       10000, [](const std::string& text) {
         const LaneAddress lane = parse_lane_address(text);
         for (const std::string& word : {lane.user, lane.host, lane.container, lane.runtime})
           EXPECT_THAT(word, ::testing::MatchesRegex("([._/@:a-zA-Z0-9][-._/@:a-zA-Z0-9]*)?"));
       });
}

TEST_F(Fuzz, TheWorkersMessages) {
  const Request request{
      .op = load_operator(source_path("examples/gelu")), .target = "cpu", .kernel = {{"k.cpp", std::string(200, 'k')}}};
  const Offer offer = make_offer(request, "release");
  const Evidence evidence =
      read_evidence(source_path(stored_runs + "/faults/phases/1-port/attempts/001/evidence.json"));
  fuzz({encode_request(request)}, 2000, decode_request);
  fuzz({encode_outcome([&] { return Evidence(evidence); })}, 1000, decode_answer);
  fuzz({offer.message}, 2000, [&](const std::string& bytes) {
    summarize_offer(bytes);
    complete_offer(bytes, offer.parts);
  });
  fuzz({encode_wants(keys_of(offer.parts))}, 1000,
       [&](const std::string& bytes) { decode_parts(encode_parts(offer, decode_wants(bytes))); });
  EXPECT_THROW(decode_request(std::string(1000000, '\x81')), SurroundingsError) << "lists in lists, without end";
}

TEST_F(Fuzz, NoEventStreamPaysMoneyBack) {
  for (const std::string backend : {"claude", "codex", "opencode"}) {
    const auto rules = read_event_rules(backend_plugin(backend).manifest["spawn"]["events"]);
    fuzz(
        samples_in("tests/agent/streams", backend + "-*.jsonl"), 400,
        [&](const std::string& stream) {
          EventReader reader(rules);
          for (const std::string& line : split(stream, '\n')) reader.read_line(line);
          const Usage& usage = reader.envelope().usage;
          EXPECT_TRUE(usage.input_tokens >= 0 && usage.output_tokens >= 0 && usage.dollars >= 0);
          EXPECT_GE(reader.envelope().retry_after.value_or(0), 0);
        },
        never_refuses);
  }
}

TEST_F(Fuzz, TimesOfAQuotasReset) {
  fuzz(
      {"try again in 2 days 17 hours, 1m30s", "try again at Jan 3rd, 2027 9:05 AM", "Sun, 03 Jan 2027 09:05:00 GMT"},
      5000,
      [](const std::string& text) {
        EXPECT_GE(parse_reset_time(text, 1800000000).value_or(0), 0);
        EXPECT_GE(parse_retry_after(text, 1800000000).value_or(0), 0);
      },
      never_refuses);
}

TEST_F(Fuzz, Handoffs) {
  fuzz({R"({"status": "plateau", "summary": "no more", "cited": ["a"]})"}, 500, [&](const std::string& text) {
    write(Handoff::file_name, text);
    read_handoff(path());
  });
}

TEST_F(Fuzz, Templates) {
  fuzz(samples_in("briefs", "*.md"), 300, [](const std::string& text) { check_brief(text, "brief.md"); });
}

TEST_F(Fuzz, TheProfilersTable) {
  const std::shared_ptr<const Profiler> profiler = load_target("ascend").device->profiler;
  const TempDir output;
  fuzz(
      {"Op Name,Shapes,Task Duration(us),aic_mac_ratio\r\nk,\"1,2\n3\",10.5,0.8\nk,,2,N/A\nk,,4,0.25\n"}, 5000,
      [&](const std::string& csv) {
        write_file(output.path() / "op_summary.csv", csv);
        try {
          for (const auto& [name, mean] : profiler->read(output.path())) EXPECT_TRUE(std::isfinite(mean));
        } catch (const SurroundingsError& error) {
          EXPECT_THAT(error.what(), HasSubstr("with counters"));
        }
      },
      never_refuses);
}

TEST_F(Fuzz, KernelSources) {
  fuzz(
      samples_in("tests/verifier/kernels", "honest_*.cpp"), 2000,
      [](const std::string& source) {
        for (const CppToken& token : cpp_tokens(source, CppComments::keep))
          ASSERT_TRUE(token.text.begin() >= source.data() && token.text.end() <= source.data() + source.size());
        for (const std::string& line : split(system_preamble({{"k.cpp", source}}, "k.cpp"), '\n'))
          EXPECT_THAT(source, HasSubstr(line));
      },
      never_refuses);
}

TEST_F(Fuzz, Snapshots) {
  fuzz({R"({"format": 1, "verdicts": {"a::b": null, "a::c": "CODE"}, "gates": {"b": "refuses"}, "other": [1, {}]})"},
       5000, [](const std::string& text) { const review::Snapshot snapshot(text, "file"); });
}

}  // namespace
}  // namespace opsmith::test
