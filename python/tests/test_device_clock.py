"""PyTorch's clock on a GPU, as far as it can be tried without one. tests/devices has the rest."""

import unittest
from unittest import mock

from opsmith_torch.device_clock import DeviceClock
from opsmith_torch.errors import Refusal


class DeviceClockTest(unittest.TestCase):
    def test_the_host_never_stands_in_for_a_missing_card(self) -> None:
        with mock.patch("torch.cuda.is_available", return_value=False):
            with self.assertRaisesRegex(Refusal, "OPSMITH_PYTHON"):
                DeviceClock("cuda")
