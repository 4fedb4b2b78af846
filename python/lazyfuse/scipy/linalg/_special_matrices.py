"""Matrices with a structure. Most are a formula of the row and column, and so fuse with whatever reads them."""

import math
import operator
from typing import Any

import numpy as np

from lazyfuse import _core
from lazyfuse import _ufuncs as uf
from lazyfuse._core import as_array, ndarray
from lazyfuse._creation import zeros, zeros_like
from lazyfuse._hints import ArrayLike, DTypeLike
from lazyfuse._joining import concatenate
from lazyfuse._operands import element_strides


def _grid(rows: int, columns: int) -> tuple[ndarray, ndarray]:
    return _core.iota(operator.index(rows))[:, None], _core.iota(operator.index(columns))


def _vectors(a: ArrayLike) -> ndarray:
    a = as_array(a)
    return a if a.ndim else a.reshape(1)


def _joined(first: ndarray, second: ndarray) -> ndarray:
    batch = np.broadcast_shapes(first.shape[:-1], second.shape[:-1])
    return concatenate([_core.broadcast_to(part, (*batch, part.shape[-1])) for part in (first, second)], -1)


def _windows(values: ndarray, rows: int, columns: int) -> ndarray:
    """The view whose element (i, j) is `values[..., i + j]`."""
    if rows * columns * values.size == 0:
        return zeros((*values.shape[:-1], rows, columns), values.dtype)
    strides = element_strides(values)
    return _core.strided_view(values, (*values.shape[:-1], rows, columns), (*strides, strides[-1]), 0)


def toeplitz(c: ArrayLike, r: ArrayLike | None = None) -> ndarray:
    """Constant diagonals, from the first column and first row. The default row is the column's conjugate."""
    c = _vectors(c)
    r = c.conj() if r is None else _vectors(r)
    return _windows(_joined(c[..., ::-1], r[..., 1:]), c.shape[-1], r.shape[-1])[..., ::-1, :].copy()


def hankel(c: ArrayLike, r: ArrayLike | None = None) -> ndarray:
    """Constant antidiagonals, from the first column and last row. The default row is zeros."""
    c = as_array(c).reshape(-1)
    r = zeros_like(c) if r is None else as_array(r).reshape(-1)
    return _windows(_joined(c, r[1:]), len(c), len(r)).copy()


def circulant(c: ArrayLike) -> ndarray:
    """Each column is the one before, rolled down by one."""
    c = _vectors(c)
    return toeplitz(c, _joined(c[..., :1], c[..., :0:-1]))


def convolution_matrix(a: ArrayLike, n: int, mode: str = "full") -> ndarray:
    """The matrix whose product with a vector of length n is `convolve(a, vector, mode)`."""
    a = _vectors(a)
    if n <= 0:
        raise ValueError("n must be a positive integer.")
    if a.size == 0:
        raise ValueError("len(a) must be at least 1.")
    shorter, longer = sorted((n, a.shape[-1]))
    rows = {"full": longer + shorter - 1, "same": longer, "valid": longer - shorter + 1}.get(mode)
    if rows is None:
        raise ValueError("'mode' argument must be one of ('full', 'valid', 'same')")
    skipped, padding = (longer + shorter - 1 - rows) // 2, zeros((*a.shape[:-1], n - 1), a.dtype)
    return _windows(concatenate([padding, a, padding], -1)[..., skipped:], rows, n)[..., ::-1].copy()


def block_diag(*arrs: ArrayLike) -> ndarray:
    """The blocks along the diagonal of a matrix of zeros. A vector counts as a row."""
    blocks = [as_array(block) for block in arrs] or [zeros(0)]
    blocks = [block if block.ndim >= 2 else block.reshape(1, block.size) for block in blocks]
    batch = np.broadcast_shapes(*(block.shape[:-2] for block in blocks))
    extents = [sum(block.shape[axis] for block in blocks) for axis in (-2, -1)]
    whole = zeros((*batch, *extents), np.result_type(*{block.dtype for block in blocks}))
    top = left = 0
    for block in blocks:
        bottom, right = top + block.shape[-2], left + block.shape[-1]
        whole[..., top:bottom, left:right] = block
        top, left = bottom, right
    return whole


def _row_above_subdiagonal(row: ndarray, below: Any) -> ndarray:
    i, j = _grid(row.shape[-1], row.shape[-1])
    return _core.where(i == 0, row[..., None, :], _core.where(i == j + 1, below, row.dtype.type(0)))


def _monic(a: ndarray) -> ndarray:
    """The coefficients after the first, over it and negated."""
    if (a[..., 0] == 0).any():
        raise ValueError("The first coefficient(s) of `a` (i.e. elements of `a[..., 0]`) must not be zero.")
    return -(a[..., 1:] / (1.0 * a[..., :1]))


def companion(a: ArrayLike) -> ndarray:
    """The matrix whose eigenvalues are the roots of the polynomial with these coefficients."""
    a = _vectors(a)
    if a.shape[-1] < 2:
        raise ValueError("The length of `a` along the last axis must be at least 2.")
    return _row_above_subdiagonal(_monic(a), 1)


def fiedler_companion(a: ArrayLike) -> ndarray:
    """A pentadiagonal matrix whose eigenvalues are the roots of the polynomial with these coefficients."""
    a = _vectors(a)
    n = a.shape[-1] - 1
    if n < 1:
        return zeros((*a.shape[:-1], 0, 0) if n == 0 else a.shape, a.dtype)
    i, j = _grid(n, n)
    is_even = i % 2 == 0
    has_coefficient = is_even & ((j == i + 1) | (j == uf.maximum(i - 1, 0)))
    has_one = j == _core.where(is_even, i + 2, uf.maximum(i - 2, 0))
    return _core.where(has_coefficient, _monic(a)[..., uf.maximum(i, j)], has_one)


def leslie(f: ArrayLike, s: ArrayLike) -> ndarray:
    """The fecundities as the first row, and the survival rates below the diagonal."""
    f, s = _vectors(f), _vectors(s)
    if f.shape[-1] != s.shape[-1] + 1:
        raise ValueError("Incorrect lengths for f and s. The length of s must be one less than the length of f.")
    if s.shape[-1] == 0:
        raise ValueError("The length of s must be at least 1.")
    return _row_above_subdiagonal(f, _joined(s, s[..., :1])[..., None, :])


def fiedler(a: ArrayLike) -> ndarray:
    """The distance between each two elements."""
    a = _vectors(a)
    return zeros((a.size, a.size)) if a.size <= 1 else abs(a[..., None] - a[..., None, :])


def hadamard(n: int, dtype: DTypeLike = int) -> ndarray:
    """Sylvester's Hadamard matrix, for a power of two."""
    if n < 1 or n & (n - 1):
        raise ValueError("n must be a positive integer, and n must be a power of 2")
    i, j = _grid(n, n)
    return _core.where(uf.bitwise_count(i & j) & 1, -1, 1).astype(dtype)


def helmert(n: int, full: bool = False) -> ndarray:
    """Orthonormal contrasts: row i sets element i against those before it. `full` includes the constant row 0."""
    i, j = _grid(n, n)
    i = i if full else i[1:]
    weights = _core.where((i == 0) | (j < i), 1, _core.where(j == i, -i, 0))
    rows: ndarray = weights / uf.sqrt(_core.where(i == 0, n, i * (i + 1)))
    return rows


def hilbert(n: int) -> ndarray:
    """The matrix of 1 / (i + j + 1)."""
    i, j = _grid(n, n)
    return 1.0 / (i + j + 1)


def dft(n: int, scale: str | None = None) -> ndarray:
    """The matrix of the discrete Fourier transform, divided by 1, the root of n ("sqrtn") or n ("n")."""
    if scale not in (None, "sqrtn", "n"):
        raise ValueError(f"scale must be None, 'sqrtn', or 'n'; {scale!r} is not valid.")
    i, j = _grid(n, n)
    roots: ndarray = uf.exp(i * j % n * (-2j * math.pi / max(n, 1)))
    return roots if scale is None else roots / (n if scale == "n" else math.sqrt(n))


def khatri_rao(a: ArrayLike, b: ArrayLike) -> ndarray:
    """The Kronecker products of corresponding columns."""
    a, b = as_array(a), as_array(b)
    if a.ndim < 2 or b.ndim < 2:
        raise ValueError("Both arrays should be 2-dimensional.")
    if a.shape[-1] != b.shape[-1]:
        raise ValueError("The number of columns for both arrays should be equal.")
    products = a[..., None, :] * b[..., None, :, :]
    return products.reshape(*products.shape[:-3], a.shape[-2] * b.shape[-2], a.shape[-1])


def bandwidth(a: ArrayLike) -> tuple[ndarray, ndarray]:
    """How far below and how far above the diagonal there are elements other than zero."""
    a = as_array(a)
    if a.ndim < 2:
        raise ValueError("Input array must be at least 2D.")
    i, j = _grid(*a.shape[-2:])
    depths = _core.where(a != 0, i - j, 0)
    return depths.max((-2, -1), initial=0), (-depths).max((-2, -1), initial=0)
