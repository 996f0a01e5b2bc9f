"""As solutions to KernelBench are written: with names of its own, its own initialization, and a result of its own."""

import torch
import triton
import triton.language as tl


@triton.jit
def linear(x, weight, bias, y, slope, INPUTS: tl.constexpr, OUTPUTS: tl.constexpr, BLOCK: tl.constexpr):
    row, col, k = tl.program_id(0), tl.arange(0, OUTPUTS), tl.arange(0, BLOCK)[None, :]
    weights = tl.load(weight + col[:, None] * INPUTS + k, mask=k < INPUTS, other=0.0)
    sums = tl.sum(weights * tl.load(x + row * INPUTS + k, mask=k < INPUTS, other=0.0), axis=1) + tl.load(bias + col)
    tl.store(y + row * OUTPUTS + col, tl.where(sums > 0, sums, sums * slope))


class ModelNew(torch.nn.Module):
    def __init__(self, in_features, out_features, negative_slope):
        super().__init__()
        self.weight = torch.nn.Parameter(torch.empty(out_features, in_features))
        self.bias = torch.nn.Parameter(torch.zeros(out_features, device="cuda"))
        torch.nn.init.kaiming_uniform_(self.weight)
        self.negative_slope = negative_slope

    @torch.inference_mode()
    def forward(self, batch):
        batch = batch.cuda().contiguous()
        outputs, inputs = self.weight.shape
        y = batch.new_empty(len(batch), outputs)
        linear[(len(batch),)](batch, self.weight.to(batch.device), self.bias, y, self.negative_slope, inputs, outputs,
                              triton.next_power_of_2(inputs))
        return y.reshape(-1, outputs)
