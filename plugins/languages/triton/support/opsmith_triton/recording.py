"""Writes compiled kernels and traces in the form that replay.cu reads. That file describes it."""

import hashlib
import struct
from typing import Any, Dict, Iterator, List, Set, Tuple

import torch
from triton.backends.nvidia.driver import TMA_DTYPE_DEVICE_TO_HOST

from .compiler import Variant
from .errors import Refusal
from .order import Call, Order
from .trace import Launch, Pointer, Trace, address_of, buffer_at

KERNEL_RECORD, CALL_RECORD = 1, 2
VALUE, ADDRESS, TENSOR_MAP = 1, 2, 3
TENSOR_MAP_TF32 = 11  # CU_TENSOR_MAP_DATA_TYPE_TFLOAT32
ALL_BITS = 2**64 - 1
ALIGNMENT = 256  # of each allocation, as cudaMalloc's is
FLOATS = {"fp16": (torch.float16, torch.int16), "bf16": (torch.bfloat16, torch.int16),
          "fp32": (torch.float32, torch.int32), "fp64": (torch.float64, torch.int64)}

Words = List[int]


def _packed(words: Words) -> bytes:
    return struct.pack(f"={len(words)}Q", *(word & ALL_BITS for word in words))


def _counted(items: List[Words]) -> Words:
    return [len(items), *(word for item in items for word in item)]


def _padded(data: bytes) -> bytes:
    return _packed([len(data)]) + data + bytes(-len(data) % 8)


def scalar_fields(order: Order, call: Call) -> List[Tuple[int, int, int]]:
    """For each size: its field in op::Args, the bits of that field that count, and their value."""
    fields = []
    for field, (name, code) in enumerate(order.scalars.items(), len(order.tensors)):
        data = struct.pack("=" + code, call.sizes[name])
        fields.append((field, 256**len(data) - 1, int.from_bytes(data, "little")))
    return fields


class _Layout:
    """Where each buffer of a call lies: in a tensor of op::Args, or in the workspace."""

    def __init__(self, order: Order, trace: Trace) -> None:
        self._order = order
        self._trace = trace
        self._offsets: Dict[int, int] = {}
        self.workspace_size = 0

    def reserve(self, size: int) -> Words:
        offset = self.workspace_size
        self.workspace_size += size + -size % ALIGNMENT
        return [self._order.workspace_field, offset]

    def locate(self, address: int) -> Words:
        """A field of op::Args, and the bytes to add to it."""
        number = buffer_at(address)
        buffer, within = self._trace.buffers[number], address - address_of(number)
        if buffer.field is not None:
            return [buffer.field, within]
        if number not in self._offsets:
            _, self._offsets[number] = self.reserve(buffer.size)
        return [self._order.workspace_field, self._offsets[number] + within]

    def argument(self, kind: str, value: Any) -> Words:
        number = value.address if isinstance(value, Pointer) else value
        if kind in FLOATS:
            real, integer = FLOATS[kind]
            return [VALUE, torch.tensor(number, dtype=real, device="cpu").view(integer).item()]
        return [ADDRESS, *self.locate(number)] if self._trace.holds(number) else [VALUE, int(number)]

    def descriptor(self, value: Any, lowered: Any) -> Iterator[Words]:
        """Triton passes one as a tensor map where the card has those, and otherwise in parts."""
        sizes = [[VALUE, size] for size in (*value.shape, *value.strides)]
        pads_with_nan = int(value.padding == "nan")
        rounds_to_tf32 = getattr(value, "round_f32_to_tf32", None)  # Triton 3.6 has no such choice
        if lowered is None:
            yield from [[ADDRESS, *self.locate(value.base.address)], *sizes, [VALUE, pads_with_nan]]
            if rounds_to_tf32 is not None:
                yield [VALUE, int(rounds_to_tf32)]
        else:
            shape = [*value.shape[:-1], value.shape[-1] * (2 if lowered["fp4_padded"] else 1)]
            axes = [[size, stride * lowered["elem_size"], block]
                    for size, stride, block in zip(shape, value.strides, lowered["block_size"])]
            element = TENSOR_MAP_TF32 if rounds_to_tf32 else TMA_DTYPE_DEVICE_TO_HOST[lowered["elem_type"]]
            yield [TENSOR_MAP, *self.locate(value.base.address), element, lowered["swizzle"], pads_with_nan,
                   *_counted(axes[::-1])]
        yield from sizes


class Recording:
    def __init__(self, order: Order) -> None:
        self._order = order
        self._written: Set[int] = set()

    def add(self, call: Call, trace: Trace, variants: List[Variant]) -> bytes:
        """The records of this call, after those of any kernels that no earlier call has had."""
        layout = _Layout(self._order, trace)
        kernels = b"".join(self._kernel_record(variant) for variant in variants)
        launches = [self._launch(launch, variant, layout) for launch, variant in zip(trace.launches, variants)]
        key = [list(field) for field in scalar_fields(self._order, call)]
        return kernels + _packed([CALL_RECORD, *_counted(key), layout.workspace_size, *_counted(launches)])

    @staticmethod
    def _identity(variant: Variant) -> int:
        return int.from_bytes(hashlib.sha256(variant.compiled.hash.encode()).digest()[:8], "little")

    def _kernel_record(self, variant: Variant) -> bytes:
        identity, facts = self._identity(variant), variant.compiled.metadata
        if identity in self._written:
            return b""
        self._written.add(identity)
        words = [KERNEL_RECORD, identity, facts.num_warps * facts.warp_size, facts.shared, facts.num_ctas,
                 int(facts.launch_cooperative_grid), int(facts.launch_pdl)]
        return _packed(words) + _padded(facts.name.encode()) + _padded(variant.compiled.kernel)

    def _launch(self, launch: Launch, variant: Variant, layout: _Layout) -> Words:
        facts = variant.compiled.metadata
        lowered = iter(getattr(facts, "tensordesc_meta", None) or [])
        arguments: List[Words] = []
        for kind, value in variant.parameters(launch):
            if kind.startswith("tensordesc"):
                arguments.extend(layout.descriptor(value, next(lowered, None)))
            else:
                arguments.append(layout.argument(kind, value))
        if facts.profile_scratch_size:
            raise Refusal("a kernel that is instrumented for a profiler cannot be replayed", launch.place)
        # Every kernel ends with two pointers: to memory for the descriptors that it makes, and to a profiler's.
        scratch = facts.global_scratch_size * facts.num_ctas * launch.grid[0] * launch.grid[1] * launch.grid[2]
        arguments += [[ADDRESS, *layout.reserve(scratch)] if scratch else [VALUE, 0], [VALUE, 0]]
        if len(arguments) != variant.parameter_count:
            raise Refusal(f"`{facts.name}` was compiled with {variant.parameter_count} parameters, and opsmith knows "
                          f"how to pass {len(arguments)}. Give it tensors, numbers and descriptors", launch.place)
        return [self._identity(variant), *launch.grid, *_counted(arguments)]
