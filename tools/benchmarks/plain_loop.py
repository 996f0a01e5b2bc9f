"""Builds and runs plain_loop.cpp around an example's kernel."""

import os
import struct
import subprocess
from pathlib import Path
from typing import NamedTuple

from clock_examples import Example
from resizing import Sizes

# Those of the cpu target.
FLAGS = "-std=c++20 -O3 -march=native -fopenmp -fno-math-errno -fPIC".split()
C_TYPES = {"fp32": "float", "fp16": "fp16", "int32": "int32_t", "int64": "int64_t"}
HEADER = """#pragma once
#include <stddef.h>
#include <stdint.h>
namespace op {{
struct fp16 {{
  uint16_t bits;
  fp16() = default;
  fp16(float value) : bits(__builtin_bit_cast(uint16_t, static_cast<_Float16>(value))) {{}}
  operator float() const {{ return __builtin_bit_cast(_Float16, bits); }}
}};
struct bf16 {{ uint16_t bits; bf16() = default; bf16(float); operator float() const; }};  // never timed
using real = {real};
struct Args {{ {fields} void* stream; void* workspace; }};
}}
extern "C" void kernel(const op::Args&);
extern "C" size_t workspace_bytes(const op::Args&);
"""


class LoopTimes(NamedTuple):
    kernel_us: float
    # The kernel and a read of its outputs, less that read when they are already cached.
    consumed_us: float


def header(example: Example) -> str:
    fields = [f"{'const ' * (tensor.role == 'in')}{C_TYPES[tensor.dtype]}* {tensor.name};"
              for tensor in example.tensors]
    fields += [f"int64_t {name};" for name in example.case(1) | example.derived]
    fields += [f"alignas(8) {'bool' if isinstance(value, bool) else 'double'} {name};"
               for name, value in example.attributes.items()]
    return HEADER.format(real=C_TYPES[example.dtype], fields=" ".join(fields))


def field_arguments(example: Example, case: Sizes) -> list[str]:
    """The values of `header`'s fields, as plain_loop.cpp takes them."""
    sizes = case | example.derived
    words = list(sizes.values())
    words += [int(value) if isinstance(value, bool) else struct.unpack("Q", struct.pack("d", value))[0]
              for value in example.attributes.values()]
    return ([f"{tensor.role}:{tensor.dtype}:{tensor.count(sizes)}" for tensor in example.tensors]
            + [f"word:bits:{word}" for word in words])


class PlainLoop:
    def __init__(self, folder: Path, seconds: float) -> None:
        self.folder = folder
        self.seconds = seconds
        self.program = folder / "plain_loop"
        subprocess.run(["g++", *FLAGS, Path(__file__).with_suffix(".cpp"), "-o", self.program], check=True)

    def build(self, example: Example, sources: Path) -> Path:
        """Returns the kernel's library."""
        (self.folder / "op.h").write_text(header(example))
        library = self.folder / f"{sources.name}.so"
        subprocess.run(["g++", *FLAGS, "-shared", "-iquote", self.folder, *sources.glob("*.cpp"), "-o", library],
                       check=True)
        return library

    def time(self, example: Example, library: Path, case: Sizes, cores: list[int]) -> LoopTimes:
        command = ["taskset", "--cpu-list", ",".join(map(str, cores)), str(self.program), str(library),
                   str(self.seconds), *field_arguments(example, case)]
        environment = {**os.environ, "OMP_NUM_THREADS": str(len(cores)), "OMP_PROC_BIND": "true"}
        kernel_us, both_us, read_us = map(float, subprocess.check_output(command, env=environment).split())
        return LoopTimes(kernel_us, both_us - read_us)
