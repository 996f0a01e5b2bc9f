"""What one call of a host function did: the memory that it had, and its launches.

No tensor has a real address while a call is recorded. Each buffer gets a made-up one instead, so far from the next that
any address, even one well out of bounds, tells which buffer it was computed from.
"""

import dataclasses
from typing import Any, Dict, Iterator, List, Optional, Tuple

from triton.tools.tensor_descriptor import TensorDescriptor

FIRST_ADDRESS = 0x5A << 56
SPACING_BITS = 40


def address_of(buffer: int) -> int:
    return FIRST_ADDRESS + (buffer << SPACING_BITS)


def buffer_at(address: Any) -> Any:
    """The number of the buffer whose start is nearest. It takes an int, or an array of int64."""
    return (address - FIRST_ADDRESS + (1 << (SPACING_BITS - 1))) >> SPACING_BITS


@dataclasses.dataclass(frozen=True)
class Pointer:
    """A tensor as a launch sees it. Triton takes anything with `dtype` and `data_ptr` for one."""

    address: int
    dtype: Any

    def data_ptr(self) -> int:
        return self.address


@dataclasses.dataclass
class Buffer:
    name: str  # for messages
    size: int  # in bytes
    is_writable: bool = True
    field: Optional[int] = None  # the tensor of op::Args that holds it; None: it lies in the workspace


@dataclasses.dataclass
class Launch:
    function: Any  # what triton.jit made
    grid: Tuple[int, ...]  # of three numbers
    arguments: Dict[str, Any]  # by parameter, with a Pointer for each tensor
    options: Dict[str, Any]  # such as num_warps
    place: Optional[str]  # FILE:LINE

    def addresses(self) -> Iterator[int]:
        pending = list(self.arguments.values())
        while pending:
            value = pending.pop()
            if isinstance(value, tuple):
                pending.extend(value)
            elif isinstance(value, TensorDescriptor):
                yield value.base.address
            elif isinstance(value, Pointer):
                yield value.address
            elif isinstance(value, int) and value >= FIRST_ADDRESS:  # from data_ptr()
                yield value


@dataclasses.dataclass
class Trace:
    buffers: List[Buffer]  # the tensors of op::Args in their order, and then what the call allocated
    launches: List[Launch]

    def holds(self, address: int) -> bool:
        return bool(0 <= buffer_at(address) < len(self.buffers))
