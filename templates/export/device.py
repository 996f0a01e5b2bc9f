"""Hands PyTorch's tensors to a kernel that runs on the processor. Written by opsmith export."""

from typing import Any, Callable, List

KIND = "cpu"


def call(launch: Callable[[List[int], int, int], None], tensors: List[Any], written: List[bool], scratch: int) -> None:
    """Calls `launch(pointers, stream, workspace)`, and returns once `tensors` hold the results."""
    launch([tensor.data_ptr() for tensor in tensors], 0, 0)
