name: linear
class: elementwise
dims:
  batch: {min: 1, max: 4}
  inputs: {values: [24]}
  outputs: {values: [8]}
inputs:
  x: {shape: [batch, inputs]}
  linear_weight: {shape: [outputs, inputs]}
  linear_bias: {shape: [outputs]}
outputs:
  y: {shape: [batch, outputs]}
flops: 2 * batch * inputs * outputs
cases:
  - {batch: 4, inputs: 24, outputs: 8}
reference: model.py
performance: {baseline: none}
