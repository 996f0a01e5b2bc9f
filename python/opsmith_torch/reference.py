"""A model.py as a function from op.yaml's inputs to what op.yaml says is written."""

import functools
import inspect
import types
from typing import Any, Callable, Dict, List, Mapping, Optional

import torch

from .errors import Refusal
from .model_file import ModelFile, Sizes, bound_state, build_module, call_pattern, init_inputs, leaves, substitute

Tensors = Dict[str, Any]
Function = Callable[..., Any]


class Reference:
    """For one set of sizes. `tensors` lists op.yaml's, each with its name and role."""

    def __init__(self, file: ModelFile, sizes: Sizes, tensors: List[Mapping[str, str]], dtype: Any) -> None:
        # Whatever it draws while it is built must be the same for the truth and for the yardstick.
        torch.manual_seed(0)
        torch.set_default_dtype(torch.float32)
        self.sizes = sizes
        self.names = file.load(sizes)
        self.inputs = [tensor["name"] for tensor in tensors if tensor["role"] != "output"]
        self.outputs = [tensor["name"] for tensor in tensors if tensor["role"] == "output"]
        self.updated = [tensor["name"] for tensor in tensors if tensor["role"] == "inout"]
        if "Model" in self.names:
            self._bind_module()
            self.module.to(dtype)
        elif "reference" not in self.names:
            raise Refusal("it must define a class Model, or a function reference(a)")

    def _bind_module(self) -> None:
        self.module = build_module(self.names, init_inputs(self.names), self.names.get("OPSMITH_TRAINING", False))
        self.pattern = call_pattern(self.names, [*self.inputs, *self.sizes])
        self.signature = inspect.signature(self.module.forward)
        passed = leaves(self.pattern)
        self.state = bound_state(self.module, self.inputs, passed)
        for name in self.inputs:
            if name not in passed and name not in self.state:
                raise Refusal(f"op.yaml's input '{name}' is neither an argument of Model.forward nor a parameter or "
                              "buffer (write conv.weight as conv_weight)")
        bound = {id(holder[key]) for places in self.state.values() for holder, key in places}
        for name, parameter in self.module.named_parameters():
            if id(parameter) not in bound and "get_forward_inputs" not in self.names:
                raise Refusal(f"the parameter '{name}' is not among op.yaml's inputs, so no kernel can know it")

    @property
    def function(self) -> Function:
        """What a user would call: the module, or the file's function."""
        function: Function = self.module if "Model" in self.names else self.names["reference"]
        return function

    def bind(self, tensors: Tensors, function: Function) -> Callable[[], Any]:
        """Gives the module its state, and returns the call of `function`, which takes what `self.function` does."""
        values = {**self.sizes, **tensors}
        if "Model" not in self.names:
            return functools.partial(function, types.SimpleNamespace(**values))
        self._set_state(tensors)
        call = inspect.BoundArguments(self.signature, substitute(self.pattern, values))
        return functools.partial(function, *call.args, **call.kwargs)

    def release(self) -> None:
        """Lets go of the last call's tensors."""
        if "Model" in self.names:
            self._set_state(dict.fromkeys(self.state))

    def _set_state(self, tensors: Tensors) -> None:
        for name, places in self.state.items():
            for holder, key in places:
                holder[key] = tensors[name]

    def __call__(self, tensors: Tensors, function: Optional[Function] = None) -> Tensors:
        """It may change `tensors` in place. An absent tensor is None. `function` is as for `bind`."""
        returned = leaves(self.bind(tensors, self.function if function is None else function)())
        if len(returned) != len(self.outputs) and self.outputs:
            raise Refusal(f"it returns {len(returned)} values, and op.yaml has {len(self.outputs)} outputs")
        results = {**dict(zip(self.outputs, returned)), **{name: tensors[name] for name in self.updated}}
        return {name: tensor for name, tensor in results.items() if tensor is not None}


def differentiate(results: Tensors, upstream: Tensors, wrt: List[Any], keeps_graph: bool = False) -> List[Any]:
    live = [name for name in upstream if results[name].requires_grad]
    if not live or not wrt:
        return [None] * len(wrt)
    seeds = [upstream[name].to(results[name].dtype) for name in live]
    # The engine directly: torch.autograd.grad imports sympy to compare shapes, which takes a second.
    return list(torch.autograd.Variable._execution_engine.run_backward(
        tuple(results[name] for name in live), tuple(seeds), keeps_graph, False, tuple(wrt), True, False))
