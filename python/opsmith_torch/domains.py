"""Runs a model on the kind of values that it will be judged on, to learn which are valid and which have gradients."""

from typing import Any, Dict, List, Optional, Tuple

import torch

from .errors import Refusal
from .forms import Extents, Form
from .modes import DTYPES
from .trace import Call, Trace, trace

Range = Tuple[float, float]

VARIANCE = (0.01, 100.0)
# For logarithms and roots, for probabilities, for asin and atanh, and for acosh.
NARROWER = [(0.001, 1000.0), (0.01, 0.99), (-0.99, 0.99), (1.01, 1000.0)]


def known_ranges(traced: Trace) -> Dict[str, Range]:
    return {name: VARIANCE for name, tensor in traced.tensors.items() if tensor.is_buffer and "running_var" in name}


class Domains:
    def __init__(self, form: Form, sizes: Extents) -> None:
        self.traced = trace(form, sizes, "cpu")
        self.call = Call(form, sizes, "cpu")
        self.inputs = {name: tensor for name, tensor in self.traced.tensors.items() if not tensor.is_output}
        self.floating = [name for name in self.inputs if self.call.inputs[name].is_floating_point()]
        self.ranges = known_ranges(self.traced)
        for name, tensor in self.inputs.items():
            given = self.call.inputs[name]
            if name not in self.floating and tensor.dtype != "bool" and not tensor.range and given.numel() > 0:
                self.ranges[name] = int(given.min()), int(given.max())
        self._narrow()

    def _draw(self, ranges: Dict[str, Range]) -> Dict[str, Any]:
        values = {}
        for name, tensor in self.inputs.items():
            low, high = tensor.range or ranges.get(name) or (0, 1)
            if name not in self.floating:
                values[name] = torch.randint(int(low), int(high) + 1, tensor.shape).to(DTYPES[tensor.dtype])
            else:
                values[name] = torch.randn(tensor.shape)
                values[name] = (low + values[name].abs()).clamp(max=high) if name in ranges else values[name]
        return values

    def _failure(self, ranges: Dict[str, Range]) -> Optional[Exception]:
        torch.manual_seed(0)
        try:
            with torch.no_grad():
                if any(output.isnan().any() for _ in range(4) for output in self.call(self._draw(ranges))):
                    return Refusal("it gives NaN on random inputs, whichever range they are drawn from")
        except (RuntimeError, ValueError, AssertionError, IndexError) as error:
            return error
        return None

    def _narrow(self) -> None:
        """Restricts every input until the results are numbers, then frees each one that was not the cause."""
        failure = self._failure(self.ranges)
        if failure is None:
            return
        free = [name for name in self.floating if name not in self.ranges]
        for narrow in NARROWER:
            ranges = {**self.ranges, **dict.fromkeys(free, narrow)}
            if self._failure(ranges) is None:
                for name in free:
                    freed = {other: ends for other, ends in ranges.items() if other != name}
                    ranges = ranges if self._failure(freed) else freed
                self.ranges = ranges
                return
        raise failure

    def differentiable(self) -> List[str]:
        values = self._draw(self.ranges)
        wrt = [name for name in self.floating if not self.inputs[name].is_buffer]
        for name in wrt:
            values[name].requires_grad_()
        try:
            outputs = [each for each in self.call({name: value.clone() for name, value in values.items()})
                       if each.requires_grad]
            if outputs:
                torch.stack([output.sum() for output in outputs]).sum().backward()
        except RuntimeError:
            return []  # autograd has no formula for one of its operators
        return [name for name in wrt if values[name].grad is not None]
