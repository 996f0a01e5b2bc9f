name: product
class: matmul
dtypes: [bf16]
dims:
  M: {values: [8, 136]}
  K: {values: [72]}
  N: {values: [200]}
inputs:
  a: {shape: [M, K]}
  b: {shape: [K, N]}
outputs:
  c: {shape: [M, N]}
flops: 2 * M * N * K
cases:
  - {M: 136, K: 72, N: 200}
reference: reference.cpp
