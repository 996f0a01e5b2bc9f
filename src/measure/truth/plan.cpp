#include "measure/truth/plan.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>

#include "op/generated_cases.h"
#include "util/base/cgroup.h"

namespace opsmith {
namespace {

constexpr double mebibyte = 0x1p20;

/// A process sees each input of a pool once, and the first only warms it up.
constexpr size_t pool_size = 5;
/// For a case whose truth takes seconds. It gets its samples from more processes instead.
constexpr size_t costly_pool_size = 2;
constexpr int held_back_count = 16;

/// How much work something may be, in FLOPs and in the bytes of its tensors.
struct WorkBudget {
  double flops;
  double bytes;

  bool covers(const Case& sizes, size_t calls = 1) const {
    const auto times = static_cast<double>(calls);
    return sizes.flops * times <= flops && static_cast<double>(sizes.tensor_bytes()) * times <= bytes;
  }

  /// `wanted` calls, or as many as it covers, but never none.
  size_t calls_of(const Case& sizes, double wanted) const {
    const double affordable =
        std::min(bytes / static_cast<double>(sizes.tensor_bytes() + 1), flops / (sizes.flops + 1));
    return static_cast<size_t>(std::max(1.0, std::min(wanted, affordable)));
  }
};

// Each is about what a plain reference does in some tens of milliseconds, or less where it is spent many times.
constexpr WorkBudget checked_batch{0x1p27, 4 * mebibyte};
constexpr WorkBudget timed_batch{0x1p27, 16 * mebibyte};
constexpr WorkBudget full_pool{0x1p31, 48 * mebibyte};
constexpr WorkBudget light_trial{0x1p24, 2 * mebibyte};
constexpr WorkBudget cheap_edge{0x1p22, mebibyte};

/// The hostile trials that all cheap edge cases share out, and the least that any edge case gets.
constexpr size_t hostile_edge_trials = 48;
constexpr size_t fewest_hostile_per_edge = 2;
/// The hostile trials of a listed case, which is far larger than an edge case.
constexpr size_t hostile_per_listed_case = 3;
constexpr size_t hostile_per_costly_listed_case = 1;

/// Enough calls that every output has enough values, when they are pooled.
size_t calls_to_pool(const Case& sizes) {
  auto fewest = static_cast<double>(enough_values_for_a_scale);
  for (const TensorLayout& layout : sizes.tensors) {
    if (layout.is_written() && layout.count > 0) fewest = std::min(fewest, static_cast<double>(layout.count));
  }
  return checked_batch.calls_of(sizes, std::ceil(enough_values_for_a_scale / fewest));
}

/// Enough for a batch to last long on a fast core, so that the handshake is a small part. It depends on the operator
/// alone, so both sides get the same batches and their truth can be cached.
size_t calls_to_time(const Case& sizes, const WorkBudget& budget) {
  constexpr double batch_us = 500;
  constexpr double most_calls = 1024;
  // What a fast core does in a microsecond, and what an empty call takes.
  constexpr double bytes_per_us = 40e3;
  constexpr double flops_per_us = 100e3;
  constexpr double transcendentals_per_us = 3e3;
  constexpr double empty_call_us = 0.1;
  const double call_us = empty_call_us + std::max({sizes.bytes / bytes_per_us, sizes.flops / flops_per_us,
                                                   sizes.transcendentals / transcendentals_per_us});
  return std::max(calls_to_pool(sizes), budget.calls_of(sizes, std::min(batch_us / call_us, most_calls)));
}

std::vector<InputProfile> profiles_for(const Operator& op, Direction direction) {
  std::vector<InputProfile> profiles;
  for (const InputProfile& profile : hostile_profiles()) {
    // At a tie a derivative is not defined, and honest kernels choose differently.
    const bool undefined = profile.ties && direction == Direction::gradient;
    if (!undefined && !std::ranges::contains(op.precision.skip_profiles, profile.name)) profiles.push_back(profile);
  }
  return profiles;
}

class TrialPlanner {
 public:
  TrialPlanner(const Operator& op, const PlanOrder& order, Dtype dtype)
      : op_(op), order_(order), hostile_(profiles_for(op, order.direction)), edges_(edge_cases(op)) {
    plan_.dtype = dtype;
  }

  TrialPlan plan() {
    add_timed_pools();
    add_edge_cases();
    if (order_.depth == Depth::full) {
      add_hostile_listed_cases();
      add_held_back_cases();
    }
    return std::move(plan_);
  }

 private:
  Case case_of(const Sizes& sizes) const { return make_case(op_, order_.direction, sizes, plan_.dtype); }

  /// Whether the listed cases are so many and so large that each must make do with the trials of a costly one.
  bool has_too_much_listed() const {
    constexpr double most_bytes = 512 * mebibyte;
    double bytes = 0;
    for (const Sizes& sizes : op_.cases) bytes += static_cast<double>(case_of(sizes).tensor_bytes());
    return bytes * static_cast<double>(op_.dtypes.size()) > most_bytes;
  }

  void add_checked(const Case& sizes, CaseKind kind, const InputProfile& profile) {
    plan_.checked.push_back(plan_.trials.size());
    plan_.trials.push_back({{sizes.sizes, plan_.dtype, kind, profile.name}, sizes, profile, calls_to_pool(sizes)});
  }

  /// `count` profiles in turn, from the one numbered `first`.
  void add_hostile(const Case& sizes, CaseKind kind, size_t first, size_t count) {
    for (size_t i = 0; i < std::min(count, hostile_.size()); ++i)
      add_checked(sizes, kind, hostile_[(first + i) % hostile_.size()]);
  }

  /// A user's loop calls a kernel again and again on one set of tensors, which stay in the nearest cache that they fit.
  /// A batch needs new values for each call, so on a host it goes in windows that fit any core's second-level cache.
  Trial timed_trial(const Case& listed) const {
    Trial trial{.id = {listed.sizes, plan_.dtype, CaseKind::listed, normal_profile.name},
                .tensors = listed,
                .profile = normal_profile,
                .calls = calls_to_time(listed, timed_batch),
                .is_timed = true};
    if (!order_.takes_times) {
      trial.calls = calls_to_pool(listed);
      return trial;
    }
    if (!order_.keeps_caches_warm) {
      // A device's own clock reads each call alone, so a few are enough to even out its jitter.
      constexpr double calls_on_a_device = 16;
      trial.calls = std::max(calls_to_pool(listed), timed_batch.calls_of(listed, calls_on_a_device));
      return trial;
    }
    constexpr WorkBudget one_window{timed_batch.flops, mebibyte / 2};
    // Many cases share the bytes out: their truth must fit the cache, and their mean evens out the noise.
    constexpr double most_windows = 8;
    const double share = timed_batch.bytes / static_cast<double>(op_.cases.size() * op_.dtypes.size());
    const double bytes = std::clamp(share, one_window.bytes, most_windows * one_window.bytes);
    const size_t calls = calls_to_time(listed, {timed_batch.flops, bytes});
    trial.window = std::max(one_window.calls_of(listed, static_cast<double>(calls)), calls_to_pool(listed));
    trial.calls = calls / trial.window * trial.window;
    return trial;
  }

  /// An agent can learn any input of a quick verdict by printing it, and something of a final one's from a refusal. So
  /// a final verdict has inputs of its own, and new ones after each such refusal.
  std::string timed_salt() const {
    return order_.depth == Depth::quick ? "shown" : fmt::format("{} {}", order_.seed, order_.revealed_cases);
  }

  void add_timed_pools() {
    const bool is_too_much = has_too_much_listed();
    for (const Sizes& sizes : op_.cases) {
      Trial trial = timed_trial(case_of(sizes));
      std::vector<size_t>& pool = plan_.pools.emplace_back();
      while (pool.size() < (full_pool.covers(trial.tensors) && !is_too_much ? pool_size : costly_pool_size)) {
        trial.salt = fmt::format("pool {} {}", pool.size(), timed_salt());
        pool.push_back(plan_.trials.size());
        plan_.trials.push_back(trial);
      }
    }
  }

  void add_edge_cases() {
    for (size_t i = 0; i < edges_.size(); ++i) {
      const Case edge = case_of(edges_[i]);
      const size_t share = std::max(fewest_hostile_per_edge, hostile_edge_trials / edges_.size());
      add_checked(edge, CaseKind::edge, normal_profile);
      if (cheap_edge.covers(edge)) {
        add_hostile(edge, CaseKind::edge, i * share, share);
      } else {
        add_hostile(edge, CaseKind::edge, 0, fewest_hostile_per_edge);
      }
    }
  }

  /// A path that only the listed sizes take must be stable too. With no edge cases, these try every profile.
  void add_hostile_listed_cases() {
    const bool is_too_much = has_too_much_listed();
    for (size_t i = 0; i < op_.cases.size(); ++i) {
      const Case listed = case_of(op_.cases[i]);
      const bool is_costly = listed.flops > checked_batch.flops || is_too_much;
      const size_t usual = is_costly ? hostile_per_costly_listed_case : hostile_per_listed_case;
      add_hostile(listed, CaseKind::listed, is_too_much ? i : 0, edges_.empty() ? hostile_.size() : usual);
    }
  }

  void add_held_back_cases() {
    const std::vector<Sizes> held_back = held_back_cases(op_, order_.seed, held_back_count + order_.revealed_cases);
    for (size_t i = 0; i < held_back.size(); ++i) {
      if (std::ranges::contains(edges_, held_back[i])) continue;
      const Case secret = case_of(held_back[i]);
      add_checked(secret, CaseKind::held_back, normal_profile);
      // The first is nearly as large as the largest listed case.
      if (i > 0) add_hostile(secret, CaseKind::held_back, i, 1);
    }
  }

  const Operator& op_;
  const PlanOrder& order_;
  std::vector<InputProfile> hostile_;
  std::vector<Sizes> edges_;
  TrialPlan plan_;
};

}  // namespace

void require_room(const Operator& op, const Trial& trial, Direction direction) {
  // Beside the truth: the buffers of the kernel, the baseline and a rival.
  const double needed = truth_memory(trial, direction) + 3 * static_cast<double>(trial.tensors.tensor_bytes());
  if (needed <= machine_memory()) return;
  throw InputError({fs::path(op.origin) / "op.yaml"},
                   fmt::format("the case {} needs {} of memory to be judged, and this machine has {}",
                               describe_sizes(trial.id.dims), format_bytes(needed), format_bytes(machine_memory())));
}

bool Trial::is_light() const { return light_trial.covers(tensors, calls); }

double truth_memory(const Trial& trial, Direction direction) {
  double elements = 0;
  for (const TensorLayout& layout : trial.tensors.tensors) elements += static_cast<double>(layout.count * trial.calls);
  // Each element is a double in the shared buffer and again in each oracle, beside its truth. A gradient adds a
  // variable for each, and the tape.
  constexpr double forward_bytes_each = 32;
  constexpr double gradient_bytes_each = 80;
  constexpr double tape_bytes = 512 * mebibyte;
  return direction == Direction::forward ? forward_bytes_each * elements : gradient_bytes_each * elements + tape_bytes;
}

double machine_memory() {
  const double installed = static_cast<double>(sysconf(_SC_PHYS_PAGES)) * static_cast<double>(sysconf(_SC_PAGESIZE));
  return std::min(installed, CgroupLimits::of_this_process().memory_bytes.value_or(installed));
}

TrialPlan light_part(const TrialPlan& plan) {
  TrialPlan light{.dtype = plan.dtype};
  for (const size_t index : plan.checked) {
    if (!plan.trials[index].is_light()) continue;
    light.checked.push_back(light.trials.size());
    light.trials.push_back(plan.trials[index]);
  }
  return light;
}

TrialPlan plan_trials(const Operator& op, const PlanOrder& order, Dtype dtype) {
  return TrialPlanner(op, order, dtype).plan();
}

}  // namespace opsmith
