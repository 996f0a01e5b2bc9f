"""Answers a host function's questions about the GPU from the order, since no GPU is in sight while it is recorded."""

import contextlib
import types
from typing import Any, Callable, Dict

import torch
import triton
from triton.backends.compiler import GPUTarget

from .order import Card

DEVICE = torch.device("cuda", 0)
WARP_SIZE = 32
REGISTERS_PER_PROCESSOR = 65536


def target_of(card: Card) -> Any:
    return GPUTarget("cuda", card.architecture, WARP_SIZE)


def _always(answer: Any) -> Callable[..., Any]:
    return lambda *_, **__: answer


class _SameDevice(contextlib.nullcontext):  # type: ignore[type-arg]
    """In the place of torch.cuda.device. It is a class, as PyTorch's own annotations take it for one."""

    def __init__(self, *_: Any, **__: Any) -> None:
        super().__init__()


def pretend_present(card: Card) -> None:
    """For the rest of this process."""
    major, minor = divmod(card.architecture, 10)
    properties = types.SimpleNamespace(
        name=card.name, major=major, minor=minor, multi_processor_count=card.processors, warp_size=WARP_SIZE,
        regs_per_multiprocessor=REGISTERS_PER_PROCESSOR, shared_memory_per_block_optin=card.shared_memory)
    answers: Dict[str, Any] = {
        "is_available": True, "is_bf16_supported": True, "device_count": 1, "current_device": 0, "set_device": None,
        "synchronize": None, "get_device_name": card.name, "get_device_capability": (major, minor),
        "get_device_properties": properties, "is_current_stream_capturing": False,
        "current_stream": types.SimpleNamespace(cuda_stream=0, synchronize=_always(None))}
    for name, answer in answers.items():
        setattr(torch.cuda, name, _always(answer))
    for name in ("device", "device_of", "_DeviceGuard"):
        setattr(torch.cuda, name, _SameDevice)

    limits = {"multiprocessor_count": card.processors, "max_shared_mem": card.shared_memory,
              "max_num_regs": REGISTERS_PER_PROCESSOR, "warpSize": WARP_SIZE}
    triton.runtime.driver.set_active(types.SimpleNamespace(
        get_current_target=_always(target_of(card)), get_current_device=_always(0), get_current_stream=_always(0),
        get_active_torch_device=_always(DEVICE), utils=types.SimpleNamespace(get_device_properties=_always(limits))))
