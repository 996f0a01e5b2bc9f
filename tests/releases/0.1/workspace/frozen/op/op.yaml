name: scale
class: elementwise
dims:
  n: {values: [512]}
inputs:
  x: {shape: [n]}
  w: {shape: [n]}
outputs:
  y: {shape: [n]}
flops: n
cases:
  - {n: 512}
backward: {wrt: [x]}
