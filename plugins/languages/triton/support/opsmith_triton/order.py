"""What the engine asks for: one operator's calls in one dtype, on one kind of card. It arrives as order.json."""

import dataclasses
import json
import pathlib
from typing import Any, Dict, List, Mapping, Optional, Union

Number = Union[bool, int, float]


@dataclasses.dataclass(frozen=True)
class Card:
    name: str
    architecture: int  # 90 for sm_90
    processors: int

    @property
    def shared_memory(self) -> int:
        """The bytes that one block may have, by the CUDA programming guide's table of compute capabilities."""
        kibibytes = {70: 96, 75: 64, 80: 163, 87: 163, 90: 227, 100: 227, 103: 227, 110: 227}
        return 1024 * kibibytes.get(self.architecture, 99)


@dataclasses.dataclass(frozen=True)
class TensorField:
    name: str
    role: str  # input, output or inout
    dtype: str  # as op.yaml spells it


@dataclasses.dataclass(frozen=True)
class Call:
    sizes: Dict[str, Number]  # the dimensions and attributes
    shapes: List[Optional[List[int]]]  # of each tensor; None for one that is absent
    is_listed: bool = False

    def __str__(self) -> str:
        return " ".join(f"{name}={value}" for name, value in sorted(self.sizes.items()))


@dataclasses.dataclass(frozen=True)
class Order:
    entry: str  # the kernel's file that defines `kernel` or `ModelNew`
    card: Card
    is_gradient: bool
    is_interpreted: bool
    model: Optional[str]  # the source of a PyTorch reference
    tensors: List[TensorField]  # the first fields of op::Args
    scalars: Dict[str, str]  # the next ones, each with its code in the module `struct`
    calls: List[Call]

    @property
    def workspace_field(self) -> int:
        """op::Args ends with the stream and the workspace."""
        return len(self.tensors) + len(self.scalars) + 1


def parse_order(given: Mapping[str, Any]) -> Order:
    return Order(entry=given["entry"], card=Card(**given["card"]), is_gradient=given["is_gradient"],
                 is_interpreted=given["is_interpreted"], model=given.get("model"),
                 tensors=[TensorField(**each) for each in given["tensors"]], scalars=dict(given["scalars"]),
                 calls=[Call(**each) for each in given["calls"]])


def read_order(path: pathlib.Path) -> Order:
    return parse_order(json.loads(path.read_text()))
