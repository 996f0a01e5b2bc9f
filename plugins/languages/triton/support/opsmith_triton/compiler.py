"""Compiles recorded launches ahead of time, specialized just as Triton would at run time."""

import concurrent.futures
import dataclasses
import functools
import os
import pathlib
from typing import Any, Dict, Iterator, List, Optional, Tuple

import torch
import triton
from triton._C.libtriton import ir
from triton.compiler.errors import CompilationError
from triton.runtime.jit import JITCallable, compute_cache_key

from .errors import KernelFiles, Refusal
from .order import Card
from .trace import Launch

MOST_THREADS_IN_A_BLOCK = 1024
MOST_COMPILERS = 16
PARSE = JITCallable.parse  # Triton calls it for each function that it compiles
# Where the @triton.jit functions lie that a kernel may call beside its own.
LIBRARIES = [pathlib.Path(triton.__file__).parent / part for part in ("language", "tools", "experimental")] + [
    pathlib.Path(torch.__file__).parent / "_inductor" / "runtime", pathlib.Path(__file__).parent]


@dataclasses.dataclass
class Variant:
    """One function with one set of constants, types and options. Many launches may share it."""

    source: Any
    options: Any
    first_launch: Launch
    compiled: Any = None

    @functools.cached_property
    def parameter_count(self) -> int:
        """Of the compiled kernel. A launch with any other number would read its arguments from the wrong places."""
        declaration = self.compiled.asm["ptx"].partition(f".entry {self.compiled.metadata.name}(")[2].partition(")")[0]
        return int(declaration.count(".param "))

    def parameters(self, launch: Launch) -> Iterator[Tuple[str, Any]]:
        """The type and value of each argument that is left at run time, with tuples taken apart."""
        pending = [(kind, launch.arguments[name]) for name, kind in self.source.signature.items()]
        while pending:
            kind, value = pending.pop(0)
            if isinstance(kind, tuple):
                pending[:0] = zip(kind, value)
            elif kind != "constexpr":
                yield kind, value


class Compiler:
    def __init__(self, card: Card, files: KernelFiles) -> None:
        self._card = card
        self._files = files
        self._variants: Dict[Tuple[int, str], Variant] = {}
        self._parsed: Dict[str, Any] = {}  # functions by their source, which is all that Triton's errors name
        # The key is a hash of all of Triton, which takes a second. The cache lasts no longer than this process.
        triton.runtime.cache.triton_key = lambda: triton.__version__
        JITCallable.parse = lambda function: PARSE(self._admitted(function))

    def _admitted(self, function: Any) -> Any:
        path = function.fn.__code__.co_filename
        if not self._files.name_of(path) and not any(folder in pathlib.Path(path).parents for folder in LIBRARIES):
            raise Refusal(f"`{function.__name__}` comes from the package `{function.__module__.partition('.')[0]}`. "
                          "Write the kernel in its own files")
        self._parsed[function.src] = function
        return function

    def variant_of(self, launch: Launch) -> Variant:
        function = launch.function
        _, keys, _, backend, bind = function.device_caches[0]
        options = {"debug": bool(function.debug), **launch.options}
        try:
            bound, specialization, _ = bind(**launch.arguments, **options)
            key = (id(function), compute_cache_key(keys, specialization, options))
            if key not in self._variants:
                parsed, signature, constants, attributes = function._pack_args(backend, options, bound, specialization,
                                                                               options)
                self._variants[key] = Variant(function.ASTSource(function, signature, constants, attributes), parsed,
                                              launch)
        except Exception as error:
            raise Refusal(f"Triton cannot take this launch: {error}", launch.place) from error
        return self._variants[key]

    def check(self, variant: Variant) -> None:
        """Runs only the front end, which finds all that is wrong with the source in a tenth of the time."""
        _, _, target, backend, _ = variant.source.fn.device_caches[0]
        context = ir.context()
        ir.load_dialects(context)
        backend.load_dialects(context)
        try:
            variant.source.make_ir(target, variant.options, backend.get_codegen_implementation(variant.options),
                                   backend.get_module_map(), context)
        except (Exception, Refusal) as error:
            raise self._explained(error, variant) from error

    def compile_ahead(self, variants: List[Variant]) -> None:
        """Side by side. It raises nothing: `compile` will, for each that has failed."""
        distinct = {id(variant): variant for variant in variants}
        with concurrent.futures.ThreadPoolExecutor(min(len(os.sched_getaffinity(0)), MOST_COMPILERS)) as pool:
            jobs = [pool.submit(self.compile, variant) for variant in distinct.values()]
            concurrent.futures.wait(jobs, return_when=concurrent.futures.FIRST_EXCEPTION)
            pool.shutdown(cancel_futures=True)

    def compile(self, variant: Variant) -> None:
        if variant.compiled is None:
            try:
                variant.compiled = triton.compile(variant.source, options=variant.options.__dict__)
            except (Exception, Refusal) as error:
                raise self._explained(error, variant) from error
        name, needs = variant.source.name, variant.compiled.metadata
        if needs.shared > self._card.shared_memory:
            raise Refusal(f"`{name}` needs {needs.shared} bytes of shared memory, and a block on sm_"
                          f"{self._card.architecture} has {self._card.shared_memory}. Take smaller blocks, fewer "
                          "stages, or another of its configurations", variant.first_launch.place)
        if needs.num_warps * needs.warp_size > MOST_THREADS_IN_A_BLOCK:
            raise Refusal(f"`{name}` has {needs.num_warps} warps, which no block holds", variant.first_launch.place)

    def _explained(self, error: BaseException, variant: Variant) -> Refusal:
        """Triton raises one error for each function on the way down, with lines that count from its `def`."""
        place = variant.first_launch.place
        cause = str(error)
        link: Optional[BaseException] = error
        while link is not None:
            if isinstance(link, CompilationError):
                place = self._place_of(link) or place
                cause = link.error_message or cause
            else:
                cause = str(link) or cause
            link = link.__cause__
        return Refusal(f"`{variant.source.name}` does not compile: {cause}", place)

    def _place_of(self, error: Any) -> Optional[str]:
        function = self._parsed.get(error.src)
        file = self._files.name_of(function.fn.__code__.co_filename) if function else None
        if function is None or not file or not hasattr(error.node, "lineno"):
            return None
        decorator_lines = len(function.raw_src) - len(function.src.splitlines())
        return f"{file}:{function.starting_line_number + decorator_lines + error.node.lineno - 1}"
