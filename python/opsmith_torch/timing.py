"""Times a reference as a kernel's peer: the same work, and none of the cost of being called from Python."""

import contextlib
import functools
import statistics
import time
from typing import Any, Callable, List, NamedTuple, Optional, Set

import torch

from . import inductor
from .errors import Refusal
from .reference import Function, Reference, Tensors, differentiate

SAMPLE_SECONDS = 0.003
OVERHEAD_SECONDS = 0.0002
# A module that only returns a view costs no more than an empty one, and must still have a time.
LEAST_SHARE_KEPT = 0.1
# How far compiled results may be from eager ones on average. Fusing changes the rounding, most of all in 16 bits.
TOLERANCE = 1e-3
TOLERANCE_IN_16_BITS = 5e-2
# A gradient that cancels to nearly zero is judged on this share of the scale of the largest result.
SHARED_SCALE = 0.01


class Sample(NamedTuple):
    """The tensors of one call. For a forward kernel, `upstream` and `wrt` are empty."""

    inputs: Tensors
    upstream: Tensors
    wrt: List[str]


class Work(NamedTuple):
    call: Callable[[], Any]
    reset: Callable[[], None] = lambda: None  # comes before each call, off the clock


class Idle(torch.nn.Module):
    def forward(self, *arguments: Any, **keywords: Any) -> None:
        return None


def idle(*arguments: Any, **keywords: Any) -> None:
    return None


def time_calls(work: Work, at_least: float) -> List[float]:
    """The seconds of each of as many calls as take `at_least` together."""
    calls, total = [], 0.0
    while total < at_least:
        work.reset()
        start = time.perf_counter()
        work.call()
        calls.append(time.perf_counter() - start)
        total += calls[-1]
    return calls


def seconds_a_call(work: Work, at_least: float) -> float:
    # The first calls wake PyTorch's threads, and bring the tensors and the allocator's blocks into the caches.
    time_calls(work, at_least)
    return statistics.median(time_calls(work, at_least))


def agree(eager: List[Any], compiled: List[Any], tolerance: float) -> bool:
    pairs = [(ours.detach().double(), theirs.detach().double())
             for ours, theirs in zip(eager, compiled) if ours is not None and ours.numel() > 0]
    scales = [float(ours.nan_to_num(0, 0, 0).abs().mean()) for ours, _ in pairs]
    for (ours, theirs), scale in zip(pairs, scales):
        if ours.shape != theirs.shape:
            return False
        is_same = (ours == theirs) | (ours.isnan() & theirs.isnan())
        error = float((ours - theirs).abs().masked_fill(is_same, 0).mean())
        if not error <= tolerance * (scale + SHARED_SCALE * max(scales)):
            return False
    return True


class TimedCase:
    """A reference at one set of sizes and one dtype. All that is slow happens when it is made.

    With `device_seconds`, the tensors are on a device, and that function times a call there.
    """

    def __init__(self, reference: Reference, sample: Sample, compiles: bool,
                 device_seconds: Optional[Callable[[Work], float]] = None) -> None:
        self.device_seconds = device_seconds
        self.reference = reference
        self.compiles = compiles
        self.function = reference.function
        self.idle: Function = idle
        if isinstance(self.function, torch.nn.Module):
            self.idle = Idle()
        self.overwritten = self._find_overwritten(sample)
        if compiles:
            self._compile(sample)

    def seconds(self, sample: Sample) -> float:
        """Of one call, without the cost of making it."""
        guard = inductor.no_compiling() if self.compiles else contextlib.nullcontext()
        with guard, torch.set_grad_enabled(bool(sample.wrt)):
            seconds = self.device_seconds(self._work(sample)) if self.device_seconds else self._host_seconds(sample)
        self.reference.release()
        return seconds

    def _host_seconds(self, sample: Sample) -> float:
        """Less those of a call that does nothing and is made in the same way."""
        whole = seconds_a_call(self._work(sample), SAMPLE_SECONDS)
        overhead = seconds_a_call(self._no_work(sample), OVERHEAD_SECONDS)
        return max(whole - overhead, LEAST_SHARE_KEPT * whole)

    def _find_overwritten(self, sample: Sample) -> Set[str]:
        """The inputs that it changes in place, whether op.yaml says so or not."""
        copies: Tensors = {name: None if tensor is None else tensor.clone()
                           for name, tensor in sample.inputs.items()}
        versions = {name: tensor._version for name, tensor in copies.items() if tensor is not None}
        with torch.no_grad():
            self.reference(copies)
        return {name for name, version in versions.items() if copies[name]._version != version}

    def _compile(self, sample: Sample) -> None:
        eager = self._results(sample)
        if self.device_seconds is None:
            inductor.require_vector_code()
        self.function, self.idle = inductor.compiled(self.function), inductor.compiled(self.idle)
        has_16_bits = any(tensor is not None and tensor.dtype in (torch.float16, torch.bfloat16)
                          for tensor in [*sample.inputs.values(), *eager])
        if not agree(eager, self._results(sample), TOLERANCE_IN_16_BITS if has_16_bits else TOLERANCE):
            raise Refusal("its compiled results differ from those of eager mode")
        with torch.set_grad_enabled(bool(sample.wrt)):
            self._no_work(sample).call()

    def _results(self, sample: Sample) -> List[Any]:
        with torch.set_grad_enabled(bool(sample.wrt)):
            if sample.wrt:
                return list(self._work(sample).call())
            inputs = self._sparing(sample.inputs)
            return list(self.reference(inputs, self.function).values())

    def _sparing(self, inputs: Tensors) -> Tensors:
        """With copies of those that a call would change. Autograd too forbids a write to a leaf, but not to a copy."""
        return {name: tensor.clone() if name in self.overwritten else tensor for name, tensor in inputs.items()}

    def _work(self, sample: Sample) -> Work:
        if sample.wrt:
            leaves = {name: sample.inputs[name].detach().requires_grad_() for name in sample.wrt}
            results = self.reference(self._sparing({**sample.inputs, **leaves}), self.function)
            return Work(functools.partial(differentiate, results, sample.upstream, list(leaves.values()), True))
        inputs = self._sparing(sample.inputs)

        def restore() -> None:
            # Or repeated calls would drive the values to infinity, or to the slow numbers near zero.
            for name in self.overwritten:
                inputs[name].copy_(sample.inputs[name])

        return Work(self.reference.bind(inputs, self.function), restore)

    def _no_work(self, sample: Sample) -> Work:
        if not sample.wrt:
            return Work(self.reference.bind(sample.inputs, self.idle))
        leaf = torch.zeros(1, requires_grad=True)
        return Work(functools.partial(differentiate, {"leaf": leaf}, {"leaf": torch.ones(1)}, [leaf], True))
