"""The kernel's host function: `kernel(a)`, or a call of its `ModelNew`."""

import importlib
import inspect
import pathlib
import sys
import tempfile
import types
from typing import Any, Callable, Dict, List, Optional, Tuple

import torch
from opsmith_torch import model_file

from .errors import KernelFiles, Refusal
from .order import Call, Order

Tensors = Dict[str, Any]


def _read_model(source: str) -> model_file.ModelFile:
    with tempfile.NamedTemporaryFile("w", suffix=".py") as file:
        file.write(source)
        file.flush()
        return model_file.ModelFile(file.name)


def _shapes(state: Dict[str, List[model_file.Place]]) -> List[Any]:
    return [holder[key].shape for (holder, key), *_ in state.values()]


class Entry:
    def __init__(self, order: Order, files: KernelFiles) -> None:
        """Runs the kernel's file."""
        self._order = order
        sys.path.insert(0, str(files.folder))
        self._module = importlib.import_module(".".join(pathlib.PurePath(order.entry).with_suffix("").parts))
        self._is_model = hasattr(self._module, "ModelNew")
        if self._is_model and order.is_gradient and inspect.isfunction(getattr(self._module, "kernel", None)):
            self._is_model = False
        if not self._is_model and not inspect.isfunction(getattr(self._module, "kernel", None)):
            raise Refusal("it defines neither a plain function `kernel(a)` nor a class `ModelNew`")
        if self._is_model and order.is_gradient:
            raise Refusal("a gradient's kernel is a function `kernel(a)`, and not a `ModelNew`")
        self._reference = _read_model(order.model) if self._is_model and order.model else None

    def prepare(self, call: Call, tensors: Tensors) -> Callable[[], None]:
        """Does what a user does once, such as building a module, and returns what is done in each call."""
        if not self._is_model:
            return lambda: self._call_function(call, tensors)
        names = self._reference.load(call.sizes) if self._reference else {}
        with torch.device("meta"):
            if "Model" in names:
                module, arguments = self._build_like_model(names, call, tensors)
            else:
                module = self._module.ModelNew().eval()
                arguments = [tensors[field.name] for field in self._order.tensors if field.role != "output"]
        return lambda: self._hand_over(module(*arguments), tensors)

    def _call_function(self, call: Call, tensors: Tensors) -> None:
        returned = self._module.kernel(types.SimpleNamespace(**tensors, **call.sizes))
        if any(torch.is_tensor(value) and all(value is not tensor for tensor in tensors.values())
               for value in model_file.leaves(returned)):
            raise Refusal("`kernel` returns a tensor of its own. Write to the outputs in `a`, or end with "
                          "`a.NAME.copy_(result)`, which costs nothing")

    def _build_like_model(self, names: Dict[str, Any], call: Call, tensors: Tensors) -> Tuple[Any, List[Any]]:
        """ModelNew with op.yaml's tensors as its state, and the arguments of its `forward`."""
        inputs = [field.name for field in self._order.tensors if field.role != "output"]
        pattern = model_file.call_pattern(names, [*inputs, *call.sizes])
        is_training = names.get("OPSMITH_TRAINING", False)
        original = model_file.build_module(names, model_file.init_inputs(names), is_training)
        module = model_file.build_module({"Model": self._module.ModelNew}, model_file.init_inputs(names), is_training)

        theirs, ours = model_file.state_places(original), model_file.state_places(module)
        # KernelBench only seeds both alike, so a ModelNew may name its parameters as it likes, in the same order.
        if not set(theirs) <= set(ours) and _shapes(theirs) == _shapes(ours):
            ours = dict(zip(theirs, ours.values()))
        for field in model_file.bound_state(original, inputs, model_file.leaves(pattern)):
            name = field if field in theirs else field[len("self_"):]
            if name not in ours:
                raise Refusal(f"ModelNew has no parameter or buffer in the place of Model's `{name}`")
            for holder, key in ours[name]:
                holder[key] = tensors[field]

        bound = inspect.BoundArguments(inspect.signature(original.forward),
                                       model_file.substitute(pattern, {**call.sizes, **tensors}))
        bound.apply_defaults()
        arguments = list(bound.args)
        # It may lack the optional parameters that the operator leaves alone.
        while len(arguments) > len(pattern) and not _accepts(module.forward, arguments):
            arguments.pop()
        return module, arguments

    def _hand_over(self, returned: Any, tensors: Tensors) -> None:
        outputs = [field.name for field in self._order.tensors if field.role == "output"]
        results: List[Optional[Any]] = model_file.leaves(returned)
        if outputs and len(results) != len(outputs):
            raise Refusal(f"ModelNew returns {len(results)} values, and op.yaml has {len(outputs)} outputs")
        for name, result in zip(outputs, results):
            output = tensors[name]
            if output is None:
                continue
            if result is None or not torch.is_tensor(result):
                raise Refusal(f"ModelNew returns no tensor for '{name}'")
            if (result.shape, result.dtype) != (output.shape, output.dtype):
                raise Refusal(f"ModelNew returns {result.dtype} {list(result.shape)} for '{name}', which is "
                              f"{output.dtype} {list(output.shape)}")
            output.copy_(result)


def _accepts(function: Callable[..., Any], arguments: List[Any]) -> bool:
    try:
        inspect.signature(function).bind(*arguments)
    except TypeError:
        return False
    return True
