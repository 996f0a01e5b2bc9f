"""Hands torch_npu's tensors to a kernel. Written by opsmith export."""

from typing import Any, Callable, List

import torch
import torch_npu

KIND = "npu"


def call(launch: Callable[[List[int], int, int], None], tensors: List[Any], written: List[bool], scratch: int) -> None:
    """torch_npu queues its own launches on the host, so the NPU must be idle before this one, and after it."""
    if any(torch_npu.get_npu_format(tensor) not in (0, 2, 30) for tensor in tensors):  # NCHW, ND and NCDHW
        raise ValueError("a tensor is stored in one of the NPU's tiled formats: pass it through npu_format_cast(t, 2)")
    with torch_npu.npu.device(tensors[0].device):
        workspace = torch.empty(scratch, dtype=torch.uint8, device=KIND)
        torch_npu.npu.synchronize()
        stream = torch_npu.npu.current_stream().npu_stream
        launch([tensor.data_ptr() for tensor in tensors], stream, workspace.data_ptr())
        torch_npu.npu.synchronize()
