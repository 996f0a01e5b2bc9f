kind: mode
name: one_file
description: Port an operator, in a single file.
workflow: port.yaml
task: Write this operator's kernel, all in one file.
library: plugin.so
