"""Tensors that say they are on the GPU and hold no data. They are PyTorch's meta tensors, seen through two modes."""

from typing import Any, Dict, List, Mapping, Optional, Sequence, Tuple

import torch
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode

from .card import DEVICE
from .errors import KernelFiles, Refusal
from .moves import Move, Step, View
from .order import TensorField
from .trace import Buffer, Pointer, address_of

META = torch.device("meta")
DTYPES = {"fp32": torch.float32, "fp16": torch.float16, "bf16": torch.bfloat16, "int8": torch.int8,
          "uint8": torch.uint8, "int16": torch.int16, "int32": torch.int32, "int64": torch.int64, "bool": torch.bool}
INTEGERS_BY_SIZE = {1: torch.int8, 2: torch.int16, 4: torch.int32, 8: torch.int64}

# PyTorch's operators by what they do. The views that it marks as such are allowed too.
RESHAPES = {"_unsafe_view", "squeeze_", "unsqueeze_", "t_", "transpose_", "as_strided_", "detach_"}
ALLOCATIONS = {"empty", "empty_like", "empty_strided", "empty_permuted", "new_empty", "new_empty_strided"}
FILLED_ALLOCATIONS = {"zeros": 0, "zeros_like": 0, "new_zeros": 0, "ones": 1, "ones_like": 1, "new_ones": 1,
                      "full": None, "full_like": None, "new_full": None}  # None: with their last argument
COPIED_ALLOCATIONS = {"clone", "_to_copy"}
READINGS = {"_local_scalar_dense", "equal", "is_nonzero"}


class Memory:
    """The buffers of one call, and what has been done to them."""

    def __init__(self, files: KernelFiles) -> None:
        self.files = files
        self.buffers: List[Buffer] = []
        self.steps: List[Step] = []
        # By the storage's identity. The storage is kept, so that no later one gets the same.
        self._numbers: Dict[int, Tuple[int, Any]] = {}

    def add_field(self, field: TensorField, shape: Optional[List[int]]) -> Any:
        tensor = torch.empty(shape if shape is not None else [0], dtype=DTYPES[field.dtype], device=META)
        self._add(tensor, Buffer(f"'{field.name}'", 0, field.role != "input", len(self.buffers)))
        return tensor if shape is not None else None

    def add_allocation(self, tensor: Any) -> Any:
        self._add(tensor, Buffer(f"the tensor from {self.files.current_place()}", 0))
        return tensor

    def _add(self, tensor: Any, buffer: Buffer) -> None:
        storage = tensor.untyped_storage()
        buffer.size = storage.nbytes()
        self._numbers[storage._cdata] = (len(self.buffers), storage)
        self.buffers.append(buffer)

    def pointer(self, tensor: Any) -> Pointer:
        with torch._C.DisableTorchFunction():
            if not tensor.is_meta:
                raise Refusal("this tensor is in the host's memory. Allocate it with device='cuda'")
            if tensor.untyped_storage()._cdata not in self._numbers:
                raise Refusal("this tensor is neither one of op.yaml's nor allocated in this call, so its values are "
                              "not known. Keep no tensor between calls, and make tables and constants in a kernel")
            number, _ = self._numbers[tensor.untyped_storage()._cdata]
            return Pointer(address_of(number) + tensor.storage_offset() * tensor.element_size(), tensor.dtype)

    def fill(self, tensor: Any, value: Any) -> Any:
        if torch.is_tensor(value) and value.is_meta:
            return self.copy(tensor, value)
        integer = INTEGERS_BY_SIZE[tensor.element_size()]
        bits = torch.empty((), dtype=tensor.dtype, device="cpu").fill_(value).view(integer).item()
        return self._move(tensor, Pointer(self.pointer(tensor).address, integer), bits)

    def copy(self, tensor: Any, source: Any) -> Any:
        if not tensor.is_meta:
            raise Refusal("the host cannot read a tensor's values. Decide by the sizes, or in a kernel")
        if not source.is_meta and source.dim() == 0:
            return self.fill(tensor, source)
        return self._move(tensor, self.pointer(tensor), View(self.pointer(source), source.expand_as(tensor).stride()))

    def _move(self, tensor: Any, start: Pointer, source: Any) -> Any:
        to = View(start, tensor.stride())
        if not self.buffers[to.buffer].is_writable:
            raise Refusal(f"this writes to {self.buffers[to.buffer].name}, which is an input")
        self.steps.append(Move(tuple(tensor.shape), to, source, self.files.current_place()))
        return tensor


def _is_gpu(value: Any) -> bool:
    return isinstance(value, (str, torch.device)) and str(value).partition(":")[0] == "cuda"


class PretendedDevice(TorchFunctionMode):
    """Turns "cuda" into "meta" on the way to PyTorch, and back in its answers."""

    ANSWERS = {torch.Tensor.device.__get__: DEVICE, torch.Tensor.is_cuda.__get__: True,
               torch.Tensor.is_meta.__get__: False, torch.Tensor.get_device: 0}

    def __init__(self) -> None:
        super().__init__()
        self.memory: Optional[Memory] = None  # of the call that is being recorded

    def __torch_function__(self, func: Any, types: Any, args: Sequence[Any] = (),
                           kwargs: Optional[Mapping[str, Any]] = None) -> Any:
        kwargs = dict(kwargs or {})
        is_on_device = bool(args) and torch.is_tensor(args[0]) and args[0].is_meta
        if is_on_device and func in self.ANSWERS:
            return self.ANSWERS[func]
        if is_on_device and func is torch.Tensor.data_ptr and self.memory:
            return self.memory.pointer(args[0]).address
        if is_on_device and func is torch.Tensor.__setitem__ and isinstance(args[2], (int, float)):
            return func(args[0], args[1], torch.tensor(args[2], dtype=args[0].dtype, device="cpu"))
        if func is torch.Tensor.cuda:
            return args[0].to(META)
        if func is torch.Tensor.to:
            args = [META if _is_gpu(value) else value for value in args]
        if _is_gpu(kwargs.get("device")) or type(kwargs.get("device")) is int:
            kwargs["device"] = META
        return func(*args, **kwargs)


def _touches_device(values: Sequence[Any]) -> bool:
    return any(_touches_device(value) if isinstance(value, (list, tuple))
               else value.is_meta if torch.is_tensor(value) else isinstance(value, torch.device) and value == META
               for value in values)


class OnlyMoves(TorchDispatchMode):
    """Lets PyTorch's operators view, allocate, fill and copy, and refuses all that compute."""

    def __init__(self, memory: Memory) -> None:
        super().__init__()
        self._memory = memory

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        return False  # or PyTorch imports its compiler, which takes seconds

    def __torch_dispatch__(self, func: Any, types: Any, args: Sequence[Any] = (),
                           kwargs: Optional[Mapping[str, Any]] = None) -> Any:
        kwargs = kwargs or {}
        with torch._C.DisableTorchFunction():
            if not _touches_device([*args, *kwargs.values()]):
                return func(*args, **kwargs)
            # In inference mode, operators such as `contiguous` arrive whole.
            if torch._C._dispatch_has_kernel_for_dispatch_key(func.name(), "CompositeImplicitAutograd"):
                with self:
                    return func._op_dk(torch._C.DispatchKey.CompositeImplicitAutograd, *args, **kwargs)
            return self._perform(func, args, kwargs)

    def _perform(self, func: Any, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Any:
        name, memory = func.overloadpacket.__name__, self._memory
        if func.is_view or name in RESHAPES:
            return func(*args, **kwargs)
        if name in ("zero_", "fill_"):
            return memory.fill(args[0], args[1] if name == "fill_" else 0)
        if name == "copy_":
            return memory.copy(args[0], args[1])
        if name in READINGS or (name in COPIED_ALLOCATIONS and kwargs.get("device", META) != META):
            raise Refusal("the host cannot read a tensor's values. Decide by the sizes, or in a kernel")
        if "out" in kwargs or name not in {*ALLOCATIONS, *FILLED_ALLOCATIONS, *COPIED_ALLOCATIONS}:
            raise Refusal(f"PyTorch's operator `{name}` would do part of the work. The host function may view, "
                          "allocate, fill and copy tensors; compute in a @triton.jit function")
        made = func(*args, **kwargs)
        if not made.is_meta:
            return made
        memory.add_allocation(made)
        if name in FILLED_ALLOCATIONS:
            memory.fill(made, args[-1] if FILLED_ALLOCATIONS[name] is None else FILLED_ALLOCATIONS[name])
        return memory.copy(made, args[0]) if name in COPIED_ALLOCATIONS else made
