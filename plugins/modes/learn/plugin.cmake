# `workflow check`, `doctor` and `conformance` load every mode, so the command is not whole without this library.
add_dependencies(opsmith ${plugin})
