#include "oracle/tape.h"

#include <atomic>
#include <cmath>
#include <csignal>
#include <functional>
#include <limits>
#include <utility>

#include "support/testing.h"

namespace opsmith::test {
namespace {

using oracle::Id;
using DoubleTape = oracle::Tape<double>;
using Recorder = std::function<Id(Id, double, Id, double)>;
/// Does its operations through the recorder, and returns its outputs.
using Computation = std::function<std::vector<Id>(const Recorder&)>;

constexpr oracle::TapeSizes tiny_tape{.window = 500, .group = 64, .chunk = 16};
constexpr uint64_t input_count = 5;

double upstream_of(size_t output) { return static_cast<double>(output % 7) - 2.5; }

/// Each input's gradient, and then its sum of squares.
std::vector<double> taped_gradient(DoubleTape& tape, const Computation& computation, uint64_t leaves = input_count) {
  std::vector<Id> outputs;
  const auto list_seeds = [&] {
    std::vector<DoubleTape::Seed> seeds;
    seeds.reserve(outputs.size());
    for (const Id output : outputs) seeds.push_back({output, upstream_of(seeds.size())});
    return seeds;
  };
  tape.differentiate(leaves, [&] { outputs = computation(std::bind_front(&DoubleTape::record, &tape)); }, list_seeds);
  std::vector<double> gradient;
  for (Id leaf = 1; leaf <= leaves; ++leaf)
    gradient.insert(gradient.end(), {tape.adjoint_of_leaf(leaf).value, tape.adjoint_of_leaf(leaf).squares});
  return gradient;
}

/// The same by forward differentiation, one input at a time, which needs no tape.
std::vector<double> forward_gradient(const Computation& computation) {
  std::vector<double> gradient;
  for (Id leaf = 1; leaf <= input_count; ++leaf) {
    std::vector<double> slopes(1 + input_count);
    slopes[leaf] = 1;
    std::vector<double> squares = slopes;
    const std::vector<Id> outputs = computation([&](Id left, double by_left, Id right, double by_right) {
      slopes.push_back(slopes[left] * by_left + slopes[right] * by_right);
      squares.push_back(squares[left] * by_left * by_left + squares[right] * by_right * by_right);
      return slopes.size() - 1;
    });
    double total = 0;
    double total_squares = 0;
    for (size_t i = 0; i < outputs.size(); ++i) {
      total += slopes[outputs[i]] * upstream_of(i);
      total_squares += squares[outputs[i]] * upstream_of(i) * upstream_of(i);
    }
    gradient.insert(gradient.end(), {total, total_squares});
  }
  return gradient;
}

void expect_true_gradient(DoubleTape& tape, const Computation& computation) {
  const std::vector<double> expected = forward_gradient(computation);
  const std::vector<double> actual = taped_gradient(tape, computation);
  ASSERT_GT(expected[1], 0);
  for (size_t i = 0; i < expected.size(); ++i)
    EXPECT_NEAR(actual[i], expected[i], 1e-9 * (1 + std::abs(expected[i]))) << "entry " << i;
}

/// Rows that share nothing but the inputs, each with a sum that all of its outputs use.
Computation independent_rows(int rows, int length) {
  return [=](const Recorder& record) {
    std::vector<Id> outputs;
    for (int row = 0; row < rows; ++row) {
      Id sum = 0;
      for (int i = 0; i < length; ++i)
        sum = record(sum, 1, record(1 + i % input_count, 0.5, 1 + row % input_count, -0.25), 1);
      for (int i = 0; i < length; ++i) outputs.push_back(record(sum, 0.125, 1 + i % input_count, row));
    }
    return outputs;
  };
}

/// Each step reaches back to a third of the way, so every output depends on the first operation.
Computation far_recurrence(int steps) {
  return [=](const Recorder& record) {
    std::vector<Id> history{1};
    for (int step = 1; step < steps; ++step) {
      const Id mixed = record(history.back(), 0.5, history[step / 3], 0.25);
      history.push_back(record(mixed, 1, 1 + step % input_count, 0.125));
    }
    std::vector<Id> outputs;
    for (int step = steps - 1; step >= 0; step -= 10) outputs.push_back(history[step]);
    return outputs;
  };
}

/// Each output shares operations with its neighbours, so there is no place to cut the computation.
Computation sliding_filter(int steps, int reach) {
  return [=](const Recorder& record) {
    std::vector<Id> terms;
    std::vector<Id> outputs;
    for (int step = 0; step < steps; ++step) {
      terms.push_back(record(1 + step % input_count, 0.5, 0, 0));
      outputs.push_back(record(terms.back(), 1, terms[std::max(0, step - reach)], -0.75));
    }
    return outputs;
  };
}

/// Wraps a computation to count the most processes that are in it at once, and all operations in any process.
class ProcessCounter {
 public:
  ProcessCounter() { counts_.reserve(1); }

  Computation watching(const Computation& computation) {
    return [=, this](const Recorder& record) {
      return computation([&](Id left, double by_left, Id right, double by_right) {
        const Id result = record(left, by_left, right, by_right);
        // A checkpoint waits for its only child, so the processes that are alive form one line of descent.
        if (const pid_t pid = getpid(); std::exchange(pid_, pid) != pid) ++generation_;
        if (generation_ > counts_[0].generations) counts_[0].generations = generation_;
        ++counts_[0].operations;
        return result;
      });
    };
  }
  uint64_t most_children() const { return counts_[0].generations; }
  uint64_t operations() const { return counts_[0].operations; }

 private:
  struct Counts {
    std::atomic<uint64_t> generations, operations;
  };
  oracle::Pages<Counts> counts_{oracle::Forks::share};
  pid_t pid_ = getpid();
  uint64_t generation_ = 0;
};

TEST(Tape, RowsOfAnyLengthGiveTheTrueGradient) {
  DoubleTape tape(tiny_tape);
  for (const int length : {1, 2, 5, 21, 22, 70, 83, 200}) {
    SCOPED_TRACE(length);
    expect_true_gradient(tape, independent_rows(23, length));
  }
}

TEST(Tape, OverlappingStretchesGiveTheTrueGradient) {
  DoubleTape tape(tiny_tape);
  for (const int reach : {1, 7, 30, 110, 300}) {
    SCOPED_TRACE(reach);
    expect_true_gradient(tape, sliding_filter(1500, reach));
  }
}

TEST(Tape, CheckpointsGiveTheTrueGradient) {
  DoubleTape tape(tiny_tape);
  for (const int steps : {250, 251, 252, 501, 3000}) {
    SCOPED_TRACE(steps);
    expect_true_gradient(tape, far_recurrence(steps));
  }
}

TEST(Tape, ShortStretchesNeedTwoPassesAndNoProcess) {
  DoubleTape tape(tiny_tape);
  ProcessCounter counter;
  taped_gradient(tape, counter.watching(independent_rows(400, 50)));
  EXPECT_EQ(counter.most_children(), 0);
  EXPECT_EQ(counter.operations(), 2 * 400 * 150);
}

TEST(Tape, ManyWindowsNeedFewProcessesAndFewRepeats) {
  constexpr int windows = 200;
  constexpr uint64_t operations = windows * tiny_tape.window;
  DoubleTape tape(tiny_tape);
  ProcessCounter counter;
  const Computation computation = far_recurrence(operations / 2);
  EXPECT_THAT(taped_gradient(tape, counter.watching(computation)),
              ::testing::Pointwise(::testing::DoubleNear(1e-6), forward_gradient(computation)));
  EXPECT_GT(counter.most_children(), 1);
  EXPECT_LE(counter.most_children(), oracle::Checkpoints::max_processes);
  // The survey, the recording, and at most four runs past each window.
  EXPECT_LE(counter.operations(), 6 * operations);
}

TEST(Tape, TermsThatCancelKeepTheirSize) {
  DoubleTape tape(tiny_tape);
  // x - x, as at a softmax's maximum
  const Computation difference = [](const Recorder& record) { return std::vector{record(1, 1, 1, -1)}; };
  EXPECT_THAT(taped_gradient(tape, difference, 1), ::testing::ElementsAre(0, 2 * upstream_of(0) * upstream_of(0)));
}

TEST(Tape, AnUnusedInfiniteSlopeSpoilsNothing) {
  DoubleTape tape(tiny_tape);
  const Computation computation = [](const Recorder& record) {
    record(1, std::numeric_limits<double>::infinity(), 0, 0);
    return std::vector<Id>{record(1, 2, 0, 0), 0, 1};
  };
  EXPECT_EQ(taped_gradient(tape, computation, 1)[0], 2 * upstream_of(0) + upstream_of(2));
}

TEST(Tape, AComputationWithMoreInputsLeavesNothingBehind) {
  DoubleTape tape(tiny_tape);
  taped_gradient(tape, [](const Recorder& record) { return std::vector{record(20, 1, 90, 1)}; }, 100);
  expect_true_gradient(tape, independent_rows(9, 40));
}

TEST(Tape, ARefusedAllocationIsTheMachinesFault) {
  const auto without_memory = [] {
    DoubleTape tape({.window = uint64_t{1} << 58U});  // more than any address space
    taped_gradient(tape, independent_rows(1, 1));
  };
  EXPECT_EXIT(without_memory(), ::testing::ExitedWithCode(EX_UNAVAILABLE), "mmap");
}

TEST(Tape, AKilledCheckpointIsTheMachinesFault) {
  const auto with_children_killed = [] {
    DoubleTape tape(tiny_tape);
    taped_gradient(tape, [first = getpid()](const Recorder& record) {
      return far_recurrence(2000)([&](Id left, double by_left, Id right, double by_right) {
        if (getpid() != first && left > 2 * tiny_tape.window) raise(SIGKILL);  // as when memory runs out
        return record(left, by_left, right, by_right);
      });
    });
  };
  EXPECT_EXIT(with_children_killed(), ::testing::ExitedWithCode(EX_UNAVAILABLE), "a checkpoint");
}

}  // namespace
}  // namespace opsmith::test
