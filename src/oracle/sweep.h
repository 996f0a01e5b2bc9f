#pragma once

// The reverse sweep: the chain rule over recorded operations, from the last to the first.

#include <stdint.h>

namespace opsmith::oracle {

/// Names a value. 0 is any constant, the inputs follow from 1, and then the results of operations.
using Id = uint64_t;

/// One operation: its operands, and its derivative by each.
template <class Scalar>
struct Node {
  Id left, right;
  Scalar by_left, by_right;
};

/// `squares` adds up the squares of the terms that `value` adds. So it keeps their size where they cancel, and
/// rounding errors are in proportion to its root in whatever order a kernel does the sums.
template <class Scalar>
struct Adjoint {
  Scalar value = 0;
  double squares = 0;

  void add(const Adjoint& other, Scalar factor) {
    value += other.value * factor;
    squares += other.squares * (double{factor} * factor);
  }
};

/// A sweep reads this many adjoints below its first operation, so so many ids must exist there.
constexpr uint64_t sweep_lookahead = 2;

/// Passes the adjoints of the operations from `begin` to `end` on to their operands, and leaves zeros in their place.
/// `nodes` starts with the operation `begin`, and `adjoint_of` gives a reference for an id.
template <class Scalar, class AdjointOf>
void sweep(const Node<Scalar>* nodes, Id begin, Id end, AdjointOf adjoint_of) {
  const auto take = [&](Id id) {
    Adjoint<Scalar>& place = adjoint_of(id);
    const Adjoint<Scalar> adjoint = place;
    place = {};
    return adjoint;
  };
  // Most operands are one of the two results before, as in `sum += a * b`. Their adjoints are kept in registers,
  // since otherwise each step of a sum would wait for the store of the last.
  Adjoint<Scalar> previous = take(end - 1);
  Adjoint<Scalar> before_previous = take(end - 2);
  for (Id id = end; id-- > begin;) {
    const Adjoint<Scalar> adjoint = previous;
    previous = before_previous;
    before_previous = take(id - 2);
    // An unused result passes on nothing, even where its derivative is infinite.
    if (adjoint.squares == 0 && adjoint.value == 0) continue;
    const auto pass_on = [&](Id operand, Scalar slope) {
      if (operand == id - 1) {
        previous.add(adjoint, slope);
      } else if (operand == id - 2) {
        before_previous.add(adjoint, slope);
      } else if (operand != 0) {
        adjoint_of(operand).add(adjoint, slope);
      }
    };
    const Node<Scalar>& node = nodes[id - begin];
    pass_on(node.left, node.by_left);
    pass_on(node.right, node.by_right);
  }
  adjoint_of(begin - 1) = previous;
  adjoint_of(begin - 2) = before_previous;
}

}  // namespace opsmith::oracle
