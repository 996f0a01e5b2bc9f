"""The example operators and their cpu kernels, as the clock's check calls them.

The signatures are written out here, and not taken from opsmith, so that the plain loop owes it nothing.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from resizing import Sizes

ELEMENT_BYTES = {"fp32": 4, "fp16": 2, "int32": 4, "int64": 8}


class Tensor(NamedTuple):
    name: str
    role: str  # in or out; a tensor that is changed in place is an output
    dtype: str
    shape: list[str]

    def count(self, sizes: Sizes) -> int:
        return math.prod(sizes[dim] for dim in self.shape)


def tensors(role: str, names: str, shape: str, dtype: str = "fp32") -> list[Tensor]:
    return [Tensor(name, role, dtype, shape.split()) for name in names.split()]


@dataclass
class Example:
    name: str
    tensors: list[Tensor]
    case: Callable[[int], Sizes]  # the tensors' bytes and the work both grow in proportion to its argument
    kernels: dict[str, list[str]]  # the files and folders of each, relative to the example
    backward: bool = False
    dtype: str = "fp32"
    attributes: dict[str, float | bool] = field(default_factory=dict)
    derived: Sizes = field(default_factory=dict)  # sizes that op::Args has and a case does not list

    @property
    def label(self) -> str:
        return self.name + ("-backward" if self.backward else "")

    def tensor_bytes(self, case: Sizes) -> int:
        return sum(tensor.count(case | self.derived) * ELEMENT_BYTES[tensor.dtype] for tensor in self.tensors)

    def case_of_bytes(self, wanted: int) -> Sizes:
        smallest = self.tensor_bytes(self.case(1))
        step = self.tensor_bytes(self.case(2)) - smallest
        return self.case(max(1, 1 + (wanted - smallest) // step))


def folders(*names: str) -> dict[str, list[str]]:
    return {name: [name] for name in names}


def recorded(phase: str, *attempts: int) -> dict[str, list[str]]:
    return {f"{phase.split('-')[1]}-{attempt}": [f"recording/{phase}/{attempt:03}/kernel"] for attempt in attempts}


def rows(count: int) -> Sizes:
    return {"rows": count, "cols": 1024}


def elements(blocks: int) -> Sizes:
    return {"n": 1024 * blocks}


def heads(count: int) -> Sizes:
    return {"heads": count, "seq": 16, "dim": 64}


GRID, HEADS = "rows cols", "heads seq dim"
EXAMPLES = [
    Example("rmsnorm", tensors("in", "x", GRID) + tensors("in", "weight", "cols") + tensors("out", "y", GRID), rows,
            folders("source", "optimized") | recorded("2-optimize", 1, 2), attributes={"eps": 1e-5}),
    Example("rmsnorm", tensors("in", "x grad_y", GRID) + tensors("in", "weight", "cols")
            + tensors("out", "grad_x", GRID) + tensors("out", "grad_weight", "cols"), rows,
            folders("optimized-backward") | recorded("3-backward", 1), backward=True, attributes={"eps": 1e-5}),
    Example("softmax", tensors("in", "x", GRID) + tensors("out", "y", GRID), rows,
            folders("source", "optimized") | recorded("1-port", 1)),
    Example("softmax", tensors("in", "x grad_y", GRID) + tensors("out", "grad_x", GRID), rows,
            folders("optimized-backward"), backward=True),
    Example("gelu", tensors("in", "x", "n") + tensors("out", "y", "n"), elements, folders("kernel", "optimized")),
    Example("matmul", tensors("in", "a", "M K") + tensors("in", "b", "K N") + tensors("out", "c", "M N"),
            lambda count: {"M": 8 * count, "K": 64, "N": 64}, folders("source", "optimized")),
    Example("batch_matmul", tensors("in", "a", "batch M K") + tensors("in", "b", "batch K N")
            + tensors("in", "bias", "absent") + tensors("out", "c", "batch M N"),
            lambda count: {"batch": count, "M": 32, "K": 32, "N": 32}, folders("kernel"), derived={"absent": 0},
            attributes=dict.fromkeys(["transpose_a", "transpose_b", "broadcast_b", "has_bias"], False)),
    Example("attention", tensors("in", "q k v", HEADS) + tensors("out", "o", HEADS)
            + tensors("out", "lse", "heads seq"), heads, folders("kernel")),
    Example("attention", tensors("in", "q k v o grad_o", HEADS) + tensors("in", "lse", "heads seq")
            + tensors("out", "grad_q grad_k grad_v", HEADS), heads, folders("kernel-backward"), backward=True),
    Example("topk", tensors("in", "x", GRID) + tensors("out", "values", "rows k")
            + tensors("out", "indices", "rows k", "int32"), lambda count: rows(count) | {"k": 8}, folders("kernel")),
    Example("kv_cache", tensors("in", "key value", "tokens width", "fp16") + tensors("in", "slot", "tokens", "int64")
            + tensors("out", "key_cache value_cache", "slots width", "fp16"),
            lambda count: {"tokens": count, "slots": count, "heads": 8, "dim": 64}, folders("kernel"), dtype="fp16",
            derived={"width": 8 * 64}),
    Example("gemv", tensors("in", "a", GRID) + tensors("in", "x", "cols") + tensors("out", "y", "rows"), rows,
            {"source": ["source", "adapter.cpp"]}),
    Example("l2norm", tensors("in", "x", GRID) + tensors("out", "y", GRID), rows, folders("source"),
            attributes={"eps": 1e-12}),
]
