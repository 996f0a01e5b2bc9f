"""The arithmetic of one ATen operator, as a product of extents. It errs low: a ceiling must not be beatable."""

import math
from typing import Any, List, NamedTuple, Optional, Sequence, Tuple

import torch

from .model_file import leaves


class Term(NamedTuple):
    op_class: str  # a class of op.yaml
    flops: int  # for each point of `extents`
    transcendentals: int
    extents: Tuple[int, ...]


PRODUCTS = {"mm": 0, "bmm": 0, "mv": 0, "dot": 0, "addmm": 1, "baddbmm": 1, "addmv": 1}  # the left factor's place
REDUCTIONS = set("""sum mean prod amax amin max min argmax argmin any all topk sort cumsum cumprod norm var std
    linalg_vector_norm var_mean mse_loss smooth_l1_loss huber_loss adaptive_avg_pool2d adaptive_avg_pool3d""".split())
ROWS = {"softmax": ("softmax", 5, 1), "safe_softmax": ("softmax", 5, 1), "log_softmax": ("softmax", 4, 1),
        "logsumexp": ("softmax", 3, 1), "native_layer_norm": ("layernorm", 7, 0),
        "native_group_norm": ("layernorm", 7, 0), "native_batch_norm": ("layernorm", 2, 0),
        "fused_rms_norm": ("rmsnorm", 4, 0)}
TRANSCENDENTAL = set("exp exp2 expm1 log log2 log1p tanh sigmoid erf sin cos gelu silu mish softplus elu xlogy".split())
ARITHMETIC = set("""add sub rsub mul div neg abs pow sqrt rsqrt reciprocal relu leaky_relu prelu_kernel clamp clamp_min
    clamp_max minimum maximum hardtanh hardswish hardsigmoid threshold where addcmul addcdiv lerp""".split())


def term_of(name: str, args: Sequence[Any], result: Any) -> Optional[Term]:
    """Nothing for an operator that only moves data."""
    outputs: List[Any] = [each for each in leaves(result) if torch.is_tensor(each)]
    if not outputs or not args or not torch.is_tensor(args[0]):
        return None
    read, written = tuple(args[0].shape), tuple(outputs[0].shape)
    if name in PRODUCTS:
        return Term("matmul", 2, 0, (*written, args[PRODUCTS[name]].shape[-1]))
    if name == "convolution":
        return Term("conv", 2, 0, (*(read if args[6] else written), *args[1].shape[1:]))
    if name.startswith("scaled_dot_product"):
        is_causal = len(args) > 4 and args[4] is True
        return Term("flash_attention", 2 if is_causal else 4, 0, (*read, args[1].shape[-2]))
    if name.startswith(("max_pool", "avg_pool")):
        return Term("reduce", math.prod(args[1]), 0, written)
    if name in ROWS:
        return Term(*ROWS[name], read)
    if name in REDUCTIONS:
        return Term("reduce", 1, 0, read)
    if name in TRANSCENDENTAL or name in ARITHMETIC:
        return Term("elementwise", 1, int(name in TRANSCENDENTAL), written)
    return None


def class_of(terms: Sequence[Term]) -> str:
    """That of the heaviest term, but "fused" for several products."""
    products = [term for term in terms if term.op_class in ("matmul", "conv", "flash_attention")]
    if len(products) > 1:
        return "fused"
    shaped = products or [term for term in terms if term.op_class != "elementwise"]
    return max(shaped, key=lambda term: term.flops * math.prod(term.extents)).op_class if shaped else "elementwise"
