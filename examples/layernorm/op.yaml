name: layernorm
description: Give each row a mean of 0 and a variance of 1, then scale by weight and add bias. Its source is CUDA.
class: layernorm
dtypes: [fp32, bf16]
dims:
  rows: {min: 1, max: 4096}
  cols: {min: 2, max: 8192}
inputs:
  x: {shape: [rows, cols]}
  weight: {shape: [cols]}
  bias: {shape: [cols]}
outputs:
  y: {shape: [rows, cols]}
attrs:
  eps: 1.0e-5
flops: 8 * rows * cols
cases:
  - {rows: 1024, cols: 4096}
reference: reference.cpp
source: {target: cuda, path: source, forbid: [__shfl_*, __syncthreads]}
