#include "op/generated_cases.h"

#include <algorithm>
#include <cmath>
#include <functional>

#include "op/case.h"
#include "op/random.h"

namespace opsmith {
namespace {

/// The work of a case in one number: a byte costs the engine about as much as 64 FLOPs.
double case_cost(const Operator& op, const Sizes& sizes) {
  const Case made = make_case(op, Direction::forward, sizes, Dtype::fp32);
  return made.flops + 64 * static_cast<double>(made.tensor_bytes());
}

/// The allowed size that is nearest to `wanted`.
int64_t nearest_size(const Dim& dim, int64_t wanted) {
  if (!dim.values.empty())
    return *std::ranges::min_element(dim.values, {}, [&](int64_t size) { return std::abs(size - wanted); });
  return std::clamp(wanted / dim.multiple_of * dim.multiple_of, dim.min, dim.max);
}

int64_t smallest_non_empty(const Dim& dim) {
  const auto positive = std::ranges::upper_bound(dim.values, 0);
  return positive != dim.values.end() ? *positive : nearest_size(dim, dim.multiple_of);
}

class CaseSearch {
 public:
  using Pick = std::function<int64_t(const Dim&)>;

  CaseSearch(const Operator& op, const Strings& seed) : op_(op), random_(seed) {}

  Random& random() { return random_; }

  /// Sizes that keep `fixed`, take the rest from `pick`, satisfy op.yaml and cost at most `budget`. Where the
  /// picks break a constraint, more and more of them are drawn from wider ranges or from a listed case.
  std::optional<Sizes> find(const Sizes& fixed, const Pick& pick, double budget) {
    constexpr int tries = 300;
    for (int attempt = 0; attempt < tries; ++attempt) {
      Sizes given = fixed;
      for (const Attribute& attribute : op_.attrs) given.emplace(attribute.name, any_of(attribute.values));
      for (const Dim& dim : op_.dims) {
        const bool strays = random_.between(0, 29) < std::min(attempt, 20);
        if (!dim.derived) given.emplace(dim.name, nearest_size(dim, strays ? stray(dim, given, attempt) : pick(dim)));
      }
      try {
        Sizes sizes = complete_sizes(op_, given);
        if (case_cost(op_, sizes) <= budget) return sizes;
      } catch (const InputError&) {
        continue;  // outside op.yaml's constraints
      }
    }
    return std::nullopt;
  }

  /// Log-uniform, up to `steps` allowed sizes above the smallest that is not empty.
  int64_t spread(const Dim& dim, double steps) {
    if (!dim.values.empty()) return any_of(dim.values);
    const int64_t low = smallest_non_empty(dim);
    const int64_t room = (dim.max - low) / dim.multiple_of;
    const double drawn = std::pow(std::min(steps, static_cast<double>(room)) + 2, random_.uniform());
    return low + (static_cast<int64_t>(drawn) - 1) * dim.multiple_of;
  }

  template <class T>
  T any_of(const std::vector<T>& choices) {
    return choices[random_.bits() % choices.size()];
  }

 private:
  int64_t stray(const Dim& dim, const Sizes& given, int attempt) {
    const int64_t way = random_.between(0, 5);
    if (way == 0 && attempt > 60) return any_of(op_.cases).at(dim.name).integer();
    if (way == 1) {
      // Constraints mostly ask for an equal size, or a multiple.
      const Dim& other = op_.dims[random_.bits() % op_.dims.size()];
      if (given.contains(other.name)) return given.at(other.name).integer() * random_.between(1, 2);
    }
    return spread(dim, std::pow(2, 1 + attempt / 16.0));
  }

  const Operator& op_;
  Random random_;
};

/// Enough for a few cache blocks in every dimension, and about a millisecond to judge.
constexpr double small_budget = 0x1p25;

const Sizes& largest_listed(const Operator& op) {
  return *std::ranges::max_element(op.cases, {}, [&](const Sizes& sizes) { return case_cost(op, sizes); });
}

/// What a case may cost where op.yaml allows nothing small.
double large_budget(const Operator& op) { return std::max(0x1p32, case_cost(op, largest_listed(op))); }

void add_new(std::vector<Sizes>& cases, const Operator& op, const std::optional<Sizes>& sizes) {
  if (sizes && !std::ranges::contains(cases, *sizes) && !std::ranges::contains(op.cases, *sizes))
    cases.push_back(*sizes);
}

/// Every combination of the attributes' values while they are few, and at least each value once.
std::vector<Sizes> listed_values(const Operator& op) {
  std::vector<Sizes> choices{{}};
  std::vector<Sizes> singles;
  for (const Attribute& attribute : op.attrs) {
    const bool combines = choices.size() * attribute.values.size() <= 16;
    std::vector<Sizes> longer;
    for (const Value& value : attribute.values) {
      if (!combines) singles.push_back({{attribute.name, value}});
      for (Sizes choice : choices) {
        choice[attribute.name] = value;
        longer.push_back(std::move(choice));
      }
    }
    if (combines) choices = std::move(longer);
  }
  for (const Dim& dim : op.dims) {
    for (const int64_t size : dim.values) singles.push_back({{dim.name, size}});
  }
  choices.append_range(singles);
  return choices;
}

}  // namespace

std::vector<Sizes> edge_cases(const Operator& op) {
  CaseSearch search(op, {"edges"});
  const double budget = large_budget(op);
  const auto few = [&](const Dim& dim) {
    return smallest_non_empty(dim) + search.random().between(1, 2) * dim.multiple_of;
  };
  const auto odd = [&](const Dim& dim) {
    return smallest_non_empty(dim) + 2 * search.spread({.min = 1, .max = 36}, 36) * dim.multiple_of;
  };
  const auto small_first = [&](const Sizes& fixed, const CaseSearch::Pick& pick, const CaseSearch::Pick& otherwise) {
    const auto sizes = search.find(fixed, pick, small_budget);
    return sizes ? sizes : search.find(fixed, otherwise, budget);
  };
  std::vector<Sizes> cases;
  add_new(cases, op, search.find({}, [](const Dim& dim) { return dim.min; }, budget));
  add_new(cases, op, search.find({}, smallest_non_empty, budget));
  for (const Dim& dim : op.dims) {
    if (dim.derived || dim.min == dim.max) continue;
    add_new(cases, op, small_first({{dim.name, dim.min}}, odd, few));
    // A maximum that is too costly even with the others small is halved until it is not.
    std::optional<Sizes> large;
    for (int64_t size = dim.max; !large && size > dim.min; size /= 2)
      large = small_first({{dim.name, nearest_size(dim, size)}}, few, smallest_non_empty);
    add_new(cases, op, large);
  }
  for (const Sizes& fixed : listed_values(op)) add_new(cases, op, small_first(fixed, odd, few));
  return cases;
}

std::vector<Sizes> held_back_cases(const Operator& op, const std::string& seed, int count) {
  const Sizes& largest = largest_listed(op);
  std::vector<Sizes> cases;
  for (int index = 0; index < count; ++index) {
    CaseSearch search(op, {seed, std::to_string(index)});
    const auto near_largest = [&](const Dim& dim) {
      const int64_t size = largest.at(dim.name).integer();
      return size - std::min(size / dim.multiple_of / 4, 1 + 2 * search.random().between(0, 7)) * dim.multiple_of;
    };
    // The larger of two draws, or most would fall below one vector's width.
    const auto anywhere = [&](const Dim& dim) { return std::max(search.spread(dim, 1500), search.spread(dim, 40)); };
    add_new(cases, op,
            index == 0 ? search.find({}, near_largest, large_budget(op))
                       : search.find({}, anywhere, std::max(small_budget, case_cost(op, largest) / 256)));
  }
  return cases;
}

}  // namespace opsmith
