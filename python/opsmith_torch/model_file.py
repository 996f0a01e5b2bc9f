"""Loads a model.py at given sizes, and ties op.yaml's names to its module.

`opsmith export` ships this file beside ModelNew, so it imports nothing else of the package.
"""

import inspect
import sys
import types
from typing import Any, Collection, Dict, List, Mapping, Tuple, Union

import torch

Number = Union[bool, int, float]
Sizes = Mapping[str, Number]
Place = Tuple[Dict[str, Any], str]

MODULE_NAME = "opsmith_model"


class _Pinned(Dict[str, Any]):
    """Globals in which some numbers keep a given value, so that whatever is computed from them follows."""

    def __init__(self, pins: Sizes) -> None:
        super().__init__()
        self.pins = pins

    def __setitem__(self, name: str, value: Any) -> None:
        if isinstance(value, (int, float)):
            value = self.pins.get(name, value)
        elif type(value) in (tuple, list):
            value = type(value)(self.pins.get(f"{name}_{i}", item) for i, item in enumerate(value))
        super().__setitem__(name, value)


class ModelFile:
    def __init__(self, path: str) -> None:
        self.path = path
        with open(path, "rb") as file:
            self.source = file.read()
        self._code = compile(self.source, path, "exec")
        sys.modules.setdefault(MODULE_NAME, types.ModuleType(MODULE_NAME))  # dataclasses look their module up

    def load(self, pins: Sizes) -> Dict[str, Any]:
        """The file's globals. `shape_0` pins the first item of a tuple called `shape`."""
        names = _Pinned(pins)
        names.update(__name__=MODULE_NAME, __file__=self.path)
        exec(self._code, names)
        return names


def init_inputs(names: Mapping[str, Any]) -> List[Any]:
    return list(names["get_init_inputs"]() or []) if "get_init_inputs" in names else []


def build_module(names: Mapping[str, Any], arguments: List[Any], training: bool) -> Any:
    if "Model" not in names:
        raise LookupError("it defines no class Model")
    module = names["Model"](*arguments).train(training)
    for part in module.modules():
        if isinstance(part, torch.nn.modules.dropout._DropoutNd):
            part.eval()
    return module


def state_places(module: Any) -> Dict[str, List[Place]]:
    """Where each tensor that the module holds is kept, by a name such as conv_weight. Tied ones have one name."""
    places: Dict[str, List[Place]] = {}
    name_of: Dict[int, str] = {}
    for prefix, part in module.named_modules():
        for holder in (part._parameters, part._buffers, vars(part)):
            for key, tensor in holder.items():
                if not torch.is_tensor(tensor):
                    continue
                name = f"{prefix}.{key}".lstrip(".").replace(".", "_")
                while id(tensor) not in name_of and name in places:
                    name += "_"
                places.setdefault(name_of.setdefault(id(tensor), name), []).append((holder, key))
    return places


def bound_state(module: Any, inputs: Collection[str], taken: Collection[str]) -> Dict[str, List[Place]]:
    """The same by op.yaml's inputs, which say self_NAME where NAME is `taken` by an argument or cannot be a field."""
    bound = {}
    for name, places in state_places(module).items():
        if f"self_{name}" in inputs:
            bound[f"self_{name}"] = places
        elif name in inputs and name not in taken:
            bound[name] = places
    return bound


class Field(str):
    """Stands for the tensor or the size of this name in op.yaml."""


def call_pattern(names: Mapping[str, Any], fields: Collection[str]) -> Dict[str, Any]:
    """The arguments of Model.forward by name, with a Field for each thing that op.yaml supplies."""
    signature = inspect.signature(names["Model"].forward)
    if "get_forward_inputs" not in names:
        return {name: Field(name) for name in list(signature.parameters)[1:] if name in fields}
    listed = names["get_forward_inputs"](types.SimpleNamespace(**{name: Field(name) for name in fields}))
    return dict(list(signature.bind(None, *listed).arguments.items())[1:])


def substitute(pattern: Any, values: Mapping[str, Any]) -> Any:
    if isinstance(pattern, Field):
        return values[pattern]
    if isinstance(pattern, dict):
        return {key: substitute(item, values) for key, item in pattern.items()}
    return type(pattern)(substitute(item, values) for item in pattern) if type(pattern) in (tuple, list) else pattern


def leaves(value: Any) -> List[Any]:
    if isinstance(value, dict):
        value = list(value.values())
    return [leaf for item in value for leaf in leaves(item)] if isinstance(value, (tuple, list)) else [value]
