"""ModelNew: the operator as a PyTorch module that calls the accepted kernels. Written by opsmith export."""

import importlib.util
import inspect
import pathlib
from typing import Any, Dict, Tuple

import torch


def _sibling(name: str) -> Any:
    """Not by `import`, so that several exports can live in one program."""
    spec = importlib.util.spec_from_file_location(name, pathlib.Path(__file__).with_name(name + ".py"))
    assert spec and spec.loader
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


calls, model_file = _sibling("kernel_calls"), _sibling("model_file")
calls.device = _sibling("device")
INPUTS = [tensor["name"] for tensor in calls.INPUTS]
OUTPUTS = [tensor["name"] for tensor in calls.OUTPUTS]
SCALARS = [scalar["name"] for scalar in calls.SCALARS]
BACKWARD = [tensor["name"] for tensor in calls.OPERATOR.get("backward", {}).get("tensors", [])]
SOURCE = model_file.ModelFile(str(calls.FOLDER / "model.py")) if calls.OPERATOR["has_model"] else None
NAMES = SOURCE.load({each["name"]: each["values"][0] for each in calls.SCALARS if each.get("values")}) if SOURCE else {}


class Kernels(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, call: Any, *inputs: Any) -> Tuple[Any, ...]:
        tensors = dict(zip(INPUTS, inputs))
        outputs = call.run("forward", tensors)
        context.call = call
        context.save_for_backward(*inputs, *(outputs[name] if name in BACKWARD else None for name in OUTPUTS))
        context.mark_non_differentiable(*(tensor for name, tensor in outputs.items()
                                          if tensor is not None and BACKWARD and f"grad_{name}" not in BACKWARD))
        return tuple(outputs.values())

    @staticmethod
    @torch.autograd.function.once_differentiable  # type: ignore[untyped-decorator]
    def backward(context: Any, *upstream: Any) -> Tuple[Any, ...]:
        tensors = dict(zip(INPUTS + OUTPUTS, context.saved_tensors))
        tensors.update({f"grad_{name}": gradient for name, gradient in zip(OUTPUTS, upstream)})
        gradients = context.call.run("backward", tensors)
        for name, is_needed in zip(INPUTS, context.needs_input_grad[1:]):
            if is_needed and f"grad_{name}" not in gradients:
                raise NotImplementedError(f"the backward kernel has no gradient for '{name}': detach it")
        return (None, *(gradients.get(f"grad_{name}") for name in INPUTS))


def _match(pattern: Any, value: Any, fields: Dict[str, Any]) -> bool:
    """Reads the fields out of an argument. False if the rest of it is not what was verified."""
    if isinstance(pattern, model_file.Field):
        fields[pattern] = value
        return True
    if isinstance(pattern, (tuple, list)) and isinstance(value, (tuple, list)):
        return len(pattern) == len(value) and all(_match(*pair, fields) for pair in zip(pattern, value))
    return not torch.is_tensor(value) and bool(pattern == value)


def _by_name(function: Any, args: Any, kwargs: Any) -> Dict[str, Any]:
    bound = inspect.signature(function).bind(None, *args, **kwargs)
    bound.apply_defaults()
    return dict(list(bound.arguments.items())[1:])


class _Plain(torch.nn.Module):
    """The base where op.yaml's reference is no module."""

    def __init__(self) -> None:
        super().__init__()


Model: Any = NAMES.get("Model", _Plain)


class ModelNew(Model):
    """With a model.py, it is built and called like Model and has the same state_dict.

    Otherwise it takes op.yaml's inputs in order or by name, and by name any size or attribute that they do not imply.
    A call that differs from all that was verified raises ValueError.
    """

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._built_with = _by_name(Model.__init__, args, kwargs)
        self._calls: Dict[Any, Any] = {}
        self._pattern = {} if Model is _Plain else model_file.call_pattern(NAMES, INPUTS + SCALARS)

    def _module_fields(self, args: Any, kwargs: Any) -> Dict[str, Any]:
        fields: Dict[str, Any] = {}
        defaults = inspect.signature(Model.forward).parameters
        for name, value in _by_name(Model.forward, args, kwargs).items():
            verified = self._pattern.get(name, defaults[name].default)
            if verified is not inspect.Parameter.empty and not _match(verified, value, fields):
                raise ValueError(f"the kernels were verified only for {name} = {verified!r}")
        for name, [(holder, key), *_] in model_file.bound_state(self, INPUTS, list(fields)).items():
            fields[name] = holder[key]
        return fields

    def _require_verified_module(self, sizes: Dict[str, Any]) -> None:
        assert SOURCE
        for name, value in _by_name(Model.__init__, model_file.init_inputs(SOURCE.load(sizes)), {}).items():
            if not torch.is_tensor(value) and not _match(value, self._built_with[name], {}):
                raise ValueError(f"the kernels were verified only for a module built with {name} = {value!r}")
        for part in self.modules():
            drops = isinstance(part, torch.nn.modules.dropout._DropoutNd) and part.p > 0
            verified = NAMES.get("OPSMITH_TRAINING", False) and not drops
            if (drops or getattr(part, "track_running_stats", False)) and part.training != verified:
                mode = "train" if verified else "eval"
                raise ValueError(f"the kernels compute {type(part).__name__} as after .{mode}()")

    def forward(self, *args: Any, **kwargs: Any) -> Any:
        fields = {**dict(zip(INPUTS, args)), **kwargs} if Model is _Plain else self._module_fields(args, kwargs)
        tensors = {name: fields.pop(name, None) for name in INPUTS}
        if set(fields) - set(SCALARS) or (Model is _Plain and len(args) > len(INPUTS)):
            raise TypeError(f"it takes the tensors {', '.join(INPUTS)}, and by name {', '.join(SCALARS)}")
        key = (*(None if tensor is None else (tensor.shape, tensor.dtype) for tensor in tensors.values()),
               *fields.items(), *(part.training for part in self.modules()))
        if key not in self._calls:
            call = calls.Call(tensors, fields)
            if Model is not _Plain:
                self._require_verified_module(call.sizes)
            self._calls[key] = call
        outputs = Kernels.apply(self._calls[key], *tensors.values())
        return outputs[0] if len(outputs) == 1 else outputs or None
