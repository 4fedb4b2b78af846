"""Arrays made from a shape. All but `empty` are generators, which fuse and may never be stored."""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from lazyfuse import _core
from lazyfuse._core import as_array, ndarray
from lazyfuse._devices import require_here
from lazyfuse._fallback import host_for_other_dtypes, in_native_order
from lazyfuse._hints import ArrayLike, DTypeLike, Order, Shape
from lazyfuse._operands import is_host_scalar

__all__ = ["empty", "empty_like", "eye", "full", "full_like", "identity", "ones", "ones_like", "zeros", "zeros_like"]


@host_for_other_dtypes
def empty(
    shape: Shape, dtype: DTypeLike = None, order: Order = "C", *, device: object = None, like: object = None
) -> ndarray:
    """A new array whose elements are not set."""
    require_here(device, like)
    return _core.empty(shape, dtype, order)


@host_for_other_dtypes
def zeros(
    shape: Shape, dtype: DTypeLike = None, order: Order = "C", *, device: object = None, like: object = None
) -> ndarray:
    """A new array of zeros."""
    require_here(device, like)
    return _core.full(shape, dtype, order, 0)


@host_for_other_dtypes
def ones(
    shape: Shape, dtype: DTypeLike = None, order: Order = "C", *, device: object = None, like: object = None
) -> ndarray:
    """A new array of ones."""
    require_here(device, like)
    return _core.full(shape, dtype, order, 1)


@host_for_other_dtypes
def full(
    shape: Shape,
    fill_value: ArrayLike,
    dtype: DTypeLike = None,
    order: Order = "C",
    *,
    device: object = None,
    like: object = None,
) -> ndarray:
    """A new array with the value broadcast over it."""
    require_here(device, like)
    if dtype is None:
        fill_value = np.asarray(fill_value) if is_host_scalar(fill_value) else as_array(fill_value)
        dtype = fill_value.dtype
    return _core.full(shape, dtype, order, fill_value)


def _zeros(shape: Shape, dtype: DTypeLike, order: Order) -> ndarray:
    return _core.full(shape, dtype, order, 0)


def _ones(shape: Shape, dtype: DTypeLike, order: Order) -> ndarray:
    return _core.full(shape, dtype, order, 1)


def _like(
    make: Callable[[Shape, DTypeLike, Order], ndarray],
    prototype: ArrayLike,
    dtype: DTypeLike,
    order: Order,
    subok: bool,
    shape: Shape | None,
) -> ndarray:
    """What `make` gives for the prototype's shape, dtype and order of axes in memory. Nothing is uploaded."""
    if type(prototype) is ndarray and prototype._c_contiguous and order == "K" and shape is None:
        return make(prototype.shape, prototype.dtype if dtype is None else dtype, "C")
    is_bare = isinstance(prototype, np.ndarray) and not (subok and prototype.__array_priority__ > 0)
    model: Any = prototype if is_bare else as_array(prototype)  # which leaves a masked array to NumPy
    dtype = in_native_order(model.dtype) if dtype is None else dtype
    extents: Any = model.shape if shape is None else np.broadcast_shapes(shape)  # type: ignore[arg-type]
    flags, order = model.flags, order or "K"
    if order == "A":
        order = "F" if flags.f_contiguous and not flags.c_contiguous else "C"
    elif order == "K" and (flags.c_contiguous or len(extents) != model.ndim):
        order = "C"
    elif order == "K" and flags.f_contiguous:
        order = "F"
    if order == "K":
        axes = sorted(range(model.ndim), key=lambda k: -abs(model.strides[k]))
        result = make([extents[k] for k in axes], dtype, "C").transpose(np.argsort(axes).tolist())
    else:
        result = make(extents, dtype, order)
    return result.view(type(model)) if subok and isinstance(model, ndarray) and type(model) is not ndarray else result


@host_for_other_dtypes
def empty_like(
    prototype: ArrayLike,
    dtype: DTypeLike = None,
    order: Order = "K",
    subok: bool = True,
    shape: Shape | None = None,
    *,
    device: object = None,
) -> ndarray:
    """A new array like the given one, whose elements are not set."""
    require_here(device)
    return _like(_core.empty, prototype, dtype, order, subok, shape)


@host_for_other_dtypes
def zeros_like(
    a: ArrayLike,
    dtype: DTypeLike = None,
    order: Order = "K",
    subok: bool = True,
    shape: Shape | None = None,
    *,
    device: object = None,
) -> ndarray:
    """A new array of zeros, like the given one."""
    require_here(device)
    return _like(_zeros, a, dtype, order, subok, shape)


@host_for_other_dtypes
def ones_like(
    a: ArrayLike,
    dtype: DTypeLike = None,
    order: Order = "K",
    subok: bool = True,
    shape: Shape | None = None,
    *,
    device: object = None,
) -> ndarray:
    """A new array of ones, like the given one."""
    require_here(device)
    return _like(_ones, a, dtype, order, subok, shape)


@host_for_other_dtypes
def full_like(
    a: ArrayLike,
    fill_value: ArrayLike,
    dtype: DTypeLike = None,
    order: Order = "K",
    subok: bool = True,
    shape: Shape | None = None,
    *,
    device: object = None,
) -> ndarray:
    """A new array like the given one, with the value broadcast over it."""
    require_here(device)
    result = _like(_zeros, a, dtype, order, subok, shape)
    _core.assign(result, fill_value, None, "unsafe")
    return result


@host_for_other_dtypes
def eye(
    N: int,
    M: int | None = None,
    k: int = 0,
    dtype: DTypeLike = float,
    order: Order = "C",
    *,
    device: object = None,
    like: object = None,
) -> ndarray:
    """A matrix with ones on diagonal `k` and zeros elsewhere."""
    require_here(device, like)
    rows, columns = operator.index(N), operator.index(N if M is None else M)
    if min(rows, columns) < 0:
        raise ValueError("negative dimensions are not allowed")
    on_diagonal = _core.iota(columns) - _core.iota(rows)[:, None] == operator.index(k)
    return _core.full((rows, columns), dtype, order, on_diagonal)


def identity(n: int, dtype: DTypeLike = None, *, like: object = None) -> ndarray:
    """The identity matrix."""
    return eye(n, dtype=dtype, like=like)
