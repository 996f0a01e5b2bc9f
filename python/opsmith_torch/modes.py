"""Ways to run a model other than as it was written."""

import importlib.util
import sys
import types
import warnings
from typing import Any, Dict, Optional, Sequence

import torch
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode

from .errors import Refusal

Keywords = Optional[Dict[str, Any]]

DTYPES = {"fp32": torch.float32, "fp16": torch.float16, "bf16": torch.bfloat16, "int8": torch.int8,
          "uint8": torch.uint8, "int16": torch.int16, "int32": torch.int32, "int64": torch.int64, "bool": torch.bool}


def stay_on_the_host() -> None:
    """Lets a file that was written beside an accelerator load without one."""
    def missing(name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        raise Refusal(f"it uses torch_npu.{name}, which runs only on the device: write it in plain PyTorch")

    warnings.simplefilter("ignore")
    for kind in (torch.Tensor, torch.nn.Module):
        kind.cuda = kind.npu = lambda self, *arguments, **keywords: self
    if importlib.util.find_spec("torch_npu") is None:
        sys.modules["torch_npu"] = types.ModuleType("torch_npu")
        vars(sys.modules["torch_npu"])["__getattr__"] = missing


class OperatorMode(TorchDispatchMode):
    """Sees each ATen operator, by its name without the underscores around it."""

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        return False  # skipping it means importing it, which takes seconds

    def __torch_dispatch__(self, func: Any, types: Any, args: Sequence[Any] = (), kwargs: Keywords = None) -> Any:
        return self.run(func.overloadpacket.__name__.strip("_"), func, args, kwargs or {})

    def run(self, name: str, func: Any, args: Sequence[Any], kwargs: Dict[str, Any]) -> Any:
        raise NotImplementedError


class OneFloatType(TorchFunctionMode):
    """Turns every cast to a floating type into one to `dtype`, or x.float() would spoil an fp64 truth."""

    CASTS = (torch.Tensor.float, torch.Tensor.double, torch.Tensor.half, torch.Tensor.bfloat16)

    def __init__(self, dtype: Any) -> None:
        super().__init__()
        self.dtype = dtype

    def _swap(self, value: Any) -> Any:
        return self.dtype if isinstance(value, torch.dtype) and value.is_floating_point else value

    def __torch_function__(self, func: Any, types: Any, args: Sequence[Any] = (), kwargs: Keywords = None) -> Any:
        if func in self.CASTS:
            return args[0].to(self.dtype)
        return func(*map(self._swap, args), **{key: self._swap(value) for key, value in (kwargs or {}).items()})


class InexactDerivatives(OperatorMode):
    """Moves each operand of the arithmetic in a backward pass by a relative `noise`.

    Terms that cancel exactly in autograd's order then leave what another honest order would. Comparisons and
    selections are spared: moving their operands would choose another branch, which no rounding error does.
    """

    ARITHMETIC = {"add", "sub", "mul", "div", "sum", "cumsum", "mm", "bmm", "mv", "convolution_backward",
                  "softmax_backward_data", "log_softmax_backward_data", "tanh_backward", "sigmoid_backward",
                  "native_layer_norm_backward", "native_group_norm_backward", "native_batch_norm_backward",
                  "scaled_dot_product_flash_attention_for_cpu_backward"}

    def __init__(self, noise: float, seed: int) -> None:
        super().__init__()
        self.noise = noise
        self.random = torch.Generator().manual_seed(seed >> 1)

    def _wobble(self, value: Any) -> Any:
        if not torch.is_tensor(value) or not value.is_floating_point():
            return value
        return value * torch.empty_like(value).uniform_(-self.noise, self.noise, generator=self.random).add_(1)

    def run(self, name: str, func: Any, args: Sequence[Any], kwargs: Dict[str, Any]) -> Any:
        exact = name not in self.ARITHMETIC or func.overloadpacket.__name__.endswith("_")  # in place
        result = func(*(args if exact else map(self._wobble, args)), **kwargs)
        if name == "softmax_backward_data" and result.numel() > 0:
            # A fused kernel takes a row's weighted mean of the gradient from elsewhere, such as a saved output. Its
            # error then does not cancel where one weight is nearly 1.
            gradient, weights, dim = args[:3]
            size = gradient.double().square().mean(dim, keepdim=True).sqrt()
            return result + weights * (self._wobble(size) - size).to(result.dtype)
        return result


class OnDevice(TorchFunctionMode):
    """Makes new tensors on `device`, and marks those from randint with their `drawn_from` range."""

    FACTORIES = {"empty", "zeros", "ones", "full", "rand", "randn", "randint", "randperm", "arange", "linspace", "eye"}
    FILLS = {"uniform_", "normal_", "kaiming_uniform_", "fill_", "zero_", "constant_"}
    KEEP_VALUES = {"to", "int", "long", "short", "contiguous", "clone", "view", "reshape"}

    def __init__(self, device: str) -> None:
        super().__init__()
        self.device = device

    def __torch_function__(self, func: Any, types: Any, args: Sequence[Any] = (), kwargs: Keywords = None) -> Any:
        name, kwargs = getattr(func, "__name__", ""), dict(kwargs or {})
        if name in self.FILLS and self.device == "meta":
            return args[0] if args else kwargs["tensor"]
        if name in self.FACTORIES:
            kwargs["device"] = self.device
        result = func(*args, **kwargs)
        if name == "tensor" and result.dim() > 0:
            return result.to(self.device)
        if name == "randint":
            ends = [end for end in (*args, kwargs.get("low"), kwargs.get("high")) if isinstance(end, int)]
            result.drawn_from = (ends[0] if len(ends) > 1 else 0, ends[-1] - 1)
        elif name in self.KEEP_VALUES and hasattr(args[0], "drawn_from"):
            result.drawn_from = args[0].drawn_from
        return result
