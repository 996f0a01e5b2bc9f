"""Hands PyTorch's CUDA tensors to a kernel. Written by opsmith export."""

import ctypes
from typing import Any, Callable, List

import torch

KIND = "cuda"

# A kernel that makes tensor maps calls the driver, and is not linked with it.
ctypes.CDLL("libcuda.so.1", ctypes.RTLD_GLOBAL)


def call(launch: Callable[[List[int], int, int], None], tensors: List[Any], written: List[bool], scratch: int) -> None:
    """A kernel may use streams of its own, so as when it was verified, the card is idle before and after."""
    with torch.cuda.device(tensors[0].device):
        workspace = torch.empty(scratch, dtype=torch.uint8, device=KIND)
        torch.cuda.synchronize()
        launch([tensor.data_ptr() for tensor in tensors], torch.cuda.current_stream().cuda_stream, workspace.data_ptr())
        torch.cuda.synchronize()
