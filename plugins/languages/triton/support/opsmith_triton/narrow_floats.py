"""Mends the arithmetic of Triton's interpreter.

NumPy has no bf16 or fp8, so the interpreter keeps them as integers, and computes on those bits. Here they are kept in
fp32 instead, and rounded to their own type whenever a value is made. Only memory and bit casts see the bits.
"""

import functools
from typing import Any, Callable

import numpy as np
import torch
import triton.language as tl
from triton._C.libtriton import ir
from triton.runtime import interpreter
from triton.runtime.interpreter import InterpreterBuilder, TensorHandle

# By Triton's name: PyTorch's type, which rounds to nearest, and the integer type of the same size.
NARROW = {"bf16": (torch.bfloat16, tl.int16), "fp8e4nv": (torch.float8_e4m3fn, tl.int8),
          "fp8e5": (torch.float8_e5m2, tl.int8)}
TF32_DROPPED_BITS = 13
BF16_DROPPED_BITS = 16


def is_narrow(dtype: Any) -> bool:
    return dtype.name in NARROW


def storage_of(dtype: Any) -> Any:
    return NARROW[dtype.name][1]


def to_bits(values: Any, dtype: Any) -> Any:
    narrow = NARROW[dtype.name][0]
    tensor = torch.from_numpy(np.array(values, dtype=np.float32))
    if dtype.is_fp8():  # a GPU converts to these with saturation
        tensor = tensor.clamp(torch.finfo(narrow).min, torch.finfo(narrow).max)
    return tensor.to(narrow).view(torch.int8 if dtype.is_fp8() else torch.int16).numpy()


def from_bits(bits: Any, dtype: Any) -> Any:
    return torch.from_numpy(np.array(bits)).view(NARROW[dtype.name][0]).float().numpy()


def _truncated(values: Any, dropped_bits: int) -> Any:
    return (values.view(np.int32) & -(1 << dropped_bits)).view(np.float32)


def _round_when_made(handle: Any) -> None:
    # The result of a comparison has the dtype of its operands, and holds booleans.
    if is_narrow(handle.dtype.scalar) and handle.data.dtype.kind == "f":
        handle.data = from_bits(to_bits(handle.data, handle.dtype.scalar), handle.dtype.scalar)


def _numpy_dtypes(original: Callable[[Any], Any]) -> Callable[[Any], Any]:
    @functools.lru_cache(maxsize=None)
    def by_name(name: str) -> Any:
        if name.startswith("fp8") and name not in NARROW:
            raise NotImplementedError(f"it has no {name}")
        return np.dtype(np.float32) if name in NARROW else original(tl.dtype(name))

    return lambda dtype: np.dtype(np.uint64) if dtype.scalar.is_ptr() else by_name(dtype.scalar.name)


def _cast(_: Any, source: Any, to: Any) -> Any:
    return TensorHandle(source.data.astype(interpreter._get_np_dtype(to)), to.scalar)


def _cast_with_rounding(builder: Any, source: Any, to: Any, rounding: Any) -> Any:
    if rounding != ir.ROUNDING_MODE.RTZ:
        return _cast(builder, source, to)
    if not (source.dtype.scalar.is_fp32() and to.scalar.is_bf16()):
        raise NotImplementedError(f"it cannot round to {to.scalar} towards zero")
    return TensorHandle(_truncated(source.data, BF16_DROPPED_BITS), to.scalar)


def _bit_cast(_: Any, source: Any, to: Any) -> Any:
    bits = to_bits(source.data, source.dtype.scalar) if is_narrow(source.dtype.scalar) else source.data
    data = from_bits(bits, to.scalar) if is_narrow(to.scalar) else bits.view(interpreter._get_np_dtype(to))
    return TensorHandle(data, to.scalar)


def _dot(_: Any, left: Any, right: Any, sums: Any, precision: Any, imprecise_steps: int) -> Any:
    """Unless told otherwise, a GPU multiplies fp32 as tf32. A kernel that cannot afford that must fail here too."""
    operands = [left.data, right.data]
    if left.dtype.scalar.is_fp32() and precision == ir.INPUT_PRECISION.TF32:
        operands = [_truncated(operand, TF32_DROPPED_BITS) for operand in operands]
    wide = np.promote_types(sums.data.dtype, np.float32) if sums.dtype.scalar.is_floating() else sums.data.dtype
    product = np.matmul(*(operand.astype(wide) for operand in operands))
    return TensorHandle((product + sums.data).astype(sums.data.dtype), sums.dtype.scalar)


def _scaled_dot(*_: Any) -> Any:
    """Where the interpreter has one, it takes the values that are kept here for bits."""
    raise NotImplementedError("it has no tl.dot_scaled")


def _multiply_add(_: Any, x: Any, y: Any, z: Any) -> Any:
    return TensorHandle((x.data.astype(np.float64) * y.data + z.data).astype(z.data.dtype), z.dtype.scalar)


def _clamp(_: Any, value: Any, low: Any, high: Any, propagates_nan: Any) -> Any:
    least, most = (np.minimum, np.maximum) if propagates_nan == ir.PROPAGATE_NAN.ALL else (np.fmin, np.fmax)
    return TensorHandle(least(most(value.data, low.data), high.data), value.dtype.scalar)


def mend() -> None:
    interpreter._get_np_dtype = _numpy_dtypes(interpreter._get_np_dtype)
    TensorHandle.__post_init__ = _round_when_made
    builder = InterpreterBuilder
    builder.cast_impl, builder.create_fp_to_fp, builder.create_bitcast = _cast, _cast_with_rounding, _bit_cast
    builder.create_dot, builder.create_fma, builder.create_clampf = _dot, _multiply_add, _clamp
    builder.create_dot_scaled = _scaled_dot
    builder.get_bf16 = lambda _, value: TensorHandle(np.array([value], dtype=np.float32), tl.bfloat16)
    builder.create_fabs = lambda self, value: self.unary_op(value, np.abs)
    # As on a GPU, these pass over a NaN.
    builder.create_minnumf = lambda self, left, right: self.binary_op(left, right, np.fmin)
    builder.create_maxnumf = lambda self, left, right: self.binary_op(left, right, np.fmax)
