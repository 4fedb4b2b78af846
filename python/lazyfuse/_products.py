"""Products of vectors, matrices and tensors, written over matmul and broadcasting."""

import math
import operator
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from lazyfuse import _core
from lazyfuse import _ufuncs as uf
from lazyfuse._attach import method
from lazyfuse._composite_ufuncs import composite, matmul
from lazyfuse._core import as_array, ndarray
from lazyfuse._fallback import host_for_other_dtypes
from lazyfuse._hints import ArrayLike
from lazyfuse._joining import stack
from lazyfuse._operands import unwrapped
from lazyfuse._output import Output, deliver
from lazyfuse._shapes import expand_dims, moveaxis

__all__ = ["cross", "dot", "inner", "kron", "matvec", "outer", "tensordot", "vdot", "vecdot", "vecmat"]


@method
@host_for_other_dtypes
def dot(a: ArrayLike, b: ArrayLike, out: Output = None) -> ndarray:
    """The sum of products over the last axis of `a` and the second to last of `b`."""
    a, b = as_array(a), as_array(b)
    if a.ndim == 0 or b.ndim == 0:
        product = a * b
    elif a.shape[-1] != b.shape[axis := max(b.ndim - 2, 0)]:
        raise ValueError(
            f"shapes {a.shape} and {b.shape} not aligned: ".replace(", ", ",")
            + f"{a.shape[-1]} (dim {a.ndim - 1}) != {b.shape[axis]} (dim {axis})"
        )
    elif a.ndim == 1 or b.ndim <= 2:
        product = _core.matmul(a, b)
    else:
        rows, columns = a.shape[:-1], b.shape[:-2] + b.shape[-1:]
        right = b.transpose(b.ndim - 2, *range(b.ndim - 2), b.ndim - 1).reshape(b.shape[-2], math.prod(columns))
        product = _core.matmul(a.reshape(math.prod(rows), a.shape[-1]), right).reshape(rows + columns)
    if out is not None and (out.dtype != product.dtype or not out.flags.c_contiguous):
        raise ValueError("output array is not acceptable (must have the right datatype and be a C-Array)")
    return deliver(product, out)


@host_for_other_dtypes
def vdot(a: ArrayLike, b: ArrayLike, /) -> ndarray:
    """The dot product of the flattened arrays, with the first conjugated."""
    a, b = as_array(a), as_array(b)
    if a.size != b.size:
        raise ValueError(f"cannot reshape array of size {b.size} into shape ({a.size},)")
    if a.shape == b.shape and a.dtype == b.dtype != np.float16:  # flattening might copy
        return (a.conj() * b).sum(dtype=a.dtype)
    return _core.matmul(a.conj().reshape(-1), b.reshape(-1))


@host_for_other_dtypes
def inner(a: ArrayLike, b: ArrayLike, /) -> ndarray:
    """The sum of products over the last axis of both arrays."""
    a, b = as_array(a), as_array(b)
    return dot(a, b.mT if a.ndim and b.ndim > 1 else b)


@host_for_other_dtypes
def outer(a: ArrayLike, b: ArrayLike, out: Output = None) -> ndarray:
    """Each element of `a` times each element of `b`, as a matrix."""
    product: ndarray = uf.multiply(as_array(a).reshape(-1, 1), as_array(b).reshape(1, -1), out=out)
    return product


def _paired_axes(axes: Any, a: ndarray, b: ndarray) -> tuple[list[int], list[int]]:
    if np.iterable(axes):
        left, right = (list(side) if np.iterable(side) else [side] for side in axes)
    else:
        left, right = list(range(-operator.index(axes), 0)), list(range(axes))
    if [a.shape[k] for k in left] != [b.shape[k] for k in right]:
        raise ValueError("shape-mismatch for sum")
    left, right = [operator.index(k) % a.ndim for k in left], [operator.index(k) % b.ndim for k in right]
    if len(set(left)) < len(left) or len(set(right)) < len(right):
        raise ValueError("duplicate axes are not allowed in tensordot")
    return left, right


@host_for_other_dtypes
def tensordot(a: ArrayLike, b: ArrayLike, axes: int | Sequence[int | Sequence[int]] = 2) -> ndarray:
    """The sum of products over pairs of axes: two lists of them, or the last `axes` of `a` and the first of `b`."""
    a, b = as_array(a), as_array(b)
    left, right = _paired_axes(axes, a, b)
    row_axes, column_axes = [k for k in range(a.ndim) if k not in left], [k for k in range(b.ndim) if k not in right]
    rows, columns = [a.shape[k] for k in row_axes], [b.shape[k] for k in column_axes]
    terms = math.prod(a.shape[k] for k in left)
    return _core.matmul(
        a.transpose(row_axes + left).reshape(math.prod(rows), terms),
        b.transpose(right + column_axes).reshape(terms, math.prod(columns)),
    ).reshape(rows + columns)


@host_for_other_dtypes
def kron(a: ArrayLike, b: ArrayLike) -> ndarray:
    """The Kronecker product: blocks of `b`, each scaled by an element of `a`."""
    a, b = as_array(a), as_array(b)
    if a.ndim == 0 or b.ndim == 0:
        return a * b
    ndim = max(a.ndim, b.ndim)
    blocks, block = (1,) * (ndim - a.ndim) + a.shape, (1,) * (ndim - b.ndim) + b.shape
    left = a.reshape([extent for count in blocks for extent in (count, 1)])
    right = b.reshape([extent for length in block for extent in (1, length)])
    product: ndarray = uf.multiply(left, right, order="C")
    return product.reshape([count * length for count, length in zip(blocks, block, strict=True)])


def _cross_with_plane_vector(a: ndarray, b: ndarray) -> ndarray:
    z = a[..., 0] * b[..., 1] - a[..., 1] * b[..., 0]
    if a.shape[-1] == 3:
        return stack([-(a[..., 2] * b[..., 1]), a[..., 2] * b[..., 0], z], -1)
    if b.shape[-1] == 3:
        return stack([a[..., 1] * b[..., 2], -(a[..., 0] * b[..., 2]), z], -1)
    return z[...]


@host_for_other_dtypes
def cross(
    a: ArrayLike, b: ArrayLike, axisa: int = -1, axisb: int = -1, axisc: int = -1, axis: int | None = None
) -> ndarray:
    """The cross product of the vectors that lie along the given axes."""
    if axis is not None:
        axisa = axisb = axisc = axis
    a, b = as_array(a), as_array(b)
    if a.ndim == 0 or b.ndim == 0:
        raise ValueError("At least one array has zero dimension")
    a = moveaxis(a, normalize_axis_index(axisa, a.ndim, "axisa"), -1)
    b = moveaxis(b, normalize_axis_index(axisb, b.ndim, "axisb"), -1)
    if a.shape[-1] == b.shape[-1] == 3:
        product = _core.roll(a, 2, -1) * _core.roll(b, 1, -1) - _core.roll(a, 1, -1) * _core.roll(b, 2, -1)
    else:
        # Whether two components are deprecated or refused depends on NumPy's version.
        np.cross(np.broadcast_to(0, a.shape[-1]), np.broadcast_to(0, b.shape[-1]))
        product = _cross_with_plane_vector(a, b)
        if a.shape[-1] == b.shape[-1]:
            return product
    return moveaxis(product, -1, normalize_axis_index(axisc, product.ndim, "axisc"))


def _core_last(name: str, position: int, operand: ArrayLike, count: int, axes: Sequence[Any] | None) -> ndarray:
    """A generalised ufunc's operand, with the `count` axes that the function works on moved to the end."""
    operand = as_array(operand)
    if operand.ndim < count:
        raise ValueError(
            f"{name}: Input operand {position} does not have enough dimensions "
            f"(has {operand.ndim}, gufunc core requires {count})"
        )
    return operand if axes is None else moveaxis(operand, axes[position], range(-count, 0))


def _check_axes(axes: Sequence[Any] | None, lengths: tuple[int, ...]) -> None:
    if axes is not None and not isinstance(axes, list):
        raise TypeError("axes should be a list.")
    if axes is not None and len(axes) not in lengths:
        raise ValueError("axes should be a list with an entry for all inputs and outputs")


def _vector_product(
    left: ndarray, right: ndarray, drop: Any, out: tuple[Output], options: dict[str, Any], place: Any
) -> ndarray:
    """`left @ right`, less the axes (`drop`) that made matrices of vectors. The last axis goes to `place`."""
    order = options.pop("order", "K")
    result: ndarray = matmul(left, right, **options)[drop]
    result = result if place is None else moveaxis(result, -1, place)
    result = result if order == "K" else result.copy(order)
    return deliver(unwrapped(result), out, options.get("casting", "same_kind"))


@composite(2, 1)
def vecdot(
    x1: ArrayLike,
    x2: ArrayLike,
    out: tuple[Output] = (None,),
    *,
    axis: int | None = None,
    axes: Sequence[Any] | None = None,
    keepdims: bool = False,
    **options: Any,
) -> ndarray:
    if axis is not None:
        if axes is not None:
            raise TypeError("cannot specify both 'axis' and 'axes'")
        axes = [axis, axis, axis]
    _check_axes(axes, (2, 3))
    rows = expand_dims(_core_last("vecdot", 0, x1, 1, axes).conj(), -2)
    columns = _core_last("vecdot", 1, x2, 1, axes)[..., None]
    if keepdims:
        return _vector_product(rows, columns, (..., 0), out, options, axes[2] if axes and axes[2:] else None)
    return _vector_product(rows, columns, (..., 0, 0), out, options, None)


@composite(2, 1)
def matvec(
    x1: ArrayLike, x2: ArrayLike, out: tuple[Output] = (None,), *, axes: Sequence[Any] | None = None, **options: Any
) -> ndarray:
    _check_axes(axes, (3,))
    matrices, vectors = _core_last("matvec", 0, x1, 2, axes), _core_last("matvec", 1, x2, 1, axes)
    return _vector_product(matrices, vectors[..., None], (..., 0), out, options, axes and axes[2])


@composite(2, 1)
def vecmat(
    x1: ArrayLike, x2: ArrayLike, out: tuple[Output] = (None,), *, axes: Sequence[Any] | None = None, **options: Any
) -> ndarray:
    _check_axes(axes, (3,))
    vectors, matrices = _core_last("vecmat", 0, x1, 1, axes).conj(), _core_last("vecmat", 1, x2, 2, axes)
    return _vector_product(vectors[..., None, :], matrices, (..., 0, slice(None)), out, options, axes and axes[2])
