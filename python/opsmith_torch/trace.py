"""One call of a model, reduced to its shapes, its work and what it requires of its inputs."""

from dataclasses import dataclass, field
from typing import Any, Dict, List, Optional, Sequence, Set, Tuple

import torch

from .errors import Refusal
from .forms import Extents, Form, dtype_name, is_field_name
from .model_file import Field, leaves, state_places, substitute
from .modes import OnDevice, OneFloatType, OperatorMode
from .work import Term, term_of

Key = Tuple[str, str, int]  # ("shape", tensor, axis), ("range", tensor, end), ("argument", name, 0) or ("work", ...)

RANDOM = set("""rand randn randint rand_like randn_like randint_like randperm bernoulli normal uniform native_dropout
    multinomial exponential""".split())
SAME_VALUES = set("view unsafe_view reshape unsqueeze squeeze expand to_copy clone detach t transpose permute".split())


@dataclass
class Traced:
    shape: Tuple[int, ...]
    dtype: str
    is_output: bool = False
    is_buffer: bool = False
    range: Optional[Tuple[int, int]] = None
    index_of: Optional[Tuple[str, int]] = None


@dataclass
class Trace:
    tensors: Dict[str, Traced] = field(default_factory=dict)
    arguments: Dict[str, int] = field(default_factory=dict)  # whole numbers that forward takes
    terms: List[Term] = field(default_factory=list)
    overwritten: List[str] = field(default_factory=list)

    def interface(self) -> Dict[Key, int]:
        numbers = {("argument", name, 0): value for name, value in self.arguments.items()}
        for name, tensor in self.tensors.items():
            numbers.update({("shape", name, axis): size for axis, size in enumerate(tensor.shape)})
            numbers.update({("range", name, end): value for end, value in enumerate(tensor.range or ())})
        return numbers

    def work(self) -> Dict[Key, int]:
        return {("work", f"{i} {term.op_class}", axis): size
                for i, term in enumerate(self.terms) for axis, size in enumerate(term.extents)}


def indexed_axis(name: str, args: Sequence[Any]) -> List[Tuple[Any, int]]:
    """The index tensors that an operator takes, each with the size of the axis that it selects from."""
    if name in ("nll_loss_forward", "nll_loss2d_forward"):
        return [(args[1], args[0].shape[min(1, args[0].dim() - 1)])]
    if name in ("embedding", "embedding_bag", "embedding_bag_forward_only"):
        return [(args[1], args[0].shape[0])]
    if name in ("gather", "index_select", "index_add", "index_copy", "index_fill") or name.startswith("scatter"):
        return [(args[2], args[0].shape[args[1]])]
    if name in ("index", "index_put"):
        return [(index, size) for index, size in zip(args[1], args[0].shape)
                if index is not None and index.dtype != torch.bool]
    return []


def selected_axis(name: str, args: Sequence[Any]) -> Optional[int]:
    """For an operator whose last result is positions in its first argument: along which axis."""
    place = {"argmax": 1, "argmin": 1, "max": 1, "min": 1, "sort": 1, "topk": 2}.get(name)
    if place is None or len(args) <= place:
        return -1 if name in ("sort", "topk") else None
    return args[place] if type(args[place]) is int else None


class Recorder(OperatorMode):
    def __init__(self, inputs: Dict[str, Any]) -> None:
        super().__init__()
        self.inputs = inputs
        self.origin = {id(tensor): name for name, tensor in inputs.items()}
        self.selections: Dict[int, Tuple[str, int]] = {}
        self.alive: List[Any] = []  # so that no id is used twice
        self.used: Set[str] = set()
        self.limits: Dict[str, int] = {}
        self.terms: List[Term] = []

    def run(self, name: str, func: Any, args: Sequence[Any], kwargs: Dict[str, Any]) -> Any:
        if name in RANDOM:
            raise Refusal(f"forward draws random numbers ({name}), so no kernel can match it. For dropout, use "
                          "nn.Dropout or pass training=self.training")
        self.used.update(self.origin[id(each)] for each in leaves([args, kwargs]) if id(each) in self.origin)
        for index, size in indexed_axis(name, args):
            if id(index) in self.origin:
                self.limits[self.origin[id(index)]] = min(size, self.limits.get(self.origin[id(index)], size))
                if not index.is_meta and index.is_contiguous():
                    index.clamp_(0, size - 1)  # they were drawn for the model's own sizes
        result = func(*args, **kwargs)
        source, axis = self.origin.get(id(args[0])) if args else None, selected_axis(name, args)
        if source and name in SAME_VALUES:
            self.origin[id(result)] = source
            self.alive.append(result)
        if source and axis is not None and args[0] is self.inputs[source]:
            self.selections[id(leaves(result)[-1])] = source, axis
            self.alive.append(result)
        term = term_of(name, args, result)
        self.terms += [term] if term else []
        return result


class Call:
    """A model and its inputs at some sizes, by their names in op.yaml."""

    def __init__(self, form: Form, sizes: Extents, device: str) -> None:
        self.form, self.device = form, device
        with OnDevice(device):
            self.module, arguments = form.instantiate(sizes)
        self.values = {str(name): value for name, value in zip(leaves(form.pattern), leaves(arguments))
                       if isinstance(name, Field)}
        self.state = {name if is_field_name(name) and name not in form.taken else f"self_{name}": places
                      for name, places in state_places(self.module).items()}
        held = {name: places[0][0][places[0][1]] for name, places in self.state.items()}
        self.buffers = {name for name, tensor in held.items() if not isinstance(tensor, torch.nn.Parameter)}
        self.inputs = {name: value for name, value in {**self.values, **held}.items() if torch.is_tensor(value)}

    def __call__(self, inputs: Dict[str, Any]) -> List[Any]:
        for name, places in self.state.items():
            for holder, key in places:
                holder[key] = inputs.get(name, holder[key])
        with OnDevice(self.device), OneFloatType(torch.float32):
            returned = leaves(self.module(*substitute(self.form.pattern, {**self.values, **inputs})))
        for value in returned or [None]:
            if not torch.is_tensor(value):
                raise Refusal(f"forward returns a {type(value).__name__}, and an operator's outputs are tensors")
        return returned


def observed_range(tensor: Any) -> Optional[Tuple[int, int]]:
    return None if tensor.is_floating_point() or tensor.dtype == torch.bool else getattr(tensor, "drawn_from", None)


def trace(form: Form, sizes: Extents, device: str, thinned: bool = False) -> Trace:
    """`thinned` replaces the inputs by random zeros and ones."""
    call = Call(form, sizes, device)
    inputs = {name: tensor.detach().to(device, torch.float32 if tensor.is_floating_point() else tensor.dtype)
              for name, tensor in call.inputs.items()}
    if thinned:
        inputs = {name: torch.randint_like(tensor, 2) for name, tensor in inputs.items()}
    versions = {name: tensor._version for name, tensor in inputs.items()}
    recorder = Recorder(inputs)
    with torch.no_grad(), recorder:
        outputs = call(inputs)
    made = Trace(terms=recorder.terms, arguments={name: value for name, value in call.values.items()
                                                  if type(value) is int and name not in form.attrs})
    for name, tensor in call.inputs.items():
        is_statistic = form.training and name in call.buffers and ("running_" in name or "num_batches" in name)
        if name in call.state and (name not in recorder.used or is_statistic):
            continue
        valid = (0, recorder.limits[name] - 1) if name in recorder.limits else observed_range(tensor)
        is_real = tensor.is_floating_point() and (name in call.state or dtype_name(tensor) == form.dtypes[0])
        made.tensors[name] = Traced(tuple(tensor.shape), "real" if is_real else dtype_name(tensor),
                                    is_buffer=name in call.buffers, range=valid)
        made.overwritten += [name] if inputs[name]._version != versions[name] else []
    for i, tensor in enumerate(outputs):
        name = "y" if len(outputs) == 1 else f"y{i}"
        while name in made.tensors or name in form.taken:
            name = "out_" + name
        made.tensors[name] = Traced(tuple(tensor.shape), "real" if tensor.is_floating_point() else dtype_name(tensor),
                                    is_output=True, index_of=recorder.selections.get(id(tensor)))
    return made
