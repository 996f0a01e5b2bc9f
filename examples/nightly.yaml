# Plays recorded agents, so it needs no model: opsmith batch examples/nightly.yaml --out nightly
defaults: {mode: port, target: cpu, backend: replay}
jobs: 4
lanes: [local]
ops:
  - {op: rmsnorm, priority: 1, options: {from: rmsnorm/recording}}
  - {op: softmax, options: {from: softmax/recording}}
  - {op: gelu, options: {from: gelu/recording}}
