"""Times PyTorch's calls on a GPU as a kernel's are: one at a time, with a cold cache, by the card's own clock."""

import os
import statistics
import time
from typing import Any, Callable, List

import torch

from .errors import Refusal
from .timing import SAMPLE_SECONDS, Work

MOST_CALLS_A_SAMPLE = 9
EMPTY_CALLS = 15
# The card is kept busy until the host has queued a whole call, which may take longer than it did while warming up.
LEAST_HOLD_SECONDS = 200e-6
HOLD_PER_SECOND_OF_LAUNCHING = 2
CYCLES_A_SECOND = 2e9
SHORTEST_SECONDS = 100e-9


class DeviceClock:
    """Making one takes the lane's card, and makes it the place of all new tensors."""

    def __init__(self, kind: str) -> None:
        if kind != "cuda":
            raise Refusal(f"it can be timed on 'cuda' or on the host, and the target asks for '{kind}'")
        if not torch.cuda.is_available():
            raise Refusal(f"PyTorch {torch.__version__} finds no CUDA device, and its time on the host would be no "
                          "fair baseline. Set OPSMITH_PYTHON to a Python whose PyTorch is built for CUDA")
        self.device = torch.device(kind, int(os.environ.get("OPSMITH_DEVICE", "0")))
        torch.cuda.set_device(self.device)
        torch.set_default_device(self.device)
        cache_bytes = torch.cuda.get_device_properties(self.device).L2_cache_size
        self.filler = torch.zeros(cache_bytes, dtype=torch.float32)  # four times as large
        self.start, self.stop = (torch.cuda.Event(enable_timing=True) for _ in range(2))
        self.empty_seconds = statistics.median(self._read(lambda: None, LEAST_HOLD_SECONDS) for _ in range(EMPTY_CALLS))

    def seconds_a_call(self, work: Work) -> float:
        hold = LEAST_HOLD_SECONDS + HOLD_PER_SECOND_OF_LAUNCHING * self._warm_up(work)
        calls: List[float] = []
        while len(calls) < MOST_CALLS_A_SAMPLE and sum(calls) < SAMPLE_SECONDS:
            work.reset()
            calls.append(self._read(work.call, hold))
        return max(statistics.median(calls) - self.empty_seconds, SHORTEST_SECONDS)

    def _warm_up(self, work: Work) -> float:
        """Returns how long the host took to queue the call."""
        work.reset()
        start = time.perf_counter()
        work.call()
        launching = time.perf_counter() - start
        torch.cuda.synchronize()
        return launching

    def _read(self, call: Callable[[], Any], hold_seconds: float) -> float:
        self.filler.sum()  # reading leaves clean lines, and dirty ones would be written back on the call's time
        torch.cuda._sleep(int(hold_seconds * CYCLES_A_SECOND))
        self.start.record()
        call()
        self.stop.record()
        torch.cuda.synchronize()
        return float(self.start.elapsed_time(self.stop)) / 1e3
