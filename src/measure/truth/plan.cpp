#include "measure/truth/plan.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <fstream>

#include "op/generated_cases.h"

namespace opsmith {
namespace {

/// A process sees each input of a pool once, and the first only warms it up.
constexpr size_t pool_size = 5;
constexpr int held_back_count = 16;
/// Fewer values than this say little of an output's scale.
constexpr size_t pooled_values = 256;

size_t calls_within(double wanted, const Case& sizes, double max_bytes) {
  const double affordable =
      std::min(max_bytes / static_cast<double>(sizes.tensor_bytes() + 1), 0x1p27 / (sizes.flops + 1));
  return static_cast<size_t>(std::max(1.0, std::min(wanted, affordable)));
}

size_t calls_to_pool(const Case& sizes) {
  size_t fewest = pooled_values;
  for (const TensorLayout& layout : sizes.tensors) {
    if (layout.is_written() && layout.count > 0) fewest = std::min(fewest, layout.count);
  }
  return calls_within(std::ceil(static_cast<double>(pooled_values) / static_cast<double>(fewest)), sizes, 0x1p22);
}

/// Enough for a batch to last 500 us on a fast core, so that the handshake is a small part. It depends on the
/// operator alone, so both sides get the same batches and their truth can be cached.
size_t calls_to_time(const Case& sizes) {
  const double best_us = 0.1 + std::max({sizes.bytes / 40e3, sizes.flops / 100e3, sizes.transcendentals / 3e3});
  return std::max(calls_to_pool(sizes), calls_within(std::min(500 / best_us, 1024.0), sizes, 0x1p24));
}

std::vector<InputProfile> profiles_for(const Operator& op, Direction direction) {
  std::vector<InputProfile> profiles;
  for (const InputProfile& profile : hostile_profiles()) {
    // At a tie a derivative is not defined, and honest kernels choose differently.
    const bool undefined = profile.ties && direction == Direction::gradient;
    if (!undefined && std::ranges::count(op.precision.skip_profiles, profile.name) == 0) profiles.push_back(profile);
  }
  return profiles;
}

}  // namespace

void require_room(const Operator& op, const Trial& trial, Direction direction) {
  // Beside the truth: the buffers of the kernel, the baseline and a rival.
  const double needed = truth_memory(trial, direction) + 3 * static_cast<double>(trial.tensors.tensor_bytes());
  if (needed <= machine_memory()) return;
  throw InputError({fs::path(op.origin) / "op.yaml"},
                   fmt::format("the case {} needs {} of memory to be judged, and this machine has {}",
                               describe_sizes(trial.id.dims), format_bytes(needed), format_bytes(machine_memory())));
}

bool Trial::is_light() const {
  return tensors.flops * static_cast<double>(calls) <= 0x1p24 && tensors.tensor_bytes() * calls <= (size_t{2} << 20U);
}

double truth_memory(const Trial& trial, Direction direction) {
  double elements = 0;
  for (const TensorLayout& layout : trial.tensors.tensors) elements += static_cast<double>(layout.count * trial.calls);
  return direction == Direction::forward ? 32 * elements : 80 * elements + 0x1p29;
}

double machine_memory() {
  static const double bytes = [] {
    const double installed = static_cast<double>(sysconf(_SC_PHYS_PAGES)) * static_cast<double>(sysconf(_SC_PAGESIZE));
    double allowed = 0;
    return std::ifstream("/sys/fs/cgroup/memory.max") >> allowed ? std::min(installed, allowed) : installed;
  }();
  return bytes;
}

TrialPlan plan_trials(const Operator& op, const Request& request, Dtype dtype, const std::string& seed) {
  TrialPlan plan{.dtype = dtype};
  const auto add = [&](const Case& sizes, CaseKind kind, const InputProfile& profile, size_t calls,
                       const std::string& salt) {
    plan.trials.push_back({{sizes.sizes, dtype, kind, profile.name}, sizes, profile, calls, salt});
    return plan.trials.size() - 1;
  };
  const std::vector<InputProfile> hostile = profiles_for(op, request.direction);
  const auto check = [&](const Sizes& sizes, CaseKind kind, size_t first_hostile, size_t hostile_count) {
    const Case made = make_case(op, request.direction, sizes, dtype);
    if (kind != CaseKind::listed) plan.checked.push_back(add(made, kind, normal_profile, calls_to_pool(made), ""));
    for (size_t i = 0; i < std::min(hostile_count, hostile.size()); ++i) {
      plan.checked.push_back(add(made, kind, hostile[(first_hostile + i) % hostile.size()], calls_to_pool(made), ""));
    }
  };
  for (const Sizes& sizes : op.cases) {
    const Case made = make_case(op, request.direction, sizes, dtype);
    plan.pools.emplace_back();
    for (size_t i = 0; i < pool_size; ++i) {
      plan.pools.back().push_back(
          add(made, CaseKind::listed, normal_profile, calls_to_time(made), "pool " + std::to_string(i)));
      plan.trials.back().is_timed = true;
    }
  }
  // Where edge cases are many or costly, they share the profiles out.
  const std::vector<Sizes> edges = edge_cases(op);
  const size_t per_edge = std::max<size_t>(2, 48 / std::max<size_t>(edges.size(), 1));
  for (size_t i = 0; i < edges.size(); ++i) {
    const Case made = make_case(op, request.direction, edges[i], dtype);
    const bool is_costly = made.flops > 0x1p22 || made.tensor_bytes() > (size_t{1} << 20U);
    check(edges[i], CaseKind::edge, is_costly ? 0 : i * per_edge, is_costly ? 2 : per_edge);
  }
  if (request.depth == Depth::quick) return plan;

  // A path that only the listed sizes take must be stable too.
  for (const Sizes& sizes : op.cases) {
    const bool is_costly = make_case(op, request.direction, sizes, dtype).flops > 0x1p27;
    check(sizes, CaseKind::listed, 0, edges.empty() ? hostile.size() : is_costly ? 1 : 3);
  }
  const std::vector<Sizes> held_back = held_back_cases(op, seed, held_back_count + request.revealed_cases);
  for (size_t i = 0; i < held_back.size(); ++i) {
    if (std::ranges::count(edges, held_back[i]) == 0) check(held_back[i], CaseKind::held_back, i, i == 0 ? 0 : 1);
  }
  return plan;
}

}  // namespace opsmith
