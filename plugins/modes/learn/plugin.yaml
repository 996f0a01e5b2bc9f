format: 1
kind: mode
name: learn
description: Read somebody else's source, and keep lessons that carry none of its names or code.
workflow: learn.yaml
delivers: lessons
library: plugin.so
options:
  source: {value: DIR, path: true, required: true, help: The module to read}
  public: {value: DIR, path: true, many: true, help: Headers that anyone may use}
  topic: {value: NAME, help: Which of the mode's topics to study; by default the first}
task: |
  Read the source in module/, and write down what it teaches about writing such operators for this target.
topics:
  kernels: |
    Study how its kernels are structured: how work is split and tiled, how data moves, how tails, dtypes and
    precision are handled, and why each choice suits the hardware.
  build: |
    Study its build system: which tools run in which order and with which kinds of flags, how host and device code
    are joined, how an operator is registered and packaged, and what goes wrong if a step is left out.
