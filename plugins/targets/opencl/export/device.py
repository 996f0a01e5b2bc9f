"""Copies PyTorch's CPU tensors to an OpenCL device and back, around a kernel. Written by opsmith export."""

import contextlib
import ctypes
import functools
import os
import threading
from ctypes import byref, c_size_t, c_uint64, c_void_p
from typing import Any, Callable, Iterator, List, Tuple

KIND = "cpu"
ALL_DEVICES, DEVICE_NAME, SVM_CAPABILITIES, READ_WRITE = 0xFFFFFFFF, 0x102B, 0x1053, 1

cl = ctypes.CDLL("libOpenCL.so.1")
cl.clCreateContext.restype = cl.clCreateCommandQueueWithProperties.restype = cl.clSVMAlloc.restype = c_void_p
one_at_a_time = threading.Lock()  # a kernel's arguments are shared by all threads


def devices() -> Iterator[c_void_p]:
    platforms = (c_void_p * 16)()
    cl.clGetPlatformIDs(16, platforms, None)
    for platform in (each for each in platforms if each):
        found = (c_void_p * 64)()
        cl.clGetDeviceIDs(c_void_p(platform), c_uint64(ALL_DEVICES), 64, found, None)
        yield from (c_void_p(each) for each in found if each)


@functools.lru_cache(maxsize=None)
def session() -> Tuple[c_void_p, c_void_p]:
    """A context and a queue on the device that the build compiles for."""
    for device in devices():
        name, svm = ctypes.create_string_buffer(256), c_uint64()
        cl.clGetDeviceInfo(device, DEVICE_NAME, c_size_t(256), name, None)
        cl.clGetDeviceInfo(device, SVM_CAPABILITIES, c_size_t(8), byref(svm), None)
        if svm.value and os.environb.get(b"OPSMITH_OPENCL_DEVICE", b"") in name.value:
            context = c_void_p(cl.clCreateContext(None, 1, byref(device), None, None, None))
            return context, c_void_p(cl.clCreateCommandQueueWithProperties(context, device, None, None))
    raise RuntimeError("no OpenCL device has shared virtual memory and a name that fits OPSMITH_OPENCL_DEVICE")


@contextlib.contextmanager
def allocated(size: int) -> Iterator[int]:
    memory = cl.clSVMAlloc(session()[0], c_uint64(READ_WRITE), c_size_t(max(size, 1)), 64)
    if not memory:
        raise MemoryError(f"the OpenCL device has no room for {size} bytes")
    try:
        yield memory
    finally:
        cl.clFinish(session()[1])
        cl.clSVMFree(session()[0], c_void_p(memory))


def copy(to: int, source: int, size: int) -> None:
    status = size and cl.clEnqueueSVMMemcpy(session()[1], 1, c_void_p(to), c_void_p(source), c_size_t(size), 0, None,
                                            None)
    if status:
        raise RuntimeError(f"OpenCL error {status}")


def call(launch: Callable[[List[int], int, int], None], tensors: List[Any], written: List[bool], scratch: int) -> None:
    sizes = [tensor.numel() * tensor.element_size() for tensor in tensors]
    with one_at_a_time, contextlib.ExitStack() as held:
        *pointers, workspace = [held.enter_context(allocated(size)) for size in sizes + [scratch]]
        for pointer, tensor, size in zip(pointers, tensors, sizes):
            copy(pointer, tensor.data_ptr(), size)
        launch(pointers, session()[1].value or 0, workspace)
        for pointer, tensor, size, is_written in zip(pointers, tensors, sizes, written):
            copy(tensor.data_ptr(), pointer, size if is_written else 0)
