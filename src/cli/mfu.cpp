#include <algorithm>
#include <set>

#include "cli/command.h"
#include "measure/toolchain/card.h"
#include "measure/worker/calibration.h"
#include "mfu/advice.h"
#include "mfu/compare.h"
#include "mfu/eta.h"
#include "mfu/layer.h"
#include "mfu/timed_file.h"
#include "plugin/device.h"
#include "util/base/clock.h"
#include "util/base/log.h"
#include "util/data/json.h"

namespace opsmith::cli {
namespace {

SandboxKind sandbox_asked_for(const Arguments& arguments) {
  return Json(arguments.choice("--sandbox", {"bubblewrap", "none"})).get<SandboxKind>();
}

mfu::Profile calibrate_as_asked(const Arguments& arguments, const Target& target) {
  const SandboxKind sandbox = sandbox_asked_for(arguments);
  // The cache cannot tell one card from another, and no verdict of such a target reads it.
  const bool afresh = arguments.has("--afresh") || !target.hw.empty();
  return calibrated_profile(target, arguments.positive_integer("--threads").value_or(0), sandbox, afresh);
}

mfu::Profile hardware_asked_for(const Arguments& arguments) {
  const std::string name = arguments.text("--hw");
  if (name != "host" && arguments.has("--threads")) throw InputError("--threads goes only with --hw host");
  mfu::Profile hardware = name == "host" ? calibrate_as_asked(arguments, load_target("cpu")) : mfu::load_profile(name);
  if (arguments.has("--toolchain")) hardware.toolchain = arguments.text("--toolchain");
  return hardware;
}

mfu::Problem problem_asked_for(const Arguments& arguments) {
  mfu::Problem problem{.op_class = arguments.text("--op"),
                       .backward = arguments.has("--backward"),
                       .causal = arguments.has("--causal"),
                       .tiled = arguments.has("--tiled"),
                       .devices = arguments.positive_integer("--devices").value_or(1),
                       .flops = arguments.positive_number("--flops"),
                       .bytes = arguments.positive_number("--bytes"),
                       .transcendentals = arguments.positive_number("--transcendentals")};
  if (arguments.has("--dtype")) problem.dtype = mfu::canonical_dtype(arguments.text("--dtype"));
  if (arguments.has("--dims")) problem.dims = mfu::parse_dims(arguments.text("--dims"));
  mfu::refuse_other_dims(problem.dims, mfu::dims_of(problem.op_class));
  mfu::check_options(problem);
  return problem;
}

mfu::Work work_asked_for(const Arguments& arguments, const mfu::Profile& hardware) {
  mfu::Work work = mfu::work_of(problem_asked_for(arguments));
  // On the host, a kernel that is called again and again finds its data in whichever level holds it.
  if (hardware.name == "host") work.resident_bytes = work.bytes;
  return work;
}

mfu::Launch launch_asked_for(const Arguments& arguments) {
  return {arguments.positive_integer("--cores"), arguments.positive_number("--overhead-us")};
}

void log_ceiling_warnings(const mfu::CeilingReport& report, const mfu::Profile& hardware, const std::string& op_class) {
  std::set<std::string> warnings;
  for (const auto& [name, ceiling] : report.per_case) warnings.insert(ceiling.warnings.begin(), ceiling.warnings.end());
  for (const std::string& warning : warnings) log::warn("{}", printable(warning));
  for (const auto& [name, reason] : report.skipped) log::warn("skipped {}", printable(name + ": " + reason));
  if (const mfu::Eta eta = mfu::eta_of(hardware, op_class); mfu::is_old(eta, utc_timestamp()))
    log::warn("the eta of {} may be stale: it dates from {}, over a year ago", op_class, eta.date);
}

Exit run_mfu_ceiling(const Arguments& arguments) {
  const mfu::Profile hardware = hardware_asked_for(arguments);
  const mfu::Work work = work_asked_for(arguments, hardware);
  const mfu::Launch launch = launch_asked_for(arguments);
  const auto us = arguments.positive_number("--us");
  const mfu::Ceiling ceiling = us ? mfu::assess(hardware, work, *us, launch) : mfu::predict(hardware, work, launch);
  log_ceiling_warnings({.per_case = {{"", ceiling}}}, hardware, work.op_class);
  Json document{{"hw", hardware.name}, {"op", work.op_class}, {"dtype", work.dtype}};
  document.update(Json(ceiling));
  arguments.print(document, describe(ceiling));
  return Exit::ok;
}

Exit run_mfu_layer(const Arguments& arguments) {
  const mfu::Profile hardware = hardware_asked_for(arguments);
  const mfu::Layer layer{.dims = mfu::parse_dims(arguments.text("--dims")),
                         .dtype = arguments.text("--dtype"),
                         .training = arguments.has("--training"),
                         .causal = arguments.has("--causal"),
                         .tiled = arguments.has("--tiled"),
                         .devices = arguments.positive_integer("--devices").value_or(1)};
  const mfu::LayerCeiling ceiling = mfu::layer_ceiling(hardware, layer);
  Json document{{"hw", hardware.name}};
  document.update(Json(ceiling));
  arguments.print(document, describe(ceiling));
  return Exit::ok;
}

Exit run_mfu_inject(const Arguments& arguments) {
  const mfu::Problem kind = problem_asked_for(arguments);
  const mfu::Profile hardware = hardware_asked_for(arguments);
  const mfu::TimedFile file(arguments.text("FILE"), kind, launch_asked_for(arguments));
  const mfu::CeilingReport report = file.assess(hardware);
  file.inject(report);
  log_ceiling_warnings(report, hardware, kind.op_class);
  const auto done = std::ranges::count_if(report.per_case, [](const auto& entry) { return entry.second.done; });
  arguments.print(
      report, mfu::describe_advice(report) + fmt::format("Wrote mfu_ceiling to {}: {} done, {} not done, {} skipped.\n",
                                                         arguments.text("FILE"), done,
                                                         std::ssize(report.per_case) - done, report.skipped.size()));
  return Exit::ok;
}

mfu::CeilingReport cases_to_compare(const Arguments& arguments, const mfu::Profile& hardware) {
  const mfu::Launch launch = launch_asked_for(arguments);
  const Strings files = arguments.texts("FILE");
  if (files.empty()) {
    const auto us = arguments.positive_number("--us");
    if (!us || !arguments.has("--dtype")) throw InputError("name a file of times, or give --dims, --dtype and --us");
    const mfu::Ceiling ceiling = mfu::assess(hardware, work_asked_for(arguments, hardware), *us, launch);
    return {.hw = hardware.name, .per_case = {{arguments.text("--dims", "given"), ceiling}}};
  }
  if (arguments.has("--us") || arguments.has("--dims")) throw InputError("--dims and --us do not go with a file");
  mfu::CeilingReport all{.hw = hardware.name};
  for (const std::string& file : files) {
    const auto report = mfu::TimedFile(file, problem_asked_for(arguments), launch).assess(hardware);
    const std::string prefix = files.size() > 1 ? file + ": " : "";
    for (const auto& [name, ceiling] : report.per_case) all.per_case[prefix + name] = ceiling;
    for (const auto& [name, reason] : report.skipped) all.skipped.push_back({prefix + name, reason});
  }
  if (all.per_case.empty())
    throw InputError(fmt::format("no case can be scored; {}: {}", all.skipped[0].name, all.skipped[0].reason));
  return all;
}

Exit run_mfu_compare(const Arguments& arguments) {
  const mfu::Profile hardware = hardware_asked_for(arguments);
  const std::string op_class = mfu::scored_class(problem_asked_for(arguments));
  const mfu::CeilingReport report = cases_to_compare(arguments, hardware);
  log_ceiling_warnings(report, hardware, op_class);
  const mfu::Comparison comparison = mfu::compare(report);
  arguments.print(comparison, describe(comparison, hardware, op_class));
  return Exit::ok;
}

Exit run_mfu_calibrate(const Arguments& arguments) {
  const Target target =
      load_target_here(arguments.text("--target", "cpu"), arguments.text("--hw"), sandbox_asked_for(arguments));
  const mfu::Profile hardware = calibrate_as_asked(arguments, target);
  if (arguments.has("--out")) write_json(arguments.text("--out"), hardware);
  if (hardware.disturbed)
    log::warn("the machine was busy, so these rates may be low; repeat with --afresh when it is idle");
  arguments.print(hardware, describe(hardware));
  return Exit::ok;
}

Exit run_mfu_profiles(const Arguments& arguments) {
  if (arguments.has("NAME")) {
    const mfu::Profile hardware = mfu::load_profile(arguments.text("NAME"));
    arguments.print(hardware, describe(hardware));
    return Exit::ok;
  }
  Json profiles = Json::array();
  std::vector<Strings> rows{{"name", "cores", "description"}};
  for (const std::string& name : keys_of(mfu::profile_files())) {
    const mfu::Profile hardware = mfu::load_profile(name);
    profiles.push_back(hardware);
    rows.push_back({name, std::to_string(hardware.cores), hardware.description});
  }
  arguments.print({{"profiles", profiles}}, format_table(rows));
  return Exit::ok;
}

std::vector<Parameter> joined_parameters(std::initializer_list<std::vector<Parameter>> groups) {
  std::vector<Parameter> all;
  for (const auto& group : groups) all.append_range(group);
  return all;
}

std::vector<Command> mfu_commands() {
  using enum Parameter::Arity;
  const Parameter threads{"--threads", "N", "How many of this machine's cores (default: all that it may use)"};
  const Parameter sandbox{"--sandbox", "KIND", "For calibrating: bubblewrap (the default) or none"};
  const Parameter causal{"--causal", "", "Attention sees only earlier tokens", flag};
  const Parameter tiled{"--tiled", "", "Bound a matrix product's traffic by the size of each memory level", flag};
  const Parameter devices{"--devices", "N", "Data parallel: all-reduce the weights' gradients over N devices"};
  const Parameter dtype{"--dtype", "TYPE", "Such as fp32, fp16 or bf16", one, true};
  const Parameter missing_dtype{"--dtype", "TYPE", "For cases whose dtype is not in the file"};
  const std::vector<Parameter> hardware{
      {"--hw", "PROFILE", "A name from `mfu profiles`, a profile's file, or host", one, true},
      {"--toolchain", "TEXT", "The toolchain in use; an eta that was measured with another is stale"},
      threads,
      sandbox};
  const std::vector<Parameter> kind{
      {"--op", "CLASS", "Such as matmul, mm_grad, flash_attention, softmax, rmsnorm or elementwise", one, true},
      {"--backward", "", "The gradient of the operator", flag},
      causal,
      tiled,
      devices,
      {"--cores", "N", "How many cores the launch used"},
      {"--overhead-us", "T", "The cost of a launch"}};
  const std::vector<Parameter> one_case{{"--dims", "SIZES", "M, K, N; or B, H, S, D; or rows, cols"},
                                        {"--flops", "N", "Replaces the class's formula"},
                                        {"--bytes", "N", "Replaces the class's formula"},
                                        {"--transcendentals", "N", "Charged at the rate of a vector exp"},
                                        {"--us", "T", "A measured time, in microseconds"}};
  return {{"mfu", "How fast an operator can be on some hardware",
           "opsmith mfu ceiling --hw 910C --op matmul --dims M=1,K=4096,N=4096 --dtype bf16"},
          {"mfu ceiling", "The limit of one operator, and how near a time is to it",
           "opsmith mfu ceiling --hw 910C_die --op matmul --dims M=1,K=4096,N=4096 --dtype bf16 --us 21",
           joined_parameters({hardware, kind, {dtype}, one_case}), run_mfu_ceiling},
          {"mfu layer", "The limit of a transformer layer, and each operator's share of its time",
           "opsmith mfu layer --hw H100 --dims B=1,S=4096,H=32,D=128 --dtype bf16 --causal --training",
           joined_parameters({hardware,
                              {{"--dims", "SIZES", "B, S, H (heads), D (a head's size), F (default 4 H D)", one, true},
                               dtype,
                               {"--training", "", "Forward and backward", flag},
                               causal,
                               tiled,
                               devices}}),
           run_mfu_layer},
          {"mfu inject", "Write the ceiling of each timed case into a verification.json",
           "opsmith mfu inject verification.json --hw 910C_die --op mm_grad --cores 24",
           joined_parameters({{{"FILE", "", "A verification.json", one, true}}, hardware, kind, {missing_dtype}}),
           run_mfu_inject},
          {"mfu compare", "Predicted times against measured ones, and the eta that follows",
           "opsmith mfu compare verification.json --hw 950PR --op matmul",
           joined_parameters(
               {{{"FILE", "", "Files such as inject takes", many}}, hardware, kind, {missing_dtype}, one_case}),
           run_mfu_compare},
          {"mfu calibrate",
           "Measure this machine's peaks and bandwidths, once",
           "opsmith mfu calibrate --threads 1",
           {threads,
            {"--afresh", "", "Measure again, and keep the best of each figure", flag},
            {"--target", "NAME", "The target whose calibration runs (default: cpu)"},
            {"--hw", "PROFILE", "A profile of the device's kind, where that chooses how to compile"},
            {"--out", "FILE", "Write the profile here, for --hw"},
            sandbox},
           run_mfu_calibrate},
          {"mfu profiles",
           "List the hardware profiles, or show one with its sources",
           "opsmith mfu profiles 950PR",
           {{"NAME", "", "A profile's name or file"}},
           run_mfu_profiles}};
}

const Registration mfu_registration(mfu_commands);

}  // namespace
}  // namespace opsmith::cli
