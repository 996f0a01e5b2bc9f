// A Triton kernel's library where there is no GPU. The interpreter's process has the kernel itself.

extern "C" void opsmith_interpret(const void* args);

extern "C" void kernel(const void* args) { opsmith_interpret(args); }
