"""Describes a model as an operator: python -m opsmith_torch.importer MODEL, with JSON on stdin and on stdout."""

import inspect
import json
import os
import re
import sys
from collections import Counter
from typing import Any, Dict, List, Mapping, Tuple

import torch

from .dimensions import Dimensions
from .domains import Domains, Range, known_ranges
from .errors import Refusal, describe
from .forms import Form, read_form
from .formulas import evaluate, product
from .model_file import Field, ModelFile, Number
from .modes import stay_on_the_host
from .work import class_of

MAX_CASES = 16
MAX_FIELDS = 32
MAX_INPUTS = 64
MAX_EXPRESSION = 1000


def scalar(value: Number) -> str:
    return re.sub(r"^(-?\d+)e", r"\1.0e", json.dumps(value))


def key(name: str) -> str:
    return json.dumps(name) if name.lower() == "null" else name


def block(title: str, entries: Mapping[str, str]) -> List[str]:
    return [f"{title}:", *(f"  {key(name)}: {text}" for name, text in entries.items())] if entries else []


def as_code(pattern: Any) -> str:
    if isinstance(pattern, list):
        return f"[{', '.join(map(as_code, pattern))}]"
    if isinstance(pattern, tuple):
        return f"({', '.join(map(as_code, pattern))}{',' if len(pattern) == 1 else ''})"
    if isinstance(pattern, Field):
        return f"a.{pattern}"
    return f"float('{pattern}')" if isinstance(pattern, float) else repr(pattern)


class Import:
    def __init__(self, form: Form, fit_bytes: float) -> None:
        self.form = form
        self.found = Dimensions(form)
        self.base = self.found.base
        self.notes = form.notes
        inputs = sum(not tensor.is_output for tensor in self.base.tensors.values())
        if inputs > MAX_INPUTS:
            raise Refusal(f"it has {inputs} inputs, parameters and buffers, and an operator may have {MAX_INPUTS}: "
                          "import one of its layers")
        if all(0 in tensor.shape for tensor in self.base.tensors.values() if tensor.is_output):
            raise Refusal("its outputs are empty at these sizes")
        self.cases = self._cases(fit_bytes)
        if self.found.cost({name: int(self.cases[0][name]) for name in self.found.dims}) > 1:
            self.notes.append("a case this large takes minutes and gigabytes to judge: --set and --fit reduce it.")
        self._find_domains()
        if self.found.stuck:
            self.notes.append(f"these stay fixed, as the model takes no other size: {', '.join(self.found.stuck)}.")
        if self.base.overwritten:
            self.notes.append(f"forward overwrites {', '.join(self.base.overwritten)}; a kernel only writes outputs.")

    def _cases(self, fit_bytes: float) -> List[Dict[str, Number]]:
        found, left = self.found, []
        cases: List[Dict[str, Number]] = []
        for number, given in (self.form.other_cases or {1: dict(found.sizes)}).items():
            sizes = {name: int(given[name]) for name in found.dims}
            in_range = all(sizes[name] >= dim.min and sizes[name] % dim.step == 0 for name, dim in found.dims.items())
            if not (in_range and found.complete(sizes).items() <= given.items() and found.holds(sizes)):
                left.append(str(number))
                continue
            sizes = found.shrunk(sizes, fit_bytes / 4, list(self.form.chosen)) if fit_bytes else sizes
            cases.append({**sizes, **{name: given[name] for name, values in self.form.attrs.items() if values[1:]}})
        if not cases:
            raise Refusal("its shapes differ from one call to the next")
        if left:
            self.notes.append(f"left out the groups {', '.join(left)}: the other groups' formulas do not fit them.")
        cases = [case for i, case in enumerate(cases) if case not in cases[:i]]
        self.largest = {name: max(int(case[name]) for case in cases) for name in found.dims}
        if len(cases) > MAX_CASES:
            self.notes.append(f"{MAX_CASES} of {len(cases)} groups are timed; the dimensions cover them all.")
        return cases[:MAX_CASES]

    def _find_domains(self) -> None:
        small = {name: min(dim.min + 7 * dim.step, self.largest[name]) for name, dim in self.found.dims.items()}
        small = self.found.shrunk(small, 2**18, [])
        self.ranges: Dict[str, Range] = known_ranges(self.base)
        self.wrt: List[str] = []
        if self.found.cost(small) > 1:
            self.notes.append("it is too large to run even at its least sizes: add any 'range' and 'backward'.")
            return
        domains = Domains(self.form, self.found.complete(small))
        self.ranges, self.wrt = domains.ranges, domains.differentiable()

    def _formulas(self, kind: str, name: str) -> List[str]:
        return [formula for place, formula in self.found.formulas.items() if place[:2] == (kind, name)]

    def _work(self, weights: List[int]) -> str:
        totals: Counter[Tuple[str, ...]] = Counter()
        for i, (term, weight) in enumerate(zip(self.base.terms, weights)):
            extents = self._formulas("work", f"{i} {term.op_class}")
            number = weight * int(product(extent for extent in extents if extent.isdigit()))
            totals[tuple(sorted(each for each in extents if not each.isdigit()))] += number
        terms = [product(extents, number) for extents, number in totals.items() if number]
        terms.sort(key=lambda term: -evaluate(term, self.found.sizes))
        while len(" + ".join(terms)) > MAX_EXPRESSION - 100:
            terms.pop()
        total = " + ".join(terms) or "0"
        for name, dim in self.found.dims.items():
            total = f"({total}) * {name} / {self.found.sizes[name]}" if dim.scales_work and terms else total
        return total

    def _tensor(self, name: str) -> str:
        tensor = self.base.tensors[name]
        parts = [f"shape: [{', '.join(self._formulas('shape', name))}]"]
        parts += [f"dtype: {tensor.dtype}"] if tensor.dtype != "real" else []
        ends = self._formulas("range", name) or [scalar(end) for end in self.ranges.get(name, ())]
        parts += [f"range: [{', '.join(ends)}]"] if ends else []
        if tensor.index_of:
            parts.append(f"index_of: {{input: {key(tensor.index_of[0])}, axis: {tensor.index_of[1]}}}")
        return "{" + ", ".join(parts) + "}"

    def _scalars(self) -> List[str]:
        dims = {}
        for name, dim in self.found.dims.items():
            multiple = f", multiple_of: {dim.step}" if dim.step > 1 else ""
            dims[name] = f"{{min: {dim.min}, max: {self.largest[name]}{multiple}}}"
            dims.update(dict.fromkeys(dim.twins, name))
        attrs = {name: scalar(size) for name, size in self.found.sizes.items() if name not in dims}
        for name in self.base.arguments:
            formula = self._formulas("argument", name)[0]
            (attrs if formula.lstrip("-").isdigit() else dims)[name] = formula
        for name, values in self.form.attrs.items():
            attrs[name] = f"{{values: [{', '.join(map(scalar, values))}]}}" if values[1:] else scalar(values[0])
        if max(len(dims), len(attrs)) > MAX_FIELDS:
            raise Refusal(f"it has more than {MAX_FIELDS} sizes or options")
        return block("dims", dims) + block("attrs", attrs)

    def op_yaml(self, name: str, description: str) -> str:
        tensors, terms = self.base.tensors, self.base.terms
        lines = [f"name: {json.dumps(name, ensure_ascii=False)}",
                 f"description: {json.dumps(description, ensure_ascii=False)}",
                 f"class: {class_of(terms)}", f"dtypes: [{', '.join(self.form.dtypes)}]", *self._scalars(),
                 *block("inputs", {name: self._tensor(name) for name in tensors if not tensors[name].is_output}),
                 *block("outputs", {name: self._tensor(name) for name in tensors if tensors[name].is_output}),
                 f"flops: {self._work([term.flops for term in terms])}"]
        if any(term.transcendentals for term in terms):
            lines.append(f"transcendentals: {self._work([term.transcendentals for term in terms])}")
        lines.append("cases:")
        lines += ["  - {" + ", ".join(f"{key(name)}: {scalar(value)}" for name, value in case.items()) + "}"
                  for case in self.cases]
        lines.append("reference: model.py")
        lines += [f"backward: {{wrt: [{', '.join(map(key, self.wrt))}]}}"] if self.wrt else []
        return "\n".join(lines) + "\n"

    def appendix(self) -> str:
        mode = "training mode, but without dropout" if self.form.training else "eval mode"
        return (f"\n\n\n# Added by opsmith import. Model runs in {mode}. op.yaml's dims and attrs replace the\n"
                "# module-level numbers of the same names, and its input conv_weight is self.conv.weight.\n"
                + ("OPSMITH_TRAINING = True\n\n\n" if self.form.training else "") + self.form.appendix
                + f"def get_forward_inputs(a):\n    return {as_code(self.form.pattern)}\n")


def summary(model: Any) -> str:
    written = inspect.cleandoc(model.__doc__ or model.forward.__doc__ or "").split("\n\n")[0]
    return "".join(filter(str.isprintable, " ".join(written.split())))[:400] or "The forward of Model in model.py."


def import_model(path: str, request: Mapping[str, Any]) -> Dict[str, Any]:
    """What the command writes, or the line and the cause of a failure."""
    try:
        torch.manual_seed(0)
        file = ModelFile(path)
        made = Import(read_form(file, request["settings"], request["training"], request["group"]), request["fit_bytes"])
        return {"op_yaml": made.op_yaml(request["name"], summary(file.load({})["Model"])),
                "appendix": made.appendix(), "notes": made.notes}
    except (Exception, SystemExit) as error:
        return describe(error, path)


def main(path: str) -> None:
    stay_on_the_host()
    request = json.load(sys.stdin)
    with os.fdopen(os.dup(1), "w") as answer:
        os.dup2(2, 1)  # the model may print
        os.chdir(os.path.dirname(path))
        json.dump(import_model(path, request), answer)
    os._exit(0)  # taking PyTorch down costs half a second


if __name__ == "__main__":
    main(sys.argv[1])
