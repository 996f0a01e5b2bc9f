"""Hands PyTorch's CUDA tensors to a kernel. Written by opsmith export."""

import ctypes
import json
import pathlib
from typing import Any, Callable, List

import torch

KIND = "cuda"

# Work on any other stream is in no order with PyTorch's, so the card must then be idle before and after a call.
KEEPS_TO_ITS_STREAM = all(json.loads(verdict.read_text())["provenance"].get("keeps_to_its_stream")
                          for verdict in pathlib.Path(__file__).parent.glob("*-verification.json"))

# A kernel that makes tensor maps calls the driver, and is not linked with it.
ctypes.CDLL("libcuda.so.1", ctypes.RTLD_GLOBAL)


def call(launch: Callable[[List[int], int, int], None], tensors: List[Any], written: List[bool], scratch: int) -> None:
    """Like an operator of PyTorch's own, it queues the work on the current stream."""
    with torch.cuda.device(tensors[0].device):
        workspace = torch.empty(scratch, dtype=torch.uint8, device=KIND)
        if not KEEPS_TO_ITS_STREAM:
            torch.cuda.synchronize()
        launch([tensor.data_ptr() for tensor in tensors], torch.cuda.current_stream().cuda_stream, workspace.data_ptr())
        if not KEEPS_TO_ITS_STREAM:
            torch.cuda.synchronize()
