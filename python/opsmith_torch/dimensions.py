"""Finds out which of a model's numbers are dimensions, by running it at other sizes.

It runs on the meta device where it can, so that a size costs neither memory nor arithmetic.
"""

import contextlib
import math
import random
import signal
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Dict, Iterator, List, Optional

from .errors import Refusal
from .forms import Extents, Form
from .formulas import Scaled, combinations, evaluate, fit_one
from .trace import Call, Key, Trace, trace

FAR = 64 * 9 * 5 * 7 * 11 * 13  # steps to the sample that gives a slope; most products of strides divide it
FAR_SECONDS = 2
NEAR = 24  # the same where a size has a cost
MAX_PERIOD = 64
AFFORDABLE_ELEMENTS = 2**25
AFFORDABLE_FLOPS = 2**33


class OutOfTime(BaseException):
    """Not an Exception, so that nothing in the model catches it."""


@contextlib.contextmanager
def processor_time_limit(seconds: float) -> Iterator[None]:
    def expire(*_: object) -> None:
        raise OutOfTime

    signal.signal(signal.SIGVTALRM, expire)
    signal.setitimer(signal.ITIMER_VIRTUAL, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)


@dataclass
class Dim:
    name: str
    step: int
    twins: List[str]  # other numbers that must equal it
    parts: Dict[Key, Scaled] = field(default_factory=dict)
    scales_work: bool = False  # the work has no formula in it, as with a Python loop, and is taken to be linear
    min: int = 1


class Dimensions:
    def __init__(self, form: Form) -> None:
        self.form, self.sizes = form, form.sizes
        self.device = "meta"
        self.dims: Dict[str, Dim] = {}
        self.stuck: List[str] = []  # sizes of tensors that turn out not to vary
        self.base = self._first_trace()
        self._find_dims()
        while not self._settle():
            # The last of the suspects: batches come first, and matter most.
            self.stuck.append(self.dims.pop((self._too_low() or list(self.dims))[-1]).name)

    def _first_trace(self) -> Trace:
        try:
            return trace(self.form, self.sizes, "meta")
        except (RuntimeError, TypeError) as error:
            self.device = "cpu"
            with contextlib.suppress(RuntimeError, TypeError):
                inputs = Call(self.form, self.sizes, "meta").inputs.values()
                if sum(tensor.numel() for tensor in inputs) > 4 * AFFORDABLE_ELEMENTS:
                    raise Refusal(f"it cannot be traced without values ({str(error)[:300]}), and is too large to "
                                  "run: reduce its sizes with --set").with_traceback(error.__traceback__)
        first = trace(self.form, self.sizes, "cpu")
        for thinned in (False, True, True, True):
            with contextlib.suppress(RuntimeError, IndexError, ZeroDivisionError):
                if trace(self.form, self.sizes, "cpu", thinned).interface() != first.interface():
                    raise Refusal("the shape of an output depends on the inputs' values, and op.yaml needs it first")
        return first

    def complete(self, given: Extents) -> Extents:
        twins = {twin: given[dim.name] for dim in self.dims.values() if dim.name in given for twin in dim.twins}
        return {**self.sizes, **given, **twins}

    def probe(self, given: Extents, device: str = "") -> Optional[Trace]:
        """Nothing if the model refuses these sizes, or its tensors change rank."""
        try:
            found = trace(self.form, self.complete(given), device or self.device)
        except Exception:  # any failure of the model says only that it does not take these sizes
            return None
        return found if found.interface().keys() == self.base.interface().keys() else None

    def _find_dims(self) -> None:
        rigid = [name for name in self.sizes if not self._try_dim([name])]
        for value in dict.fromkeys(self.sizes[name] for name in rigid):
            equal = [name for name in rigid if self.sizes[name] == value]
            if len(equal) == 1 or not self._try_dim(equal):
                extents = {size for key, size in self.base.interface().items() if key[0] == "shape"}
                self.stuck += equal if value in extents and value > 3 else []

    def _try_dim(self, names: List[str]) -> bool:
        """False if the model takes no other value for these numbers."""
        size = self.sizes[names[0]]
        for step in (each for each in range(1, min(size, 1024) + 1) if size % each == 0):
            near = self.probe(dict.fromkeys(names, size + step))
            if near is None:
                continue
            inputs = [name for name, tensor in near.tensors.items() if not tensor.is_output]
            if all(near.tensors[name].shape == self.base.tensors[name].shape for name in inputs):
                return True  # an option, such as the axis to reduce
            dim = Dim(names[0], step, names[1:], scales_work=near.work().keys() != self.base.work().keys())
            if self._fit(dim, near):
                self.dims[dim.name] = dim
                return True
        return False

    def _fit(self, dim: Dim, near: Trace) -> bool:
        size = self.sizes[dim.name]
        reach = FAR if self.device == "meta" and not dim.scales_work else NEAR
        traces = {size: self.base, size + dim.step: near}

        def sample(steps: int) -> bool:
            at = size + steps * dim.step
            found = traces.get(at) or self.probe(dict.fromkeys([dim.name, *dim.twins], at))
            traces.update({at: found} if found else {})
            return found is not None

        def numbers(found: Trace) -> Dict[Key, int]:
            return {**found.interface(), **({} if dim.scales_work else found.work())}

        # A recurrent layer takes a turn for each step of a size, even on the meta device.
        with contextlib.suppress(OutOfTime), processor_time_limit(FAR_SECONDS if reach == FAR else 0):
            sample(reach)
        reach = reach if size + reach * dim.step in traces else NEAR
        if not sample(reach):
            return False
        far, first = numbers(traces[size + reach * dim.step]), numbers(self.base)
        slopes = (Fraction(far[key] - first[key], reach) for key in first if key in far)
        period = math.lcm(*(slope.denominator for slope in slopes if slope.denominator <= MAX_PERIOD))
        if not all(sample(steps) for steps in range(2, min(period, MAX_PERIOD) + 1)):
            return False
        dim.scales_work = any(found.work().keys() != self.base.work().keys() for found in traces.values())
        table = {at: numbers(found) for at, found in traces.items()}
        for key in table[size]:
            samples = {at: row[key] for at, row in table.items()}
            if len(set(samples.values())) == 1:
                continue
            part = fit_one(dim.name, samples, period * dim.step)
            if part is None and key[0] != "work":
                return False
            dim.parts.update({key: part} if part else {})
        return True

    def _settle(self) -> bool:
        """Chooses the formulas and the least sizes. False if sizes in that range prove them wrong."""
        chance = random.Random(0)
        moved = {name: self.sizes[name] + chance.randint(1, 7) * dim.step for name, dim in self.dims.items()}
        joint = self.probe(moved)
        seen = {**joint.interface(), **joint.work()} if joint else {}
        self.formulas: Dict[Key, str] = {}
        for key, value in {**self.base.interface(), **self.base.work()}.items():
            parts = [dim.parts[key] for dim in self.dims.values() if key in dim.parts]
            found = combinations(value, parts, self.sizes)
            self.formulas[key] = next((each for each in found if evaluate(each, moved) == seen.get(key)), found[0])
        return not self.dims or (self.holds(moved) and self._find_least() and all(
            self.holds({name: dim.min + chance.randint(0, 9) * dim.step for name, dim in self.dims.items()})
            for _ in range(3)))

    def _too_low(self) -> List[str]:
        return [name for name, dim in self.dims.items() if not self.holds({name: dim.min})]

    def predicted(self, given: Extents) -> Dict[Key, int]:
        sizes = self.complete(given)
        return {key: evaluate(formula, sizes) for key, formula in self.formulas.items()}

    def cost(self, given: Extents) -> float:
        """In units of what is affordable to run for real."""
        products: Dict[str, int] = {}
        for (kind, name, _), size in self.predicted(given).items():
            if kind in ("shape", "work"):
                products[f"{kind} {name}"] = products.get(f"{kind} {name}", 1) * size
        is_product = ("matmul", "conv", "flash_attention")
        return max([sum(count for name, count in products.items() if name.startswith("shape")) / AFFORDABLE_ELEMENTS,
                    *(count / (AFFORDABLE_FLOPS if name.endswith(is_product) else AFFORDABLE_ELEMENTS)
                      for name, count in products.items())])

    def holds(self, given: Extents) -> bool:
        # The CPU's operators check more than the meta device's do, and small sizes cost nothing there.
        found = self.probe(given, "cpu" if self.cost(given) < 0.02 else "")
        return found is not None and found.interface().items() <= self.predicted(given).items()

    def _leaves_no_axis_empty(self, given: Extents) -> bool:
        before = self.predicted({})
        return all(size > 0 or before[key] <= 0 or key[0] not in ("shape", "work")
                   for key, size in self.predicted(given).items())

    def _find_least(self) -> bool:
        for dim in self.dims.values():
            low, high = 1, self.sizes[dim.name] // dim.step
            while low < high:
                middle = (low + high) // 2
                is_enough = self._leaves_no_axis_empty({dim.name: middle * dim.step})
                low, high = (low, middle) if is_enough else (middle + 1, high)
            dim.min = low * dim.step
        # A norm wants two values, topk wants k, and squeeze() takes an axis of 1 away.
        for _ in range(12):
            if self.holds(self.least()):
                return True
            raised = {name: min(dim.min + max(dim.min // 2 // dim.step, 1) * dim.step, self.sizes[name])
                      for name, dim in self.dims.items()}
            enough = [name for name in self.dims if self.holds({**self.least(), name: raised[name]})]
            for name in enough[-1:] or self._too_low() or raised:
                self.dims[name].min = raised[name]
        return False

    def least(self) -> Extents:
        return {name: dim.min for name, dim in self.dims.items()}

    def shrunk(self, sizes: Extents, elements: float, keep: List[str]) -> Extents:
        """Halves the largest size until the tensors fit, and the arithmetic is in proportion."""
        sizes = {name: sizes[name] for name in self.dims}
        while self.cost(sizes) * AFFORDABLE_ELEMENTS > elements:
            free = [name for name, dim in self.dims.items() if sizes[name] > dim.min and name not in keep]
            if not free:
                break
            dim = self.dims[max(free, key=lambda name: sizes[name] / math.sqrt(self.dims[name].min))]
            sizes[dim.name] = max(dim.min, sizes[dim.name] // 2 // dim.step * dim.step)
        return sizes
