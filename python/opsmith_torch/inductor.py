"""Makes torch.compile fit to be a baseline: vectorized, and never compiling during a timing."""

import contextlib
import ctypes
import functools
import os
import pathlib
import sys
from typing import Any, Callable, Iterator

import torch

from .errors import Refusal

# Each case is one more version of the same code. Past its limit, which is 8 by default, dynamo runs eager mode.
VERSIONS_OF_A_FUNCTION = 1 << 16


def _load_sleef() -> None:
    """conda-forge's PyTorch keeps Sleef in a library of its own, which inductor's vector code is not linked with."""
    library = pathlib.Path(sys.base_prefix, "lib", "libsleef.so")
    if library.exists():
        ctypes.CDLL(str(library), ctypes.RTLD_GLOBAL)
        os.environ["LD_PRELOAD"] = str(library)  # the probe loads its code in another process


@functools.lru_cache(maxsize=None)
def require_vector_code() -> None:
    """Where its probe of the vector instructions fails, inductor silently emits scalar code, several times slower.

    The probe takes seconds even with a warm cache, so a note in the cache says that it has passed.
    """
    _set_up()
    _load_sleef()
    from torch._inductor import config, cpu_vec_isa

    def pick(probes: bool) -> Any:
        config.cpp.vec_isa_ok = None if probes else True
        cpu_vec_isa.valid_vec_isa_list.cache_clear()
        return cpu_vec_isa.pick_vec_isa()

    note = pathlib.Path(os.environ["TORCHINDUCTOR_CACHE_DIR"], "vector-isa")
    widest = str(pick(probes=False))
    if note.exists() and note.read_text() == widest:
        return
    working = pick(probes=True)
    if working is cpu_vec_isa.invalid_vec_isa:
        raise Refusal("inductor cannot build vector code here, and its scalar code would be no fair baseline. "
                      "It needs g++ and Python's headers")
    if str(working) == widest:
        note.write_text(widest)
        pick(probes=False)  # the setting is part of the keys in inductor's cache


@functools.lru_cache(maxsize=None)
def _set_up() -> None:
    try:
        from torch._dynamo import config as dynamo
        from torch._functorch import config as autograd
        from torch._inductor import config as inductor, cpu_vec_isa  # noqa: F401
    except ImportError:
        raise Refusal(f"PyTorch {torch.__version__} is too old: timing torch.compile needs 2.5") from None
    dynamo.cache_size_limit = dynamo.accumulated_cache_size_limit = VERSIONS_OF_A_FUNCTION
    autograd.donated_buffer = False  # a backward pass that overwrites what was saved cannot be repeated
    if hasattr(inductor, "cpp_cache_precompile_headers"):
        inductor.cpp_cache_precompile_headers = False  # they are large, and made again even when all else is cached


def compiled(function: Callable[..., Any]) -> Callable[..., Any]:
    """`function` for fixed shapes. Its first call compiles it."""
    _set_up()
    result: Callable[..., Any] = torch.compile(function, dynamic=False)
    return result


@contextlib.contextmanager
def no_compiling() -> Iterator[None]:
    """A call that would compile again raises instead."""
    with torch._dynamo.config.patch(error_on_recompile=True):
        yield
