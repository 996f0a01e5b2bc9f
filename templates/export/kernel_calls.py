"""Calls the exported kernels on PyTorch tensors, within what op.yaml allows. Written by opsmith export."""

import ctypes
import fcntl
import functools
import json
import pathlib
import re
import runpy
import struct
import subprocess
from typing import Any, Dict, List, Mapping, Optional, Tuple

import torch

Tensors = Dict[str, Any]
Sizes = Dict[str, Any]

FOLDER = pathlib.Path(__file__).resolve().parent
OPERATOR = json.loads((FOLDER / "operator.json").read_text())
TENSORS = OPERATOR["forward"]["tensors"]
SCALARS = OPERATOR["forward"]["scalars"]
INPUTS = [tensor for tensor in TENSORS if tensor["role"] != "output"]
OUTPUTS = [tensor for tensor in TENSORS if tensor["role"] == "output"]
DTYPES = {"fp32": torch.float32, "fp16": torch.float16, "bf16": torch.bfloat16, "int8": torch.int8,
          "uint8": torch.uint8, "int16": torch.int16, "int32": torch.int32, "int64": torch.int64, "bool": torch.bool}
SPELLINGS = {"&&": "and", "||": "or", "true": "True", "false": "False", "!": "0 =="}
device: Any = None  # device.py, which model_new.py loads


def as_python(tokens: List[str]) -> str:
    """Consumes one of op.yaml's expressions, up to a bracket, comma or colon that it did not open."""
    text = ""
    while tokens and tokens[0] not in "),:":
        token = tokens.pop(0)
        if token == "?":
            chosen, _ = as_python(tokens), tokens.pop(0)
            return f"({chosen}) if ({text}) else ({as_python(tokens)})"
        text += f" {SPELLINGS.get(token, token)}"
        while token in "(,":
            text += as_python(tokens)
            token = tokens.pop(0)
            text += token
    return text.strip()


@functools.lru_cache(maxsize=None)
def compiled(expression: str) -> Any:
    tokens = re.findall(r"[\d.]+(?:[eE][-+]?\d+)?|\w+|[<>=!]=|&&|\|\||//|\S", expression)
    return compile(as_python(tokens), "op.yaml", "eval")


def evaluate(expression: str, sizes: Mapping[str, Any]) -> Any:
    return eval(compiled(expression), {}, sizes)


def unknowns(expression: str, sizes: Sizes) -> List[str]:
    return [name for name in compiled(expression).co_names if name not in sizes and name not in ("min", "max")]


def allowed(scalar: Mapping[str, Any]) -> Any:
    return scalar["values"] or range(scalar["min"], scalar["max"] + 1, scalar["multiple_of"])


def infer(sizes: Sizes, extents: List[Tuple[str, int]]) -> None:
    """Adds every size that follows from the tensors' extents and from the sizes known so far."""
    for _ in SCALARS:
        for scalar in (each for each in SCALARS if each["name"] not in sizes):
            name = scalar["name"]
            derived = [(each["formula"], sizes[each["name"]]) for each in SCALARS
                       if "formula" in each and each["name"] in sizes]
            telling = [(formula, size) for formula, size in extents + derived if unknowns(formula, sizes) == [name]]
            if "formula" in scalar and not unknowns(scalar["formula"], sizes):
                sizes[name] = int(evaluate(scalar["formula"], sizes))
            elif name in dict(telling):
                sizes[name] = dict(telling)[name]
            elif "formula" not in scalar and (telling or len(allowed(scalar)) == 1):
                fits = [value for value in allowed(scalar)
                        if all(evaluate(formula, {**sizes, name: value}) == size for formula, size in telling)]
                sizes.update({name: fits[0]} if len(fits) == 1 else {})


def resolve_sizes(tensors: Tensors, given: Sizes) -> Sizes:
    """Every dimension and attribute of a call. Raises ValueError for one that was not verified."""
    sizes = dict(given)
    inputs = [tensor for tensor in INPUTS if tensor["name"] in tensors]
    extents = [pair for tensor in inputs if tensors[tensor["name"]] is not None
               for pair in zip(tensor["shape"], tensors[tensor["name"]].shape)]
    extents += [(f"({each['when']}) ? 1 : 0", int(tensors[each["name"]] is not None)) for each in inputs]
    infer(sizes, extents)
    for scalar in (each for each in SCALARS if "min" not in each and "formula" not in each):
        sizes.setdefault(scalar["name"], scalar["values"][0])
    infer(sizes, extents)
    for scalar in SCALARS:
        name = scalar["name"]
        if name not in sizes:
            raise ValueError(f"'{name}' does not follow from the inputs' shapes: pass it by name")
        choices = [evaluate(scalar["formula"], sizes)] if "formula" in scalar else allowed(scalar)
        if sizes[name] not in choices:
            raise ValueError(f"{name} = {sizes[name]} was not verified: op.yaml allows {choices}")
    for constraint in OPERATOR["constraints"]:
        if not evaluate(constraint, sizes):
            raise ValueError(f"op.yaml requires {constraint}")
    for tensor in inputs:
        value = tensors[tensor["name"]]
        if shape_of(tensor, sizes) != (None if value is None else list(value.shape)):
            raise ValueError(f"'{tensor['name']}' should have the shape {shape_of(tensor, sizes)}")
    return sizes


def shape_of(tensor: Mapping[str, Any], sizes: Sizes) -> Optional[List[int]]:
    return [int(evaluate(extent, sizes)) for extent in tensor["shape"]] if evaluate(tensor["when"], sizes) else None


@functools.lru_cache(maxsize=None)
def entry_points(build: str) -> Tuple[Any, Any, Any]:
    """The kernel, the size of its scratch memory, and what its language must do before a first call at some sizes."""
    if build not in OPERATOR["builds"]:
        raise NotImplementedError(f"no kernel was accepted for {build}; there are {', '.join(OPERATOR['builds'])}")
    name, folder = f"{OPERATOR['name']}_{build}", FOLDER / "build"
    with open(FOLDER / "operator.json") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        library = folder / f"lib{name}.so"
        # A later export into this folder rewrites operator.json.
        if not library.exists() or library.stat().st_mtime < (FOLDER / "operator.json").stat().st_mtime:
            for command in (["cmake", "-S", str(FOLDER), "-B", str(folder)],
                            ["cmake", "--build", str(folder), "--target", name]):
                subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
            library.touch()
    loaded = ctypes.CDLL(str(library))
    workspace_bytes = loaded[name + "_workspace_bytes"]
    workspace_bytes.restype = ctypes.c_size_t
    script = FOLDER / "builds" / build / ".language" / "prepare.py"
    prepare = functools.partial(runpy.run_path(str(script))["prepare"], loaded) if script.exists() else None
    return loaded[name], workspace_bytes, prepare


class Call:
    """What calls with the same shapes and dtypes have in common."""

    def __init__(self, tensors: Tensors, given: Sizes) -> None:
        self.sizes = resolve_sizes(tensors, given)
        reals = [tensors[each["name"]] for each in INPUTS if each["dtype"] == "real"]
        real = next((tensor.dtype for tensor in reals if tensor is not None), DTYPES[OPERATOR["dtypes"][0]])
        self.real = next((name for name in OPERATOR["dtypes"] if DTYPES[name] == real), OPERATOR["dtypes"][0])
        codes = "".join("?7x" if scalar["code"] == "?" else scalar["code"] for scalar in SCALARS)
        self.scalars = struct.pack(f"={codes}", *(self.sizes[scalar["name"]] for scalar in SCALARS))
        self.scratch: Dict[str, int] = {}
        self.layouts = {direction: [(each, shape_of(each, self.sizes), DTYPES.get(each["dtype"], DTYPES[self.real]))
                                    for each in OPERATOR[direction]["tensors"]]
                        for direction in ("forward", "backward") if direction in OPERATOR}

    def run(self, direction: str, tensors: Tensors) -> Tensors:
        """Returns the outputs, and updates inout tensors in place."""
        entry, workspace_bytes, prepare = entry_points(f"{direction}_{self.real}")
        layouts = self.layouts[direction]
        place = next((tensor.device for tensor in tensors.values() if tensor is not None), device.KIND)
        memory = {tensor["name"]: None if shape is None else torch.empty(shape, dtype=dtype, device=place)
                  if tensor["role"] == "output" else self._readable(tensor, tensors[tensor["name"]], dtype, place)
                  for tensor, shape, dtype in layouts}
        present = [tensor for tensor, shape, _ in layouts if shape is not None]

        def packed(pointers: List[int], stream: int, workspace: int) -> bytes:
            by_name = dict(zip((tensor["name"] for tensor in present), pointers))
            return (struct.pack(f"={len(memory)}Q", *(by_name.get(name, 0) for name in memory)) + self.scalars
                    + struct.pack("=QQ", stream, workspace))

        def launch(pointers: List[int], stream: int, workspace: int) -> None:
            if entry(packed(pointers, stream, workspace)) != 0:
                raise MemoryError("the kernel's scratch memory could not be allocated")

        if direction not in self.scratch:
            if prepare:
                prepare(packed([], 0, 0), self.sizes, [shape for _, shape, _ in layouts])
            self.scratch[direction] = workspace_bytes(packed([], 0, 0))
        device.call(launch, [memory[each["name"]] for each in present],
                    [each["role"] != "input" for each in present], self.scratch[direction])
        for tensor, shape, _ in layouts:
            name = tensor["name"]
            if tensor["role"] == "inout" and shape is not None and memory[name] is not tensors[name]:
                tensors[name].copy_(memory[name])
        return {each["name"]: memory[each["name"]] for each in OPERATOR[direction]["tensors"]
                if each["role"] == "output"}

    def _readable(self, described: Mapping[str, Any], tensor: Any, dtype: Any, place: Any) -> Any:
        name = described["name"]
        if tensor.dtype != dtype or tensor.device.type != device.KIND or tensor.device != place:
            raise ValueError(f"'{name}' should be {dtype} on the same {device.KIND} as the rest, "
                             f"and is {tensor.dtype} on {tensor.device}")
        # A kernel trusts its indices, so a bad one would corrupt memory.
        if "range" in described and not tensor.is_floating_point() and tensor.numel() > 0:
            low, high = (evaluate(end, self.sizes) for end in described["range"])
            if int(tensor.min()) < low or int(tensor.max()) > high:
                raise ValueError(f"'{name}' has values outside [{low}, {high}]")
        is_ready = tensor.is_contiguous() and tensor.data_ptr() % 64 == 0
        return tensor if is_ready else tensor.clone(memory_format=torch.contiguous_format)
