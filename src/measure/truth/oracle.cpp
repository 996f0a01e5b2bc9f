#include "measure/truth/oracle.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cstring>

#include "measure/truth/pytorch.h"
#include "op/header.h"
#include "runner/protocol.h"
#include "util/base/hash.h"
#include "util/base/interrupt.h"
#include "util/base/parallel.h"
#include "util/data/json.h"
#include "util/fs/paths.h"

namespace opsmith {
namespace {

size_t program_index(Direction direction, Arithmetic arithmetic) {
  return 2 * static_cast<size_t>(direction) + static_cast<size_t>(arithmetic);
}

FileTree oracle_sources(const Operator& op) {
  FileTree files = op.reference_headers();
  files[op.reference] = op.files.at(op.reference);
  for (auto& [name, text] : has_pytorch_reference(op) ? helper_sources() : read_tree(resource_dir() / "oracle"))
    files["opsmith/" + name] = std::move(text);
  return files;
}

Step oracle_step(const Operator& op, size_t index) {
  const std::string scalar = index % 2 == 0 ? "double" : "float";
  const bool differentiates = index >= 2;
  Step step{.command = {"g++", "-std=c++20", "-O3", "-march=native", "-fno-math-errno", "-fdiagnostics-plain-output",
                        "-fmax-errors=3", "-iquote", "."},
            .files = oracle_sources(op)};
  step.files["op.h"] = reference_header(op, differentiates ? "opsmith::oracle::Variable" : scalar);
  if (differentiates)
    step.command.insert(step.command.end(), {"-DOPSMITH_SCALAR=" + scalar, "-include", "opsmith/variable.h"});
  step.command.insert(step.command.end(), {"-include", op.reference, "opsmith/driver.cpp", "-o", step_output});
  return step;
}

[[noreturn]] void throw_compile_error(const Operator& op, size_t index, const std::string& log) {
  const std::string file = fs::path(op.origin) / op.reference;
  const std::string hint = index < 2 ? ""
                                     : "\nFor a gradient, op::real is a class: keep values in op::real, and call sqrt, "
                                       "exp and the like without std::.";
  const std::string said =
      replace_all(replace_all(log, "In file included from <command-line>:\n", ""), "./" + op.reference, file);
  throw InputError({file}, "the reference does not compile:\n" + head(trim(said), 3000) + hint);
}

}  // namespace

std::string OraclePrograms::identity(const Operator& op) {
  return sha256_of_parts({op.files.at("op.yaml"), tree_sha256(oracle_sources(op))});
}

OraclePrograms::OraclePrograms(const Operator& op, Direction direction, SandboxKind sandbox, int pytorch_threads)
    : sandbox_(sandbox) {
  if (has_pytorch_reference(op)) {
    write_file(folder_.path() / "model.py", op.files.at(op.reference));
    write_json(folder_.path() / "operator.json", python_description(op, Direction::forward));
    pytorch_ = helper_command("oracle", {"/model/model.py", "/model/operator.json"}, folder_.path(), sandbox);
    pytorch_->environment["OMP_NUM_THREADS"] = std::to_string(pytorch_threads);
    return;
  }
  const Toolchain compiler({"g++", "--version"}, sandbox);
  std::vector<StepResult> built(direction == Direction::gradient ? 4 : 2);
  parallel_for(built.size(), usable_cores().size(),
               [&](size_t index) { built[index] = compiler.run(oracle_step(op, index)); });
  for (size_t index = 0; index < built.size(); ++index) {
    if (!built[index].output) throw_compile_error(op, index, built[index].log);
    write_executable(folder_.path() / std::to_string(index), *built[index].output);
  }
}

Command OraclePrograms::command(Direction direction, Arithmetic arithmetic) const {
  if (pytorch_) return *pytorch_;
  SandboxPolicy policy{.system_folders = false};
  policy.add_system_programs().mounts.push_back({folder_.path(), "/oracle"});
  return sandboxed(
      {.argv = {fmt::format("/oracle/{}", program_index(direction, arithmetic))}, .limits = {{RLIMIT_CORE, 0}}}, policy,
      sandbox_);
}

struct Oracle::Child {
  Fd channel;
  std::unique_ptr<Process> process;
};

Oracle::Oracle(const Operator& op, const OraclePrograms& programs) : op_(op), programs_(programs) {}
Oracle::~Oracle() = default;

Oracle::Child& Oracle::child(Direction direction, Arithmetic arithmetic) {
  std::unique_ptr<Child>& slot = children_.at(has_pytorch_reference(op_) ? 0 : program_index(direction, arithmetic));
  if (!slot) {
    auto [ours, theirs] = message_socket_pair();
    Command command = programs_.command(direction, arithmetic);
    command.fds = {{oracle::question_fd, theirs.get()}, {oracle::buffer_fd, buffer_fd_.get()}};
    slot = std::make_unique<Child>(Child{std::move(ours), std::make_unique<Process>(command)});
  }
  return *slot;
}

void Oracle::arrange(const Trial& trial, Direction direction) {
  trial_ = &trial;
  const Case forward = make_case(op_, Direction::forward, trial.id.dims, trial.id.dtype);
  question_ = {.calls = trial.calls, .scalar_count = forward.scalars.size(), .tensor_count = forward.tensors.size()};
  std::ranges::copy(forward.scalars, question_.scalars);
  const auto reserve = [&](const oracle::Slot& slot) {
    return std::exchange(
        question_.buffer_bytes,
        question_.buffer_bytes + protocol::round_up(slot.count * slot.element_bytes * trial.calls + 1, 64));
  };
  for (const TensorLayout& layout : forward.tensors) {
    oracle::Slot& slot = question_.tensors[layout.tensor->forward_index];
    const bool floating = is_floating(layout.dtype);
    slot = {.count = layout.count,
            .element_bytes = floating ? sizeof(double) : traits(layout.dtype).bytes,
            .is_floating = floating,
            .is_written = layout.is_written(),
            .rank = layout.shape.size()};
    std::ranges::copy(layout.shape, slot.shape);
    if (layout.present) slot.offset = reserve(slot);
  }
  for (const TensorLayout& layout : trial.tensors.tensors) {
    oracle::Slot& slot = question_.tensors[layout.tensor->forward_index];
    if (direction == Direction::gradient && layout.present && layout.tensor->is_gradient())
      slot.gradient_offset = reserve(slot);
  }
  if (question_.buffer_bytes > buffer_.size()) buffer_ = Mapping::resizing(buffer_fd_.get(), question_.buffer_bytes);
}

std::byte* Oracle::elements(const TensorLayout& layout) const {
  const oracle::Slot& slot = question_.tensors[layout.tensor->forward_index];
  return layout.present ? buffer_.data() + (layout.tensor->is_gradient() ? slot.gradient_offset : slot.offset)
                        : nullptr;
}

std::span<double> Oracle::reals(const TensorLayout& layout) const {
  return {reinterpret_cast<double*>(elements(layout)), layout.count * question_.calls};
}

std::span<double> Oracle::forward_reals(const TensorLayout& layout) const {
  if (!layout.present) return {};
  return {reinterpret_cast<double*>(buffer_.data() + question_.tensors[layout.tensor->forward_index].offset),
          layout.count * question_.calls};
}

void Oracle::evaluate(Direction direction, Arithmetic arithmetic, double noise, uint64_t noise_seed) {
  for (const Tensor& tensor : op_.forward.tensors) {
    const oracle::Slot& slot = question_.tensors[tensor.forward_index];
    if (tensor.role == Tensor::Role::output && slot.offset != oracle::nowhere)
      std::memset(buffer_.data() + slot.offset, 0, slot.count * slot.element_bytes * question_.calls);
  }
  question_.noise = noise;
  question_.noise_seed = noise_seed;
  ask(direction, arithmetic);
}

std::vector<double> Oracle::time(Direction direction) {
  std::ranges::copy(std::string_view(traits(trial_->id.dtype).name), question_.timed_dtype);
  return json_as<std::vector<double>>(parse_json(ask(direction, Arithmetic::fp32), op_.reference)["us"], op_.reference);
}

std::string Oracle::ask(Direction direction, Arithmetic arithmetic) {
  question_.wants_gradient = direction == Direction::gradient ? 1 : 0;
  question_.wants_fp32 = arithmetic == Arithmetic::fp32 ? 1 : 0;
  Child& answering = child(direction, arithmetic);
  send(answering.channel.get(), &question_, sizeof question_, MSG_NOSIGNAL);
  const double work = (trial_->tensors.flops + static_cast<double>(trial_->tensors.tensor_bytes())) *
                      static_cast<double>(trial_->calls);
  const double limit = (has_pytorch_reference(op_) ? 300 : 60) + work / 2e6;
  std::array<pollfd, 1> channel{{{answering.channel.get(), POLLIN, 0}}};
  const bool answered = wait_for_fds(channel, limit);
  std::array<char, 16384> said;
  const ssize_t size = answered ? read(answering.channel.get(), said.data(), said.size()) : 0;
  if (size > 0) {
    std::string answer(said.data(), static_cast<size_t>(size));
    if (!answer.starts_with("{\"line\"")) return answer;
    throw_helper_error(parse_json(answer, op_.reference), fs::path(op_.origin) / op_.reference,
                       "\n  at " + trial_->id.describe());
  }
  const std::string ending =
      answered ? "crashed (" + answering.process->wait(5).value_or(ExitStatus{}).unwrapped().describe() + ")"
               : fmt::format("did not end in {:.0f} seconds", limit);
  if (has_pytorch_reference(op_)) {
    throw SurroundingsError(
        fmt::format("PyTorch {} at {}. Check that `{} -c 'import torch'` works, and that the case fits in memory.",
                    ending, trial_->id.describe(), python_name()));
  }
  throw InputError(
      {fs::path(op_.origin) / op_.reference},
      fmt::format("the reference {} at {}. Index tensors need a 'range' in op.yaml.", ending, trial_->id.describe()));
}

}  // namespace opsmith
