"""The two forms of a model file, each as a family of calls that some whole numbers select from."""

import ast
import inspect
import math
import re
from collections import Counter
from typing import Any, Callable, Dict, Iterable, Iterator, List, Mapping, Set, Tuple, TypeVar

import torch

from .errors import Refusal
from .model_file import Field, ModelFile, Number, build_module, init_inputs, leaves, substitute
from .modes import DTYPES, OnDevice

Extents = Dict[str, int]
T = TypeVar("T")

# Python allows these names, and op.h or op.yaml's expressions do not.
RESERVED = set("""Args real fp16 bf16 stream workspace op min max true false auto bool case catch char const default
    delete do double enum export extern float friend goto inline int long namespace new operator private public register
    short signed static struct switch template this throw union unsigned using virtual void volatile xor""".split())

# They choose an algorithm, so a kernel may assume them.
STRUCTURAL = re.compile(r"kernel|stride|pad|dilat|group|pool|window", re.IGNORECASE)


def dtype_name(tensor: Any) -> str:
    for name, dtype in DTYPES.items():
        if tensor.dtype == dtype or (name == "fp32" and tensor.dtype == torch.float64):
            return name
    raise Refusal(f"it has a tensor of {tensor.dtype}, and operators take only {', '.join(DTYPES)}")


def is_field_name(name: str) -> bool:
    return name not in RESERVED and re.fullmatch(r"(?!__)[A-Za-z_]\w{0,54}", name, re.ASCII) is not None


def without_memory(work: Callable[[str], T]) -> T:
    """On the meta device, or for real if the work needs values."""
    try:
        return work("meta")
    except (RuntimeError, NotImplementedError, TypeError):
        return work("cpu")


class Form:
    def __init__(self, file: ModelFile, training: bool) -> None:
        self.file, self.training = file, training
        self.sizes: Extents = {}  # may turn out to be dimensions
        self.attrs: Dict[str, List[Number]] = {}
        self.chosen: Set[str] = set()  # by --set
        self.pattern: List[Any] = []  # the arguments of forward, with Fields
        self.taken: Set[str] = set()
        self.dtypes: List[str] = []
        self.other_cases: Dict[int, Dict[str, Number]] = {}  # by the group's number
        self.notes: List[str] = []
        self.appendix = ""

    def instantiate(self, sizes: Extents) -> Tuple[Any, List[Any]]:
        """The module and the arguments of its forward."""
        raise NotImplementedError

    def claim(self, name: str) -> Field:
        name = re.sub(r"\W", "_", name, flags=re.ASCII).strip("_")[:40]
        name = name if is_field_name(name) else f"arg_{name}"
        while name in self.taken:
            name += "_"
        self.taken.add(name)
        return Field(name)

    def name_arguments(self, model: Any, arguments: List[Any], is_field: Callable[[Any], bool]) -> None:
        def named(name: str, value: Any) -> Any:
            if type(value) in (tuple, list, torch.Size):
                items = [named(f"{name}_{i}", item) for i, item in enumerate(value)]
                return items if isinstance(value, list) else tuple(items)
            if is_field(value):
                return self.claim(name)
            if value is None or isinstance(value, (str, int, float, torch.dtype)):
                return value
            raise Refusal(f"the argument '{name}' is a {type(value).__name__}: use tensors, numbers, text and tuples")

        signature = inspect.signature(model.forward)
        signature.bind(None, *arguments)
        names = [name for name, each in signature.parameters.items() if each.kind <= each.POSITIONAL_OR_KEYWORD][1:]
        self.pattern = [named(names[i] if i < len(names) else f"x{i}", value) for i, value in enumerate(arguments)]


def is_tensor_or_number(value: Any) -> bool:
    return bool(torch.is_tensor(value) or isinstance(value, int) or (isinstance(value, float) and math.isfinite(value)))


def free_names(source: bytes) -> Iterator[str]:
    """The module-level names that are used, and are not computed from others."""
    tree = ast.parse(source)
    used = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load)}
    is_free = {}
    for statement in tree.body:
        if isinstance(statement, (ast.Assign, ast.AnnAssign)) and statement.value:
            literal = not any(isinstance(node, ast.Name) for node in ast.walk(statement.value))
            for target in statement.targets if isinstance(statement, ast.Assign) else [statement.target]:
                is_free.update({node.id: literal for node in ast.walk(target) if isinstance(node, ast.Name)})
    return (name for name, free in is_free.items() if free and name in used and is_field_name(name))


def numbers_in(name: str, value: Any) -> Dict[str, Number]:
    items = {f"{name}_{i}": item for i, item in enumerate(value)} if type(value) in (tuple, list) else {name: value}
    return {key: item for key, item in items.items() if not torch.is_tensor(item) and is_tensor_or_number(item)}


def parse_settings(settings: List[str], numbers: Mapping[str, Number]) -> Dict[str, Number]:
    pins: Dict[str, Number] = {}
    for setting in (each for given in settings for each in re.split(r",(?=\s*\w+\s*=)", given)):
        name, _, text = (part.strip() for part in setting.partition("="))
        try:
            given = numbers_in(name, ast.literal_eval({"true": "True", "false": "False"}.get(text, text)))
        except (ValueError, SyntaxError):
            given = {}
        if not given:
            raise Refusal(f"--set {setting}: expected NAME=NUMBER, or a tuple of numbers such as shape=4,8")
        if name in given and name not in numbers and f"{name}_0" in numbers:
            given = {key: given[name] for key in numbers if re.fullmatch(rf"{re.escape(name)}_\d+", key)}
        for key in given:
            if key not in numbers:
                raise Refusal(f"--set {setting}: '{key}' is not one of the model's own numbers, which are: "
                              f"{', '.join(numbers) or 'none'}")
        pins.update({key: float(value) if isinstance(numbers[key], float) else value for key, value in given.items()})
    return pins


class SizedForm(Form):
    """KernelBench's: get_inputs and get_init_inputs read module-level numbers."""

    def __init__(self, file: ModelFile, names: Dict[str, Any], settings: List[str], training: bool) -> None:
        super().__init__(file, training)
        numbers: Dict[str, Number] = {}
        for name in free_names(file.source):
            numbers.update(numbers_in(name, names.get(name)))
        every = {key: number for name in names if is_field_name(name)
                 for key, number in numbers_in(name, names[name]).items()}
        pins = parse_settings(settings, every)
        self.chosen = set(pins)
        self.pins = {**numbers, **pins}
        for name, value in self.pins.items():
            if type(value) is int and value > 0 and not STRUCTURAL.search(name):
                self.sizes[name] = value
            else:
                self.attrs[name] = [value]
        self.taken = {key for name, value in names.items() for key in numbers_in(name, value)}

        def sample(device: str) -> List[Any]:
            with OnDevice(device):
                return self.instantiate(self.sizes)[1]

        arguments = without_memory(sample)
        self.name_arguments(names["Model"], arguments, is_tensor_or_number)
        for field, value in zip(leaves(self.pattern), leaves(arguments)):
            if isinstance(field, Field) and isinstance(value, (bool, float)):
                self.attrs[field] = [value]
        floating = [each for each in leaves(arguments) if torch.is_tensor(each) and each.is_floating_point()]
        self.dtypes = [dtype_name(floating[0]) if floating else "fp32"]

    def instantiate(self, sizes: Extents) -> Tuple[Any, List[Any]]:
        names = self.file.load({**self.pins, **sizes})
        arguments = names["get_inputs"]()
        return (build_module(names, init_inputs(names), self.training),
                [arguments] if torch.is_tensor(arguments) else list(arguments))


def main_dtype(group: List[Any]) -> Any:
    return next((each.dtype for each in leaves(group) if torch.is_tensor(each) and each.is_floating_point()), None)


def layout_of(group: List[Any]) -> Tuple[Any, ...]:
    """Ranks, the pattern of dtypes, and every argument but the numbers."""
    def layout(value: Any) -> Any:
        if torch.is_tensor(value):
            return value.dim(), None if value.dtype == main_dtype(group) else value.dtype
        return type(value) if is_tensor_or_number(value) else repr(value)

    return tuple(layout(value) for value in leaves(group))


def kind_of(group: List[Any], groups: Iterable[List[Any]]) -> Tuple[Any, ...]:
    """What the groups of one operator share: the layout, and each whole number that is not just an axis's size."""
    layout = layout_of(group)
    columns = list(zip(*(leaves(other) for other in groups if layout_of(other) == layout)))
    axes = {axis for column in columns if torch.is_tensor(column[0]) for axis in zip(*(each.shape for each in column))}
    return layout, *(value for value, column in zip(leaves(group), columns)
                     if isinstance(value, int) and column not in axes)


class GroupedForm(Form):
    """Ascend's: get_input_groups lists the calls. Axes that are equal in every group are one dimension."""

    def __init__(self, file: ModelFile, names: Dict[str, Any], settings: List[str], training: bool, pick: int) -> None:
        super().__init__(file, training)
        self.names = names
        self.taken = {key for name, value in names.items() for key in numbers_in(name, value)}
        groups = self._choose_groups(pick)
        self.first = next(iter(groups.values()))
        self.name_arguments(names["Model"], self.first, is_tensor_or_number)
        columns = self._name_axes([leaves(group) for group in groups.values()])
        self.other_cases = {number: {name: column[i] for name, column in columns.items()}
                            for i, number in enumerate(groups)}
        pins = parse_settings(settings, self.other_cases[next(iter(groups))])
        self.chosen = set(pins)
        for case in self.other_cases.values():
            case.update(pins)
        self.sizes = {name: int(pins.get(name, columns[name][0])) for name in self.sizes}
        self.attrs = {name: [pins[name]] if name in pins else list(dict.fromkeys(columns[name])) for name in self.attrs}
        dtypes = [main_dtype(group) or torch.float32 for group in groups.values()]
        self.dtypes = list(dict.fromkeys(dtype_name(torch.empty(0, dtype=dtype)) for dtype in dtypes))
        self.appendix = f"def get_init_inputs():\n    return {self.init!r}\n\n\n"

    def _choose_groups(self, pick: int) -> Dict[int, List[Any]]:
        def listed(device: str) -> List[List[Any]]:
            with OnDevice(device):
                return [[each] if torch.is_tensor(each) else list(each) for each in self.names["get_input_groups"]()]

        groups = dict(enumerate(without_memory(listed), 1))
        if not groups or pick > len(groups):
            raise Refusal(f"get_input_groups() gives {len(groups)} groups")
        init = init_inputs(self.names)
        one_each = len(init) == len(groups) and all(isinstance(each, list) for each in init)
        inits = {number: init[number - 1] if one_each else init for number in groups}
        kinds = {number: (kind_of(group, groups.values()), repr(inits[number])) for number, group in groups.items()}
        wanted = kinds[pick] if pick else Counter(kinds.values()).most_common(1)[0][0]
        left = [str(number) for number in groups if kinds[number] != wanted]
        if left:
            self.notes.append(f"left out the groups {', '.join(left)} of {len(groups)}: their ranks, types or options "
                              "differ. Import each kind as its own operator with --group N.")
        kept = {number: group for number, group in groups.items() if kinds[number] == wanted}
        self.init = inits[next(iter(kept))]
        if any(torch.is_tensor(each) for each in leaves(self.init)):
            raise Refusal("get_init_inputs() returns a tensor: with input groups, pass it to forward")
        # The first group is where sizes are probed from, and an axis of 1 may be a special case.
        return dict(sorted(kept.items(), key=lambda item: any(torch.is_tensor(each) and min(each.shape, default=2) < 2
                                                              for each in leaves(item[1]))))

    def _name_axes(self, groups: List[List[Any]]) -> Dict[str, Tuple[Number, ...]]:
        columns: Dict[str, Tuple[Number, ...]] = {}
        axis_names: Dict[Tuple[int, ...], str] = {}
        self.size_arguments: Dict[str, str] = {}
        self.shapes: Dict[str, Tuple[Any, List[Any]]] = {}
        for field, values in zip(leaves(self.pattern), zip(*groups)):
            if torch.is_tensor(values[0]):
                shape: List[Any] = []
                for axis, column in enumerate(zip(*(value.shape for value in values))):
                    if column not in axis_names and max(column) > 1:
                        name = axis_names[column] = self.claim(f"{field}_{axis}")
                        columns[name], self.sizes[name] = column, column[0]
                    shape.append(axis_names.get(column, column[0]))
                self.shapes[field] = values[0], shape
        for field, values in zip(leaves(self.pattern), zip(*groups)):
            if type(values[0]) is int and values in axis_names and len(set(values)) > 1:
                self.size_arguments[field] = axis_names[values]
            elif isinstance(field, Field) and not torch.is_tensor(values[0]):
                columns[field], self.attrs[field] = values, []
        return columns

    def instantiate(self, sizes: Extents) -> Tuple[Any, List[Any]]:
        values: Dict[str, Any] = {name: choices[0] for name, choices in self.attrs.items()}
        values.update({name: sizes[axis] for name, axis in self.size_arguments.items()})
        for name, (like, shape) in self.shapes.items():
            values[name] = torch.zeros(substitute(shape, sizes), dtype=like.dtype)
            if hasattr(like, "drawn_from") or (like.device.type == "cpu" and not like.is_floating_point()):
                values[name].drawn_from = getattr(like, "drawn_from", None) or (int(like.min()), int(like.max()))
        return build_module(self.names, self.init, self.training), substitute(self.pattern, values)


def read_form(file: ModelFile, settings: List[str], training: bool, group: int) -> Form:
    names = file.load({})
    if not inspect.isclass(names.get("Model")) or not issubclass(names["Model"], torch.nn.Module):
        raise Refusal("it defines no class Model(torch.nn.Module)")
    if "get_forward_inputs" in names:
        raise Refusal("it has been imported before: import the original file, or edit the op.yaml beside this one")
    for name in names["Model"].forward.__code__.co_names:
        if torch.is_tensor(names.get(name)) and not torch.equal(names[name], file.load({})[name]):
            raise Refusal(f"forward reads the random tensor '{name}', which no kernel can know: make it a buffer")
    if "get_input_groups" in names:
        return GroupedForm(file, names, settings, training, group)
    if "get_inputs" not in names:
        raise Refusal("it defines neither get_inputs() nor get_input_groups()")
    if group:
        raise Refusal("--group needs a model with get_input_groups()")
    return SizedForm(file, names, settings, training)
