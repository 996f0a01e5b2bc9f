#include "measure/worker/contestant.h"

#include "gates/precision_rule.h"
#include "measure/session/device_runner.h"
#include "measure/session/syscall_filter.h"
#include "util/base/hash.h"

namespace opsmith {
namespace {

/// NaN in every floating dtype, then a huge number. A kernel that depends on either differs between processes.
constexpr std::array<uint8_t, 2> poisons{0xFF, 0x7B};

}  // namespace

Contestant::Contestant(const Builder& builder, BuildOrder order, RunnerSetup setup)
    : builder_(builder), order_(std::move(order)), setup_(std::move(setup)) {
  setup_.folder = folder_.path();
  setup_.sanitized = order_.sanitized;
  setup_.environment = builder.target().environment;
  setup_.launcher = builder.target().launcher;
  setup_.device = builder.target().device;
  if (!setup_.device) return;
  setup_.access = builder.toolchain().access();
  filter_ = make_syscall_filter(setup_.device->system_calls);
  setup_.filter_fd = filter_.get();
}

void Contestant::use_tool(const Strings& tool, const fs::path& reports) {
  end_processes();
  setup_.tool = locate_tool(tool, reports);
  setup_.reports = reports;
  // A tool talks to its part inside the runner by sockets and files. None of these calls is timed.
  filter_ = memory_file("");
  setup_.filter_fd = filter_.get();
}

void Contestant::probe_device(Arena& arena) {
  prepare_runner();
  RunnerProcess(setup_, arena).open_device();
}

void Contestant::finish_process() {
  try {
    if (is_running()) process_->finish();
  } catch (const KernelFault& thrown) {
    fault_ = thrown.fault;
    fault_->trial.reset();
  }
  process_.reset();
}

void Contestant::build() {
  binary_ = builder_.build(order_);
  write_file(folder_.path() / "kernel.so", binary_.library);
}

void Contestant::prepare_runner() {
  const RunnerProgram runner = builder_.runner(order_.sanitized);
  write_executable(folder_.path() / "runner", runner.executable);
  setup_.libraries = runner.libraries;
}

void Contestant::start_spare(Arena& arena) { spares_.push_back(std::make_unique<RunnerProcess>(setup_, arena)); }

void Contestant::await_spares() {
  for (const auto& spare : spares_) spare->await_start();
}

void Contestant::next_process(Arena& arena) {
  process_.reset();
  if (!is_running()) return;
  if (spares_.empty()) start_spare(arena);
  process_ = std::move(spares_.front());
  spares_.pop_front();
  process_->await_start();
  ++processes_used_;
}

void Contestant::end_processes() {
  process_.reset();
  spares_.clear();
}

std::optional<double> Contestant::run(const Truth& truth, bool against_front) {
  if (!is_running()) return std::nullopt;
  const protocol::Arrangement arrangement =
      arrange_trial(truth.trial(), against_front, poisons.at((processes_used_ - 1) % poisons.size()));
  try {
    const double seconds = process_->call(truth, arrangement);
    seconds_in_kernel_ += seconds;
    check(truth, arrangement);
    return seconds;
  } catch (const KernelFault& thrown) {
    fault_ = thrown.fault;
    return std::nullopt;
  }
}

void Contestant::check(const Truth& truth, const protocol::Arrangement& arrangement) {
  const Trial& trial = truth.trial();
  const auto [place, is_first] = record_of_.emplace(&truth, records_.size());
  if (is_first) records_.push_back({{.id = trial.id}, {}});
  Record& record = records_[place->second];
  ++record.evidence.runs;
  if (setup_.device) {
    device_name_ = process_->device_name();
    record.evidence.launches = std::min(record.evidence.launches.value_or(INT64_MAX), process_->launches());
  }
  // The same bytes as before need no second comparison. The kernel cannot know the seed, so it cannot aim at a digest.
  static const uint64_t seed = Random({random_token()}).bits();
  if (!record.digests.insert(process_->arena().digest_outputs(arrangement, seed)).second) return;
  record.evidence.distinct_results = static_cast<int>(record.digests.size());
  // Of several results, the first wrong one is the evidence.
  if (!opsmith::is_precise(record.evidence)) return;
  record.evidence.outputs.clear();
  for (size_t i = 0; i < trial.tensors.tensors.size(); ++i) {
    const TensorLayout& layout = trial.tensors.tensors[i];
    if (layout.is_written() && layout.present)
      record.evidence.outputs.push_back(compare_output(truth, i, process_->arena().output(arrangement, trial, i)));
  }
  precise_ = precise_ && opsmith::is_precise(record.evidence);
}

std::vector<TrialEvidence> Contestant::trials() const {
  std::vector<TrialEvidence> all;
  all.reserve(records_.size());
  for (const Record& record : records_) all.push_back(record.evidence);
  return all;
}

}  // namespace opsmith
