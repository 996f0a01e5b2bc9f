"""Every load, store and atomic of Triton's interpreter, checked against the buffer that its pointer came from."""

from typing import Any, List

import numpy as np
import triton.language as tl
from triton._C.libtriton import interpreter as native
from triton._C.libtriton import ir
from triton.runtime import interpreter
from triton.runtime.interpreter import InterpreterBuilder, TensorHandle

from .narrow_floats import from_bits, is_narrow, storage_of, to_bits
from .trace import Buffer, address_of, buffer_at


class KernelFault(Exception):
    """What would be a fault on a GPU too. `kind` is one of the evidence's kinds of fault."""

    def __init__(self, kind: str, cause: str) -> None:
        super().__init__(cause)
        self.kind = kind


class Accesses:
    """Kernels compute with made-up addresses (see trace.py), which become real ones only here."""

    def __init__(self) -> None:
        self._buffers: List[Buffer] = []
        self._shifts = np.zeros(0, dtype=np.int64)
        builder = interpreter.interpreter_builder
        builder.create_masked_load, builder.create_masked_store = self._load, self._store
        builder.create_atomic_rmw, builder.create_atomic_cas = self._update, self._compare_and_swap

    def place(self, buffers: List[Buffer], starts: List[int]) -> None:
        self._buffers = buffers
        self._shifts = np.array([start - address_of(number) for number, start in enumerate(starts)], dtype=np.int64)

    def _check(self, low: int, high: int, size: int, writes: bool) -> None:
        """`low` and `high` are the first and the last element's address, near one buffer."""
        number, verb = buffer_at(low), "writes" if writes else "reads"
        if not 0 <= number < len(self._buffers):
            raise KernelFault("out_of_bounds", f"it {verb} through a pointer that is near no tensor")
        buffer = self._buffers[number]
        before, past = address_of(number) - low, high + size - address_of(number) - buffer.size
        if before > 0 or past > 0:
            count = -(-(before if before > 0 else past) // size)
            where = "before the start" if before > 0 else "past the end"
            raise KernelFault("out_of_bounds", f"it {verb} {count} element{'s' * (count > 1)} {where} of {buffer.name}")
        if writes and not buffer.is_writable:
            raise KernelFault("input_modified", f"it writes to {buffer.name}")

    def _real(self, pointers: Any, mask: Any, writes: bool) -> Any:
        addresses = pointers.data.astype(np.int64)
        active = addresses[np.broadcast_to(mask, addresses.shape).astype(bool, copy=False)]
        if active.size == 0:
            return pointers.data
        size = max(1, pointers.get_element_ty().primitive_bitwidth // 8)
        low, high = int(active.min()), int(active.max())
        if buffer_at(low) == buffer_at(high):
            self._check(low, high, size, writes)
            return (addresses + self._shifts[buffer_at(low)]).view(np.uint64)
        for number in np.unique(buffer_at(active)):
            near = active[buffer_at(active) == number]
            self._check(int(near.min()), int(near.max()), size, writes)
        return (addresses + self._shifts.take(buffer_at(addresses), mode="clip")).view(np.uint64)

    def _load(self, pointers: Any, mask: Any, other: Any, *_: Any, **__: Any) -> Any:
        dtype = pointers.get_element_ty()
        stored = interpreter._get_np_dtype(storage_of(dtype) if is_narrow(dtype) else dtype)
        if other is None:
            otherwise = np.zeros(pointers.data.shape, stored)
        else:
            otherwise = to_bits(other.data, dtype) if is_narrow(dtype) else other.data.astype(stored, copy=False)
        values = native.load(self._real(pointers, mask.data, False), self._flags(mask), otherwise, stored)
        return TensorHandle(from_bits(values, dtype) if is_narrow(dtype) else values, dtype)

    def _store(self, pointers: Any, values: Any, mask: Any, *_: Any) -> None:
        native.store(self._real(pointers, mask.data, True), self._stored(pointers, values), self._flags(mask))

    @staticmethod
    def _flags(mask: Any) -> Any:
        """The interpreter's block pointers and descriptors pass a bare array, whose `data` is its memory."""
        return np.asarray(mask.data, dtype=bool)

    @staticmethod
    def _stored(pointers: Any, values: Any) -> Any:
        dtype = pointers.get_element_ty()
        if is_narrow(dtype):
            return to_bits(values.data, dtype)
        return np.ascontiguousarray(values.data, dtype=interpreter._get_np_dtype(dtype))

    def _update(self, operation: Any, pointers: Any, values: Any, mask: Any, order: Any, scope: Any) -> Any:
        if operation == ir.ATOMIC_OP.FADD and values.dtype.scalar.primitive_bitwidth == 16:
            return self._add_one_by_one(pointers, values, mask)
        real = TensorHandle(self._real(pointers, mask.data, True), pointers.dtype)
        return InterpreterBuilder.create_atomic_rmw(interpreter.interpreter_builder, operation, real, values, mask,
                                                    order, scope)

    def _add_one_by_one(self, pointers: Any, values: Any, mask: Any) -> Any:
        """In rounds, each of which has no address twice."""
        self._real(pointers, mask.data, True)
        earlier = np.zeros(values.data.shape, values.data.dtype)
        waiting = np.array(mask.data, dtype=bool)
        while waiting.any():
            _, firsts = np.unique(pointers.data[waiting], return_index=True)
            now = np.zeros(waiting.shape, bool)
            now.flat[np.flatnonzero(waiting)[firsts]] = True
            found = self._load(pointers, TensorHandle(now, tl.int1), None)
            self._store(pointers, TensorHandle(found.data + values.data, found.dtype), TensorHandle(now, tl.int1))
            earlier[now] = found.data[now]
            waiting &= ~now
        return TensorHandle(earlier, values.dtype.scalar)

    def _compare_and_swap(self, pointers: Any, expected: Any, values: Any, order: Any, scope: Any) -> Any:
        if is_narrow(values.dtype.scalar):
            raise NotImplementedError(f"it cannot compare and swap {values.dtype.scalar}")
        real = TensorHandle(self._real(pointers, True, True), pointers.dtype)
        return InterpreterBuilder.create_atomic_cas(interpreter.interpreter_builder, real, expected, values, order,
                                                    scope)
