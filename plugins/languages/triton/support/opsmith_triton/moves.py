"""Fills and copies: all that PyTorch may do for a kernel. Each becomes a launch of a Triton kernel of ours."""

import dataclasses
import math
from typing import List, Optional, Sequence, Set, Tuple, Union

import triton
import triton.language as tl

from .trace import Buffer, Launch, Pointer, address_of, buffer_at

BLOCK = 2048


@triton.jit  # type: ignore[untyped-decorator]
def _offsets(index: tl.tensor, shape: tl.tuple, strides: tl.tuple) -> tl.tensor:
    offsets = 0
    for axis in tl.static_range(len(shape) - 1, 0, -1):
        offsets += index % shape[axis] * strides[axis]
        index = index // shape[axis]
    return offsets + index * strides[0]


@triton.jit(do_not_specialize=["bits"])  # type: ignore[untyped-decorator]
def opsmith_fill(to: tl.tensor, bits: tl.tensor, count: tl.tensor, shape: tl.tuple, to_strides: tl.tuple,
                 BLOCK: tl.constexpr) -> None:
    index = tl.program_id(0).to(tl.int64) * BLOCK + tl.arange(0, BLOCK)
    tl.store(to + _offsets(index, shape, to_strides), bits.to(to.dtype.element_ty), mask=index < count)


@triton.jit  # type: ignore[untyped-decorator]
def opsmith_copy(to: tl.tensor, source: tl.tensor, count: tl.tensor, shape: tl.tuple, to_strides: tl.tuple,
                 source_strides: tl.tuple, BLOCK: tl.constexpr) -> None:
    index = tl.program_id(0).to(tl.int64) * BLOCK + tl.arange(0, BLOCK)
    values = tl.load(source + _offsets(index, shape, source_strides), mask=index < count)
    tl.store(to + _offsets(index, shape, to_strides), values.to(to.dtype.element_ty), mask=index < count)


@dataclasses.dataclass(frozen=True)
class View:
    start: Pointer
    strides: Tuple[int, ...]

    @property
    def buffer(self) -> int:
        return int(buffer_at(self.start.address))


@dataclasses.dataclass
class Move:
    shape: Tuple[int, ...]
    to: View
    source: Union[View, int]  # an int is the bits of the value to fill with, and `to` then has an integer dtype
    place: Optional[str]

    def launch(self) -> Launch:
        views = [self.to, self.source] if isinstance(self.source, View) else [self.to]
        shape, strides = _merged_axes(self.shape, views)
        count = math.prod(shape)
        arguments = {"to": self.to.start, "count": count, "shape": shape, "to_strides": strides[0], "BLOCK": BLOCK}
        if isinstance(self.source, View):
            function = opsmith_copy
            arguments.update(source=self.source.start, source_strides=strides[1])
        else:
            function = opsmith_fill
            arguments.update(bits=self.source)
        return Launch(function, (triton.cdiv(count, BLOCK), 1, 1), arguments, {}, self.place)


Step = Union[Launch, Move]


def _merged_axes(shape: Sequence[int], views: List[View]) -> Tuple[Tuple[int, ...], List[Tuple[int, ...]]]:
    """The same elements with as few axes as can be, in the order in which the first view has them in memory."""
    axes = [(size, [view.strides[axis] for view in views]) for axis, size in enumerate(shape) if size != 1]
    merged: List[Tuple[int, List[int]]] = []
    for size, strides in sorted(axes, key=lambda axis: -axis[1][0]):
        continues_last = bool(merged) and merged[-1][1] == [size * stride for stride in strides]
        merged.append((size * merged.pop()[0] if continues_last else size, strides))
    merged = merged or [(1, [1] * len(views))]
    return tuple(size for size, _ in merged), list(zip(*(strides for _, strides in merged)))


def _written_buffers(step: Step) -> Set[int]:
    """A kernel may write to any that it is given."""
    return {step.to.buffer} if isinstance(step, Move) else {buffer_at(address) for address in step.addresses()}


def _used_buffers(step: Step) -> Set[int]:
    is_copy = isinstance(step, Move) and isinstance(step.source, View)
    return _written_buffers(step) | ({step.source.buffer} if is_copy else set())  # type: ignore[union-attr]


def _copies_whole_buffer(move: Move, source: View, buffers: List[Buffer]) -> bool:
    shape, strides = _merged_axes(move.shape, [move.to, source])
    size = shape[0] * source.start.dtype.itemsize
    return strides == [(1,), (1,)] and source.start.dtype == move.to.start.dtype and all(
        view.start.address == address_of(view.buffer) and buffers[view.buffer].size == size
        for view in (move.to, source))


def _can_write_in_place(steps: List[Step], at: int, buffers: List[Buffer]) -> bool:
    """Whether this step only hands over a finished allocation, which could have been the output from the start."""
    move = steps[at]
    if not isinstance(move, Move) or not isinstance(move.source, View):
        return False
    output, allocation = move.to.buffer, move.source.buffer
    if buffers[output].field != output or buffers[allocation].field is not None:
        return False
    before, after = steps[:at], steps[at + 1:]
    return (_copies_whole_buffer(move, move.source, buffers)
            and not any(output in _used_buffers(step) for step in before)
            and not any({output, allocation} & _written_buffers(step) for step in after))


def as_launches(steps: List[Step], buffers: List[Buffer]) -> List[Launch]:
    """PyTorch code returns its results, and a user pays for no copy of them. So neither does a kernel that ends with
    `a.y.copy_(y)`: its `y` is placed in `a.y`, by a change to `buffers`."""
    launches = []
    for at, step in enumerate(steps):
        if isinstance(step, Launch):
            launches.append(step)
        elif isinstance(step.source, View) and _can_write_in_place(steps, at, buffers):
            buffers[step.source.buffer].field = step.to.buffer
        elif math.prod(step.shape) > 0:
            launches.append(step.launch())
    return launches
