"""Answers the worker's questions with a PyTorch reference.

python -m opsmith_torch.oracle MODEL OPERATOR.json eager|compiled [DEVICE], where the last two say how and where it is
timed. With a device, it answers only questions of time.
"""

import contextlib
import json
import mmap
import os
import struct
import sys
from typing import Any, Callable, Dict, List, Optional, Tuple

import torch

from .device_clock import DeviceClock
from .errors import Refusal, describe
from .model_file import ModelFile
from .modes import DTYPES, InexactDerivatives, OneFloatType, stay_on_the_host
from .question import BUFFER_FD, NOWHERE, QUESTION_FD, Question
from .reference import Reference, Tensors, differentiate
from .timing import Sample, TimedCase


class Batch:
    """A question's tensors as views of the shared buffer, with the calls along the first axis."""

    def __init__(self, question: Question, tensors: List[Dict[str, str]]) -> None:
        memory = torch.frombuffer(mmap.mmap(BUFFER_FD, question.buffer_bytes), dtype=torch.uint8)
        self.calls: int = question.calls
        self.read: Tensors = {}
        self.written: Tensors = {}
        self.upstream: Tensors = {}
        self.gradients: Tensors = {}
        self.absent: Tensors = {tensor["name"]: None for tensor, slot in zip(tensors, question.tensors)
                                if slot.offset == NOWHERE and tensor["role"] != "output"}
        for tensor, slot in zip(tensors, question.tensors):
            def view(offset: int) -> Any:
                part = memory[offset:offset + self.calls * slot.count * slot.element_bytes]
                dtype = torch.float64 if slot.is_floating else DTYPES[tensor["dtype"]]
                return part.view(dtype).view(self.calls, *slot.shape[:slot.rank])

            if slot.offset != NOWHERE and tensor["role"] != "output":
                self.read[tensor["name"]] = view(slot.offset)
            if slot.offset != NOWHERE and slot.is_written:
                self.written[tensor["name"]] = view(slot.offset)
            if slot.gradient_offset != NOWHERE and question.wants_gradient:
                (self.upstream if slot.is_written else self.gradients)[tensor["name"]] = view(slot.gradient_offset)


def copied(tensors: Tensors, dtype: Any) -> Tensors:
    return {name: tensor.to(dtype if tensor.is_floating_point() else tensor.dtype, copy=True)
            for name, tensor in tensors.items()}


def one_call(tensors: Tensors, call: int) -> Tensors:
    return {name: tensor[call] for name, tensor in tensors.items()}


class Oracle:
    def __init__(self, file: ModelFile, operator: Dict[str, Any], compiles: bool, device: str) -> None:
        self.clock = DeviceClock(device) if device else None
        self.file = file
        self.compiles = compiles
        self.tensors: List[Dict[str, str]] = operator["tensors"]
        self.scalars: List[Dict[str, str]] = operator["scalars"]
        self.built: Dict[Any, Tuple[bytes, Reference]] = {}
        self.timed: Dict[Tuple[bytes, Any], TimedCase] = {}
        self.maps_calls = hasattr(torch, "vmap")

    def build(self, question: Question, dtype: Any) -> Reference:
        sizes = {scalar["name"]: struct.unpack_from(scalar["code"], bytes(question.scalars), 8 * i)[0]
                 for i, scalar in enumerate(self.scalars)}
        return Reference(self.file, sizes, list(self.tensors), dtype)

    def reference(self, question: Question, dtype: Any) -> Reference:
        key = bytes(question.scalars)
        if dtype not in self.built or self.built[dtype][0] != key:
            self.built[dtype] = key, self.build(question, dtype)
        torch.set_default_dtype(dtype)
        return self.built[dtype][1]

    def evaluate(self, question: Question) -> None:
        dtype = torch.float32 if question.wants_fp32 else torch.float64
        reference, batch = self.reference(question, dtype), Batch(question, self.tensors)
        inputs = copied(batch.read, dtype)
        wrt = [inputs[name].requires_grad_() for name in batch.gradients]

        def run(tensors: Tensors) -> Tensors:
            with OneFloatType(dtype):
                results = reference({**batch.absent, **copied(tensors, dtype)})
            return checked(results, batch)

        random_state = torch.get_rng_state()
        with torch.set_grad_enabled(bool(wrt)):
            results = self.run_calls(run, inputs, batch.calls, dtype == torch.float64)
        if not torch.equal(random_state, torch.get_rng_state()):
            raise Refusal("it draws random numbers, so no kernel can match it")
        if not question.wants_gradient:
            for name, target in batch.written.items():
                target.copy_(results[name])
            return
        noise: Any = InexactDerivatives(question.noise, question.noise_seed)
        with noise if question.noise else contextlib.nullcontext():
            gradients = differentiate(results, batch.upstream, wrt)
        for target, gradient in zip(batch.gradients.values(), gradients):
            target.copy_(0 if gradient is None else gradient)

    def run_calls(self, run: Callable[[Tensors], Tensors], inputs: Tensors, calls: int, exact: bool) -> Tensors:
        """Tiny cases come in hundreds of calls. vmap takes them at once, for as long as it agrees with a plain call."""
        if self.maps_calls and calls >= 8:
            with contextlib.suppress(RuntimeError, ValueError):
                mapped: Tensors = torch.vmap(run)(inputs)
                if not exact or all(torch.allclose(mapped[name][-1], plain, rtol=1e-9, atol=1e-12, equal_nan=True)
                                    for name, plain in run(one_call(inputs, -1)).items()):
                    return mapped
            self.maps_calls = False
        parts = {name: tensor.unbind() for name, tensor in inputs.items()}
        results = [run(one_call(parts, call)) for call in range(calls)]
        return {name: torch.stack([result[name] for result in results]) for name in results[0]}

    def time(self, question: Question) -> float:
        """Seconds a call. The first question about a case also compiles it, if this oracle does that."""
        real = DTYPES[question.timed_dtype.decode()]
        batch = Batch(question, self.tensors)
        dtypes = {tensor["name"]: DTYPES.get(tensor["dtype"], real) for tensor in self.tensors}
        device = self.clock.device if self.clock else "cpu"

        def typed(tensors: Tensors) -> Tensors:
            return {name: tensor[0].to(device, dtypes[name], copy=True) for name, tensor in tensors.items()}

        sample = Sample({**batch.absent, **typed(batch.read)}, typed(batch.upstream), list(batch.gradients))
        key = bytes(question.scalars), real
        if key not in self.timed:
            self.timed[key] = TimedCase(self.build(question, torch.float32), sample, self.compiles,
                                        self.clock.seconds_a_call if self.clock else None)
        return self.timed[key].seconds(sample)


def checked(results: Tensors, batch: Batch) -> Tensors:
    for name, target in batch.written.items():
        got = results.get(name)
        if got is None or not torch.is_tensor(got):
            raise Refusal(f"it returns no tensor for '{name}'")
        if got.shape != target.shape[1:]:
            raise Refusal(f"'{name}' has the shape {list(got.shape)}, and op.yaml says {list(target.shape[1:])}")
        if got.is_floating_point() and not target.is_floating_point():
            raise Refusal(f"'{name}' is floating, and op.yaml gives it an integer dtype")
    return {name: results[name] for name in batch.written}


def main(model: str, operator: str, timed_as: str, device: str = "") -> None:
    stay_on_the_host()
    oracle: Optional[Oracle] = None
    while message := os.read(QUESTION_FD, 1 << 16):
        question = Question.from_buffer_copy(message)
        try:
            if oracle is None:
                with open(operator) as file:
                    oracle = Oracle(ModelFile(model), json.load(file), timed_as == "compiled", device)
            if question.timed_dtype:
                answer = json.dumps({"seconds": oracle.time(question)})
            else:
                oracle.evaluate(question)
                answer = "\0"
        except (Exception, SystemExit) as error:
            answer = json.dumps(describe(error, model))
        os.write(QUESTION_FD, answer.encode())


if __name__ == "__main__":
    main(*sys.argv[1:])
