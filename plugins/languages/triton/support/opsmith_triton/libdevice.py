"""Gives Triton's interpreter the usual functions of CUDA's libdevice, which it lacks."""

import importlib
import inspect
from typing import Any, Callable, Dict, List

import numpy as np
import torch
import triton.language as tl
from triton.runtime import interpreter
from triton.runtime.interpreter import InterpreterBuilder, TensorHandle


def _of_torch(function: Callable[[Any], Any]) -> Callable[[Any], Any]:
    return lambda values: function(torch.from_numpy(np.array(values))).numpy()


def _round_away_from_zero(values: Any) -> Any:
    whole = np.trunc(values)
    return whole + np.copysign(np.abs(values - whole) >= 0.5, values)


# By the name in C, for doubles. The others follow from these: __nv_tanhf and __nv_fast_tanhf are tanh.
FUNCTIONS: Dict[str, Callable[..., Any]] = {
    **{name: getattr(np, name) for name in (
        "abs cbrt ceil copysign cos cosh exp exp2 expm1 fabs floor fmod hypot isinf isnan ldexp log log10 log1p log2 "
        "rint signbit sin sinh sqrt tan tanh trunc").split()},
    **{name: _of_torch(getattr(torch.special, name)) for name in ("erf", "erfc", "erfcx", "erfinv")},
    **{"a" + name: getattr(np, "arc" + name) for name in ("cos", "cosh", "sin", "sinh", "tan", "tan2", "tanh")},
    "pow": np.power, "powi": np.power, "nearbyint": np.rint, "llrint": np.rint, "llabs": np.abs, "finite": np.isfinite,
    "isfinite": np.isfinite, "round": _round_away_from_zero, "llround": _round_away_from_zero, "fdivide": np.divide,
    "fdiv_rn": np.divide, "fsqrt_rn": np.sqrt, "frcp_rn": np.reciprocal, "float2int_rn": np.rint,
    "lgamma": _of_torch(torch.lgamma), "normcdf": _of_torch(torch.special.ndtr), "exp10": lambda x: 10.0**x,
    "rsqrt": lambda x: 1 / np.sqrt(x), "fma": lambda x, y, z: x * y + z, "saturate": lambda x: np.clip(x, 0, 1),
}


def _call(_: Any, library: str, path: str, symbol: str, operands: List[Any], result: Any, is_pure: bool) -> Any:
    name = symbol.removeprefix("__nv_").removeprefix("fast_")
    function = FUNCTIONS.get(name) or (FUNCTIONS.get(name[:-1]) if name[-1] in "fd" else None)
    if function is None:
        raise NotImplementedError(f"it has no {symbol}")
    values = function(*(each.data.astype(np.float64) if each.data.dtype.kind == "f" else each.data
                        for each in operands))
    return TensorHandle(values.astype(interpreter._get_np_dtype(result)), result.scalar)


def mend() -> None:
    InterpreterBuilder.create_extern_elementwise = _call
    InterpreterBuilder.create_erf = lambda self, value: _call(self, "", "", "erf", [value], value.dtype, True)
    # The compiler puts the card's module in the place of the general one, whose functions are empty.
    general, cuda = (importlib.import_module(f"triton.language.extra.{part}libdevice") for part in ("", "cuda."))
    interpreter._patch_builtin(cuda, interpreter.interpreter_builder, interpreter._LangPatchScope())
    for name, function in inspect.getmembers(cuda, inspect.isfunction):
        setattr(general, name, function)
    # Launches never overlap here, so there is nothing to wait for.
    tl.extra.cuda.gdc_wait = tl.extra.cuda.gdc_launch_dependents = lambda: None
