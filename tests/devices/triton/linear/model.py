import torch


class Model(torch.nn.Module):
    def __init__(self, inputs, outputs, slope):
        super().__init__()
        self.linear = torch.nn.Linear(inputs, outputs)
        self.slope = slope

    def forward(self, x):
        return torch.nn.functional.leaky_relu(self.linear(x), self.slope)


batch = 4
inputs = 24
outputs = 8
slope = 0.1


def get_inputs():
    return [torch.rand(batch, inputs)]


def get_init_inputs():
    return [inputs, outputs, slope]
