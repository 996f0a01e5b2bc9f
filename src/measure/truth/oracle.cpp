#include "measure/truth/oracle.h"

#include <fmt/core.h>
#include <poll.h>
#include <sys/socket.h>
#include <sysexits.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>

#include "measure/truth/python_helper.h"
#include "op/elements.h"
#include "runner/protocol.h"
#include "util/base/time_limit.h"
#include "util/data/json.h"

namespace opsmith {
namespace {

/// FLOPs and bytes a second. A reference that is slower still is taken to hang.
constexpr double slowest_reference_rate = 2e6;
/// How soon a working reference notices that a timing wants the cores.
constexpr double give_way_seconds = 0.02;

}  // namespace

struct Oracle::Child {
  Fd channel;
  std::unique_ptr<Process> process;
};

Oracle::Oracle(const Operator& op, const OraclePrograms& programs) : op_(op), programs_(programs) {}
Oracle::~Oracle() = default;

Oracle::Child& Oracle::child(Direction direction, Arithmetic arithmetic) {
  std::unique_ptr<Child>& slot = children_[programs_.program_for(direction, arithmetic)];
  if (!slot) {
    auto [ours, theirs] = message_socket_pair();
    Command command = programs_.command(programs_.program_for(direction, arithmetic));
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
    const uint64_t offset = question_.buffer_bytes;
    // One byte more, so that an empty tensor has an address of its own too.
    question_.buffer_bytes +=
        protocol::round_up(slot.count * slot.element_bytes * trial.calls + 1, protocol::alignment);
    return offset;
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

void Oracle::load(const Truth& truth, size_t tensor) const {
  const TensorLayout& layout = trial_->tensors.tensors[tensor];
  if (layout.count == 0) return;
  if (!is_floating(layout.dtype)) {
    std::memcpy(elements(layout), truth.input(tensor), trial_->calls * layout.bytes());
    return;
  }
  const std::span<double> values = reals(layout);
  std::array<float, 2048> widened{};
  for (size_t start = 0; start < values.size(); start += widened.size()) {
    const std::span part(widened.data(), std::min(widened.size(), values.size() - start));
    widen(layout.dtype, truth.input(tensor) + start * traits(layout.dtype).bytes, part);
    std::ranges::copy(part, &values[start]);
  }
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

double Oracle::evaluate(Direction direction, Arithmetic arithmetic, const Noise& noise, Lease& lease) {
  for (const Tensor& tensor : op_.forward.tensors) {
    const oracle::Slot& slot = question_.tensors[tensor.forward_index];
    if (tensor.role == Tensor::Role::output && slot.offset != oracle::nowhere)
      std::memset(buffer_.data() + slot.offset, 0, slot.count * slot.element_bytes * question_.calls);
  }
  question_.noise = noise.size;
  question_.noise_seed = noise.seed;
  return ask(direction, arithmetic, &lease).seconds;
}

double Oracle::time(Direction direction, Lease* lease) {
  std::ranges::copy(std::string_view(traits(trial_->id.dtype).name), question_.timed_dtype);
  const Process& process = *child(direction, Arithmetic::fp32).process;
  process.signal(SIGCONT);
  const Answer answer = ask(direction, Arithmetic::fp32, lease);
  process.signal(SIGSTOP);
  return json_as<double>(parse_json(answer.text, op_.reference)["seconds"], op_.reference);
}

Oracle::Answer Oracle::ask(Direction direction, Arithmetic arithmetic, Lease* lease) {
  question_.wants_gradient = direction == Direction::gradient ? 1 : 0;
  question_.wants_fp32 = arithmetic == Arithmetic::fp32 ? 1 : 0;
  const Child& answering = child(direction, arithmetic);
  send(answering.channel.get(), &question_, sizeof question_, MSG_NOSIGNAL);

  const double work = (trial_->tensors.flops + static_cast<double>(trial_->tensors.tensor_bytes())) *
                      static_cast<double>(trial_->calls);
  const double allowed_seconds = programs_.seconds_to_start() + work / slowest_reference_rate;
  std::array<pollfd, 1> channel{{{answering.channel.get(), POLLIN, 0}}};
  TimeLimit limit(allowed_seconds);
  while (!limit.wait(channel, give_way_seconds)) {
    if (limit.is_over())
      programs_.throw_no_answer(fmt::format("did not end in {:.0f} seconds", allowed_seconds), trial_->id);
    if (lease != nullptr) lease->give_way(answering.process.get());
  }

  std::array<char, 16384> said;
  const ssize_t size = read(answering.channel.get(), said.data(), said.size());
  if (size <= 0) {
    const ExitStatus status = answering.process->wait(5).value_or(ExitStatus{}).unwrapped();
    if (status.code == EX_UNAVAILABLE || status.signal == SIGKILL) {
      throw SurroundingsError(fmt::format("the machine ran out of memory or processes for the reference at {} ({})",
                                          trial_->id.describe(), status.describe()));
    }
    programs_.throw_no_answer("crashed (" + status.describe() + ")", trial_->id);
  }
  std::string text(said.data(), static_cast<size_t>(size));
  if (text.starts_with("{\"line\""))
    throw_helper_error(parse_json(text, op_.reference), reference_path(op_), "\n  at " + trial_->id.describe());
  return {std::move(text), limit.seconds_counted()};
}

}  // namespace opsmith
