"""Runs a host function on tensors that hold no data, and notes its launches instead of making them."""

import dataclasses
import inspect
import operator
from typing import Any, Dict, Optional, Tuple

import torch
from triton.runtime.autotuner import Autotuner
from triton.runtime.interpreter import InterpretedFunction
from triton.runtime.jit import JITFunction, TensorWrapper
from triton.tools.tensor_descriptor import TensorDescriptor

from .card import pretend_present
from .entry import Entry
from .errors import KernelFiles, Refusal
from .moves import as_launches
from .order import Call, Order
from .tensors import Memory, OnlyMoves, PretendedDevice
from .trace import Launch, Pointer, Trace

LARGEST_GRID = (2**31 - 1, 65535, 65535)
MOST_STEPS = 20_000
CHOICE_PREFIX = "AUTOTUNE_"


def _checked_grid(grid: Any) -> Tuple[int, ...]:
    sizes = tuple(operator.index(size) for size in grid)
    if not 1 <= len(sizes) <= 3 or any(not 0 <= size <= most for size, most in zip(sizes, LARGEST_GRID)):
        raise Refusal(f"no GPU takes the grid {sizes}: the largest is {LARGEST_GRID}")
    return sizes + (1,) * (3 - len(sizes))


def _without_tensors(value: Any, memory: Memory) -> Any:
    if torch.is_tensor(value):
        return memory.pointer(value)
    if isinstance(value, TensorWrapper):
        return Pointer(memory.pointer(value.base).address, value.dtype)
    if isinstance(value, TensorDescriptor):
        return dataclasses.replace(value, base=_without_tensors(value.base, memory), shape=list(value.shape),
                                   strides=list(value.strides), block_shape=list(value.block_shape))
    if isinstance(value, tuple):
        items = [_without_tensors(item, memory) for item in value]
        return type(value)(*items) if hasattr(value, "_fields") else tuple(items)
    return value


class Recorder:
    """It changes Triton and PyTorch for the rest of the process, so a process has one."""

    def __init__(self, order: Order, files: KernelFiles) -> None:
        self._order = order
        self._files = files
        self._device = PretendedDevice()
        # For each autotuned function whose file makes no choice, by file and name: how many there are.
        self.open_choices: Dict[Tuple[str, str], int] = {}
        pretend_present(order.card)
        JITFunction.run = InterpretedFunction.run = lambda *args, **kwargs: self._note_launch(*args, **kwargs)
        Autotuner.run = lambda *args, **kwargs: self._launch_chosen(*args, **kwargs)
        with self._device:
            self._entry = Entry(order, files)

    def record(self, call: Call) -> Trace:
        memory = Memory(self._files)
        tensors = {field.name: memory.add_field(field, shape) for field, shape in zip(self._order.tensors, call.shapes)}
        with self._device, torch.no_grad():
            host_function = self._entry.prepare(call, tensors)
            self._device.memory = memory
            try:
                with OnlyMoves(memory):
                    host_function()
            finally:
                self._device.memory = None
        if call.is_listed and not any(isinstance(step, Launch) for step in memory.steps):
            raise Refusal("it launches no @triton.jit function")
        return Trace(memory.buffers, as_launches(memory.steps, memory.buffers))

    def _note_launch(self, function: Any, /, *args: Any, grid: Any, warmup: bool, **kwargs: Any) -> None:
        memory: Optional[Memory] = self._device.memory
        if warmup:
            raise Refusal("`warmup` cannot be recorded, as kernels are compiled afterwards. Launch the function itself")
        if memory is None:
            raise Refusal("this launch is outside a call. Launch from `kernel`, or from ModelNew's `forward`")
        if len(memory.steps) >= MOST_STEPS:
            raise Refusal(f"one call makes more than {MOST_STEPS} launches. Move the loop into the grid")
        for hook in function.pre_run_hooks:
            hook(*args, **kwargs)
        signature = inspect.signature(function.fn)
        options = {name: kwargs.pop(name) for name in list(kwargs) if name not in signature.parameters}
        bound = signature.bind(*args, **kwargs)
        bound.apply_defaults()
        sizes = _checked_grid(grid(dict(bound.arguments)) if callable(grid) else grid)
        arguments = {name: _without_tensors(value, memory) for name, value in bound.arguments.items()}
        if all(sizes):
            memory.steps.append(Launch(function, sizes, arguments, options, self._files.current_place()))

    def _launch_chosen(self, tuner: Any, /, *args: Any, **kwargs: Any) -> None:
        """Nothing can be timed here, so the function's file says which configuration it takes."""
        variable = CHOICE_PREFIX + tuner.base_fn.__name__
        count = len(tuner.configs)
        choice = tuner.base_fn.__globals__.get(variable, 0)
        if type(choice) is not int or not 0 <= choice < count:
            raise Refusal(f"{variable} is {choice!r}, and must number one of {count} configurations, from 0")
        file = self._files.name_of(tuner.base_fn.__code__.co_filename)
        if file and count > 1 and variable not in tuner.base_fn.__globals__:
            self.open_choices[file, tuner.base_fn.__name__] = count

        tuner.nargs = dict(zip(tuner.arg_names, args))
        config = tuner.configs[choice]
        if count > 1 and tuner.early_config_prune:
            left = list(tuner.early_config_prune(tuner.configs, tuner.nargs, **kwargs))
            config = config if config in left else left[0]
        tuner.best_config = config
        if config.pre_hook is not None:
            config.pre_hook({**tuner.nargs, **kwargs, **config.all_kwargs()})
        tuner.fn.run(*args, **kwargs, **config.all_kwargs())
