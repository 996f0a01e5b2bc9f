"""Carries out a trace under Triton's interpreter, one program of each grid after the other."""

import inspect
import itertools
import warnings
from typing import Any, Callable, List

import numpy as np
import triton.language as tl
from triton.runtime import interpreter
from triton.runtime.jit import _normalize_ty, mangle_type
from triton.tools.tensor_descriptor import TensorDescriptor

from . import libdevice, narrow_floats, semantics
from .accesses import Accesses, KernelFault
from .trace import Launch, Pointer, Trace

POISON = 0xFF  # NaN in every floating type


def _as_value(value: Any, annotation: str = "") -> Any:
    """An argument with the type that the compiler gives it."""
    if isinstance(value, tuple):
        return interpreter._tuple_create(value, map(_as_value, value))
    if isinstance(value, (Pointer, TensorDescriptor)):
        return interpreter._implicit_cvt(value)
    if not isinstance(value, (int, float)):
        return value
    is_stated = annotation[:1] == "*" or (annotation[:1] in ("i", "u", "f", "b") and annotation[-1].isdigit())
    return semantics.as_tensor(value, tl.str_to_ty(annotation if is_stated else mangle_type(value), None))


def _as_device_error(check: Callable[..., Any]) -> Callable[..., Any]:
    def checked(*args: Any) -> Any:
        try:
            return check(*args)
        except AssertionError as broken:
            raise KernelFault("device_error", f"no GPU takes this tensor descriptor: {broken}") from broken

    return checked


class Programs:
    """It changes Triton for the rest of the process, and must do so before a kernel imports from it."""

    def __init__(self) -> None:
        np.seterr(all="ignore")
        warnings.simplefilter("ignore")
        for part in (narrow_floats, semantics, libdevice):
            part.mend()
        descriptor = interpreter.TensorDescHandle
        descriptor.validate = _as_device_error(descriptor.validate)
        descriptor.materialize_pointers = _as_device_error(descriptor.materialize_pointers)
        self._accesses = Accesses()
        self.started = 0  # how many programs, ever

    def run(self, trace: Trace, fields: List[int]) -> None:
        """`fields` has the address of each tensor of op::Args."""
        allocations = [np.full(0 if buffer.field is not None else buffer.size, POISON, np.uint8)
                       for buffer in trace.buffers]
        self._accesses.place(trace.buffers, [memory.ctypes.data if buffer.field is None else fields[buffer.field]
                                             for buffer, memory in zip(trace.buffers, allocations)])
        for launch in trace.launches:
            self._run_grid(launch)

    def _run_grid(self, launch: Launch) -> None:
        arguments = {}
        for name, parameter in inspect.signature(launch.function.fn).parameters.items():
            annotation = "" if parameter.annotation is parameter.empty else _normalize_ty(parameter.annotation)
            value = launch.arguments[name]
            arguments[name] = value if "constexpr" in annotation else _as_value(value, annotation)
        program, builder = launch.function.rewrite(), interpreter.interpreter_builder
        builder.set_grid_dim(*launch.grid)
        for z, y, x in itertools.product(*map(range, reversed(launch.grid))):
            self.started += 1
            builder.set_grid_idx(x, y, z)
            program(**arguments)
