format: 1
kind: language
name: triton
description: Triton kernels, with a host function in Python that is recorded and never timed.
targets: [cuda, cpu]
library: plugin.so
support: support
brief: |
  Write Triton in kernel/kernel.py; more .py files may sit beside it, and no C++ or CUDA. Define `def kernel(a)`.
  `a` has the fields of op::Args: PyTorch tensors (None where one is absent) and Python numbers. Launch your
  @triton.jit functions in the usual way, and write to the outputs in `a`. The dtype is that of the tensors.
  `kernel` is not timed. It runs once for each set of sizes, on tensors that hold no data; its launches are recorded,
  compiled and replayed. So it may read sizes, take views, allocate (torch.empty, zeros, full) and copy. It cannot
  read a value, call an operator of PyTorch that computes, or keep a tensor for the next call. A fill or copy costs a
  launch, but for a last `a.y.copy_(result)` of a whole tensor, which is free.
  Each distinct set of constexpr values is compiled, for some 30 sizes in a verdict: pass a size as a constexpr only
  if it has few values, or round it with triton.next_power_of_2. Mask every tail. tl.dot multiplies fp32 as tf32
  unless you pass input_precision="ieee" or "tf32x3". A matrix operator in fp16, bf16 or tf32 must use tl.dot.
  Triton 3.9 has no block pointers (tl.make_block_ptr): use plain pointers, or tensor descriptors.
  Atomics on floats are not deterministic. @triton.autotune does not measure: it takes the configuration that
  `AUTOTUNE_<function> = 0  # tune: 0 1 2` in the same file numbers, and else the first.
  On the target cuda, timed calls start with a cold L2, and a final verdict includes compute-sanitizer. On cpu, Triton's
  interpreter checks results and bounds and gives no times: write what would be fast on an H100, and stop once it is
  correct. It has no inline assembly, and runs programs in order, so it sees no race.

# The recorder and the interpreter's mends reach into Triton, whose insides change with each minor release. A release
# is listed here once tests/devices/triton has passed with it.
toolchain:
  - "{python}"
  - -c
  - |
    import importlib.metadata, sys
    def version(name):
        return next((found.version for found in importlib.metadata.distributions(name=name)), "none")
    triton, torch, numpy = map(version, ["triton", "torch", "numpy"])
    versions = f"Triton {triton}, PyTorch {torch}, NumPy {numpy}"
    if not triton.startswith(("3.6.", "3.7.", "3.8.", "3.9.")) or numpy == "none":
        print(f"a Triton kernel needs Triton 3.6 to 3.9, PyTorch and NumPy, and {sys.executable} has {versions}.",
              "Set OPSMITH_PYTHON to a Python that has them.", sep="\n", file=sys.stderr)
        sys.exit(69)
    print(versions)
stages:
  - name: record
    sources: ["*.py"]
    scope: tree
    command: ["{python}", .language, build, .language/order.json, "{output}"]
interpreter:
  targets: [cpu]
  command: ["{python}", .language, interpret, .language/order.json, "{runner}", "{library}"]

# Only for the code in runtime/, since a Triton kernel may have no other.
allowed_symbols:
  replay: [cudaLibraryLoadData, cudaLibraryGetKernel, cudaGetDriverEntryPointByVersion, cudaDriverGetVersion,
     "_Zn[wa]*", "_Zd[la]*", "_ZS[tabdios]*", "_ZNS[tabdios]*", "_ZNKS[tabdios]*", "_ZT[VIST]*", __cxa_*, "pthread_mutex_*",
     __libc_single_threaded, strlen, fputs, fwrite]
  interpreted: [opsmith_interpret]
