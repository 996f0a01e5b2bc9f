"""Makes Triton's interpreter read a function as the compiler does, where plain Python would mean something else."""

import ast
import dataclasses
import functools
import sys
import types
from typing import Any, Callable, Iterator, List, Optional, Tuple

import numpy as np
import triton.language as tl
from triton.runtime import interpreter
from triton.runtime.interpreter import InterpretedFunction, ReduceOps, ScanOps, TensorHandle

Tensors = Tuple[Any, ...]


class BranchOnBlock(Exception):
    """A function that was written for single values has been given blocks, and branches on them."""


def as_tensor(data: Any, dtype: Any) -> Any:
    """A block, or a scalar if `data` has no axes."""
    data = np.asarray(data, dtype=interpreter._get_np_dtype(dtype))
    kind = tl.block_type(dtype, list(data.shape)) if data.ndim > 0 else dtype
    return tl.tensor(TensorHandle(np.atleast_1d(data), dtype), kind)


def _is_tensor(value: Any) -> bool:
    return isinstance(value, tl.tensor)


def _truth(tensor: Any) -> bool:
    is_triton_asking = sys._getframe(1).f_globals["__name__"].startswith("triton.")
    if is_triton_asking:
        return True  # it only means to tell a tensor from None
    if tensor.handle.data.size != 1:
        raise BranchOnBlock()
    return bool(tensor.handle.data.item())


def opsmith_range(arg1: Any, arg2: Any = None, step: Any = None, *_: Any, **__: Any) -> Iterator[Any]:
    """A loop's variable is a value of the card, with its methods and its way of dividing."""
    bounds: List[Any] = [0, arg1] if arg2 is None else [arg1, arg2]
    bounds.append(1 if step is None else step)
    is_wide = any(_is_tensor(bound) and bound.dtype.primitive_bitwidth == 64 for bound in bounds)
    return (as_tensor(value, tl.int64 if is_wide else tl.int32) for value in range(*bounds))


def opsmith_logic(is_and: bool, *operands: Callable[[], Any]) -> Any:
    """`and` and `or` work on each element of a block. Only a constant cuts them short."""
    tensors = []
    for operand in operands:
        value = operand()
        if _is_tensor(value):
            tensors.append(value)
        elif bool(value) != is_and:
            return value
    return functools.reduce(tl.tensor.logical_and if is_and else tl.tensor.logical_or, tensors) if tensors else value


def opsmith_not(value: Any) -> Any:
    return value.__not__() if _is_tensor(value) else not value


def opsmith_min(*values: Any) -> Any:
    return functools.reduce(tl.minimum, values) if any(map(_is_tensor, values)) else min(*values)


def opsmith_max(*values: Any) -> Any:
    return functools.reduce(tl.maximum, values) if any(map(_is_tensor, values)) else max(*values)


def _name(function: Callable[..., Any]) -> ast.Name:
    return ast.Name(id=function.__name__, ctx=ast.Load())


class _AsCompiled(ast.NodeTransformer):
    def visit_For(self, node: ast.For) -> ast.AST:
        self.generic_visit(node)
        if isinstance(node.iter, ast.Call) and ast.unparse(node.iter.func).rpartition(".")[2] == "range":
            node.iter.func = _name(opsmith_range)
        return node

    def visit_BoolOp(self, node: ast.BoolOp) -> ast.AST:
        self.generic_visit(node)
        nothing = ast.arguments(posonlyargs=[], args=[], kwonlyargs=[], kw_defaults=[], defaults=[])
        operands = [ast.Lambda(nothing, value) for value in node.values]
        call = ast.Call(_name(opsmith_logic), [ast.Constant(isinstance(node.op, ast.And)), *operands], [])
        return ast.copy_location(call, node)

    def visit_UnaryOp(self, node: ast.UnaryOp) -> ast.AST:
        self.generic_visit(node)
        is_not = isinstance(node.op, ast.Not)
        return ast.copy_location(ast.Call(_name(opsmith_not), [node.operand], []), node) if is_not else node

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        if isinstance(node.func, ast.Name) and node.func.id in ("min", "max") and not node.keywords:
            node.func = _name(opsmith_min if node.func.id == "min" else opsmith_max)
        return node

    def visit_Assert(self, node: ast.Assert) -> ast.AST:
        return ast.copy_location(ast.Pass(), node)  # it is compiled only for debugging


def _combined(function: Any, tensors: Tensors, left: List[Any], right: List[Any]) -> List[Any]:
    dtypes = [tensor.dtype for tensor in tensors]
    results = function(*map(as_tensor, left + right, dtypes + dtypes))
    results = results if isinstance(results, tuple) else (results,)
    return [np.broadcast_to(interpreter.interpreter_semantic.to_tensor(result).handle.data, left[0].shape)
            for result in results]


def _reduce_as_tree(operation: Any, tensors: Tensors) -> List[Any]:
    """Neighbours are combined, a whole block at a time. The interpreter's own way takes a call for each element."""
    axis: Optional[int] = operation.axis
    arrays = [each.handle.data.ravel() if axis is None else np.moveaxis(each.handle.data, axis, 0) for each in tensors]
    while len(arrays[0]) > 1:
        left, right = ([array[first::2] for array in arrays] for first in (0, 1))
        arrays = _combined(operation.combine_fn, tensors, left, right)
    axes = tuple(range(len(tensors[0].shape))) if axis is None else (axis,)
    return [as_tensor(np.expand_dims(array[0], axes if operation.keep_dims else ()), tensor.dtype)
            for array, tensor in zip(arrays, tensors)]


def _scan_by_doubling(operation: Any, tensors: Tensors) -> List[Any]:
    arrays = [np.moveaxis(tensor.handle.data, operation.axis, 0) for tensor in tensors]
    distance = 1
    while distance < len(arrays[0]):
        # A block's sizes are powers of two, so all of it is combined, and the part that wrapped around is dropped.
        earlier = [np.roll(array, distance, 0) for array in arrays]
        combined = _combined(operation.combine_fn, tensors, earlier, arrays)
        arrays = [np.concatenate([old[:distance], new[distance:]]) for old, new in zip(arrays, combined)]
        distance *= 2
    return [as_tensor(np.moveaxis(array, 0, operation.axis), tensor.dtype) for array, tensor in zip(arrays, tensors)]


def _or_else(by_blocks: Callable[[Any, Tensors], Any], by_elements: Callable[[Any, Tensors], Any]) -> Any:
    def apply(operation: Any, tensors: Tensors) -> Any:
        try:
            return by_blocks(operation, tensors)
        except BranchOnBlock:
            return by_elements(operation, tensors)

    return apply


def mend() -> None:
    # The interpreter patches the language for each launch and each call, which takes most of its time. Once will do.
    interpreter._patch_lang(types.SimpleNamespace(__globals__={"tl": tl, "core": tl.core}))
    InterpretedFunction.__call__ = lambda function, *args, **kwargs: function.rewrite()(*args, **kwargs)
    tl.tensor.__index__ = lambda tensor: int(tensor.handle.data.item())
    tl.tensor.__bool__ = _truth
    tl.condition.__bool__ = lambda wrapped: bool(wrapped.condition)
    builder = interpreter.interpreter_builder
    builder.options = dataclasses.replace(builder.options, sanitize_overflow=False,
                                          allowed_dot_input_precisions=("tf32", "tf32x3", "ieee", "bf16x3", "bf16x6"))
    builder.create_assume = lambda condition: None

    # The interpreter's globals become those of each function that it rewrites.
    for helper in (opsmith_range, opsmith_logic, opsmith_not, opsmith_min, opsmith_max):
        setattr(interpreter, helper.__name__, helper)
    theirs = interpreter.FunctionRewriter.ast_transformer
    interpreter.FunctionRewriter.ast_transformer = types.SimpleNamespace(
        visit=lambda tree: theirs.visit(_AsCompiled().visit(tree)))

    ReduceOps.generic_reduce = _or_else(_reduce_as_tree, ReduceOps.generic_reduce)
    ScanOps.generic_scan = _or_else(_scan_by_doubling, ScanOps.generic_scan)
