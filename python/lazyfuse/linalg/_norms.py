"""Norms of vectors and matrices, and condition numbers."""

import math
from typing import Any

from numpy.lib.array_utils import normalize_axis_index
from numpy.linalg import LinAlgError

from lazyfuse import _core
from lazyfuse import _ufuncs as uf
from lazyfuse._core import ndarray
from lazyfuse._fallback import host_for_other_dtypes
from lazyfuse._hints import ArrayLike, Axes
from lazyfuse._operands import inexact, unwrapped
from lazyfuse._shapes import expand_dims, moveaxis
from lazyfuse._statistics import squared_magnitude
from lazyfuse.linalg._operands import (
    MATRIX_AXES,
    floating,
    has_nan,
    identities_like,
    matrices,
    square_matrices,
)
from lazyfuse.linalg._singular import svdvals


def _euclidean(x: ndarray, axis: Axes, keepdims: bool) -> ndarray:
    length: ndarray = uf.sqrt(squared_magnitude(x).sum(axis, keepdims=keepdims))
    return length


def _largest(magnitudes: ndarray, axis: Axes, keepdims: bool) -> ndarray:
    return magnitudes.max(axis, keepdims=keepdims, initial=None if magnitudes.size else 0)


def _vector_norm(x: ndarray, ord: Any, axis: Axes, keepdims: bool) -> ndarray:
    if isinstance(ord, str):
        raise ValueError(f"Invalid norm order '{ord}' for vectors")
    if ord is None or ord == 2:
        return _euclidean(x, axis, keepdims)
    magnitudes = abs(x)
    if ord == math.inf:
        return _largest(magnitudes, axis, keepdims)
    if ord == -math.inf:
        return magnitudes.min(axis, keepdims=keepdims)
    if ord == 0:
        return (x != 0).sum(axis, magnitudes.dtype, keepdims=keepdims)
    if ord == 1:
        return magnitudes.sum(axis, keepdims=keepdims)
    return (magnitudes ** float(ord)).sum(axis, keepdims=keepdims) ** (1 / float(ord))


def _matrix_norm(x: ndarray, ord: Any, axes: tuple[int, ...], keepdims: bool) -> ndarray:
    rows, columns = (normalize_axis_index(k, x.ndim) for k in axes)
    if rows == columns:
        raise ValueError("Duplicate axes given.")
    if ord in (None, "fro", "f"):
        return _euclidean(x, axes, keepdims)
    if ord in (2, -2, "nuc"):
        s = svdvals(moveaxis(x, axes, MATRIX_AXES))
        size = s.sum(-1) if ord == "nuc" else _largest(s, -1, False) if ord == 2 else s.min(-1)
        return expand_dims(size, axes) if keepdims else size
    if ord not in (1, -1, math.inf, -math.inf):
        raise ValueError("Invalid norm order for matrices.")
    sums = abs(x).sum(rows if abs(ord) == 1 else columns, keepdims=True)
    return _largest(sums, axes, keepdims) if ord > 0 else sums.min(axes, keepdims=keepdims)


@host_for_other_dtypes
def norm(x: ArrayLike, ord: float | str | None = None, axis: Axes = None, keepdims: bool = False) -> ndarray:
    """A vector norm over one axis or a matrix norm over two."""
    x = inexact(x)
    if axis is None and ord is None:
        return _euclidean(x, None, keepdims)
    axes = tuple(range(x.ndim)) if axis is None else axis if isinstance(axis, tuple) else (axis,)
    if len(axes) == 1:
        return _vector_norm(x, ord, axes[0], keepdims)
    if len(axes) == 2:
        return _matrix_norm(x, ord, axes, keepdims)
    raise ValueError("Improper number of dimensions to norm.")


@host_for_other_dtypes
def vector_norm(x: ArrayLike, /, *, axis: Axes = None, keepdims: bool = False, ord: float = 2) -> ndarray:
    """A vector norm over any number of axes, by default all."""
    return _vector_norm(inexact(x), ord, axis, keepdims)


@host_for_other_dtypes
def matrix_norm(x: ArrayLike, /, *, keepdims: bool = False, ord: float | str = "fro") -> ndarray:
    """A matrix norm over the last two axes."""
    return norm(x, ord, MATRIX_AXES, keepdims)


def _finite_part(x: ndarray) -> ndarray:
    return _core.where(uf.isfinite(x), x, 0)


@host_for_other_dtypes
def cond(x: ArrayLike, p: float | str | None = None) -> ndarray:
    """Each matrix's condition number in a norm, by default the 2-norm. That of a singular matrix is infinite."""
    x = floating(matrices(x))
    if 0 in x.shape[-2:]:
        raise LinAlgError("cond is not defined on empty arrays")
    is_lost = ~uf.isfinite(x).all(MATRIX_AXES)
    if p is None or p in (2, -2):
        s = svdvals(_finite_part(x))
        dividend, divisor = (s[..., -1], s[..., 0]) if p == -2 else (s[..., 0], s[..., -1])
        is_lost = is_lost | (divisor == 0)
        ratio = dividend / _core.where(is_lost, 1, divisor)
    else:
        info, inverse = _core.solve(square_matrices(x), identities_like(x))
        is_lost = is_lost | (info != 0) | ~uf.isfinite(inverse).all(MATRIX_AXES)
        ratio = matrix_norm(_finite_part(x), ord=p) * matrix_norm(_finite_part(inverse), ord=p)
    return unwrapped(_core.where(has_nan(x), math.nan, _core.where(is_lost, math.inf, ratio)))
