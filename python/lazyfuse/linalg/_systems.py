"""Linear systems, inverses and determinants: all that rests on an LU factorisation."""

import math
import operator
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.linalg import LinAlgError

from lazyfuse import _core, _host_lapack
from lazyfuse import _ufuncs as uf
from lazyfuse._core import as_array, ndarray
from lazyfuse._diagonals import diagonal
from lazyfuse._fallback import host_for_other_dtypes
from lazyfuse._hints import ArrayLike
from lazyfuse._operands import unwrapped
from lazyfuse._shapes import moveaxis
from lazyfuse.linalg._operands import (
    checked,
    common_dtype,
    floating,
    has_nan,
    identities_like,
    nan_where,
    real_dtype,
    square_matrices,
)


class SlogdetResult(NamedTuple):
    sign: ndarray
    logabsdet: ndarray


def solve_stack(solver: Callable[[ndarray, ndarray], ndarray], a: ndarray, b: ndarray) -> ndarray:
    """Applies a solver of equal stacks to operands that broadcast. `b` is one vector, or else matrices."""
    dtype = common_dtype(a, b)
    a, b = a.astype(dtype, copy=False), b.astype(dtype, copy=False)
    if b.ndim == 1:
        return solve_stack(solver, a, b[:, None]).reshape(a.shape[:-1])
    if a.shape[:-2] == b.shape[:-2]:
        return solver(a, b).copy()
    batch, (n, k) = np.broadcast_shapes(a.shape[:-2], b.shape[:-2]), b.shape[-2:]
    if math.prod(a.shape[:-2]) != 1:
        return solver(_core.broadcast_to(a, (*batch, n, n)), _core.broadcast_to(b, (*batch, n, k))).copy()
    # One matrix is factored once, for all the right-hand sides together.
    columns = b.mT.reshape(math.prod(batch) * k, n).T
    return solver(a.reshape(n, n), columns).T.reshape(*batch, k, n).mT.copy()


def _solve_equal_stacks(a: ndarray, b: ndarray) -> ndarray:
    info, x = _core.solve(a, b)
    return checked(x, info, a, "Singular matrix")


@host_for_other_dtypes
def solve(a: ArrayLike, b: ArrayLike) -> ndarray:
    """The x for which `a @ x` is `b`. It waits for the device, to raise LinAlgError if a matrix is singular."""
    a, b = square_matrices(a), as_array(b)
    if b.ndim == 0:
        raise ValueError("solve: Input operand 1 does not have enough dimensions (has 0, requires 1)")
    if (rows := b.shape[-min(b.ndim, 2)]) != a.shape[-1]:
        raise ValueError(
            "solve: Input operand 1 has a mismatch in its core dimension 0 "
            f"(size {rows} is different from {a.shape[-1]})"
        )
    return solve_stack(_solve_equal_stacks, a, b)


@host_for_other_dtypes
def inv(a: ArrayLike) -> ndarray:
    """The inverse of each matrix. It waits for the device, to raise LinAlgError if one is singular."""
    a = floating(square_matrices(a))
    return _solve_equal_stacks(a, identities_like(a)).copy()


def factor(a: ndarray) -> tuple[ndarray, ndarray, ndarray]:
    """As `_core.lu`, but a matrix with a NaN has factors of NaN, and does not count as singular."""
    _host_lapack.prepare_scipy()
    info, factors, pivots = _core.lu(a)
    is_lost = has_nan(a)
    return _core.where(is_lost, 0, info), nan_where(is_lost, factors), pivots


def _sign_and_logarithm(a: ndarray) -> tuple[ndarray, ndarray]:
    """The logarithm is in double precision, since its absolute error is the determinant's relative error."""
    info, factors, pivots = factor(a)
    is_singular = info != 0
    along = _core.where(is_singular[..., None], 1, diagonal(factors, 0, -2, -1))
    phases = along / abs(along) if a.dtype.kind == "c" else _core.where(along < 0, -1, a.dtype.type(1))
    sign = _core.where(pivots == _core.iota(a.shape[-1]), phases, -phases).prod(-1)
    logarithm = uf.log(abs(along), dtype=np.float64).sum(-1)
    return _core.where(is_singular, 0, sign), _core.where(is_singular, -math.inf, logarithm)


@host_for_other_dtypes
def slogdet(a: ArrayLike) -> SlogdetResult:
    """The sign, or for a complex matrix the phase, of each determinant, and the logarithm of its magnitude."""
    a = floating(square_matrices(a))
    sign, logarithm = _sign_and_logarithm(a)
    return SlogdetResult(unwrapped(sign), unwrapped(logarithm.astype(real_dtype(a.dtype), copy=False)))


@host_for_other_dtypes
def det(a: ArrayLike) -> ndarray:
    """The determinant of each matrix."""
    a = floating(square_matrices(a))
    sign, logarithm = _sign_and_logarithm(a)
    return unwrapped((sign * uf.exp(logarithm)).astype(a.dtype, copy=False))


@host_for_other_dtypes
def matrix_power(a: ArrayLike, n: int) -> ndarray:
    """Each matrix to a whole power, by repeated squaring."""
    a = square_matrices(a)
    try:
        n = operator.index(n)
    except TypeError as error:
        raise TypeError("exponent must be an integer") from error
    if n == 0:
        return identities_like(a).copy()
    power = base = inv(a) if n < 0 else a
    for digit in f"{abs(n):b}"[1:]:
        power = power @ power @ base if digit == "1" else power @ power
    return power


@host_for_other_dtypes
def tensorsolve(a: ArrayLike, b: ArrayLike, axes: Sequence[int] | None = None) -> ndarray:
    """The x for which `tensordot(a, x, x.ndim)` is `b`, once the given axes of `a` have been moved to the end."""
    a, b = as_array(a), as_array(b)
    if axes is not None:
        a = moveaxis(a, axes, range(-len(axes), 0))
    shape = a.shape[b.ndim - a.ndim :]
    unknowns = math.prod(shape)
    if a.size != unknowns**2:
        raise LinAlgError("Input arrays must satisfy the requirement prod(a.shape[b.ndim:]) == prod(a.shape[:b.ndim])")
    return solve(a.reshape(unknowns, unknowns), b.reshape(-1)).reshape(shape)


@host_for_other_dtypes
def tensorinv(a: ArrayLike, ind: int = 2) -> ndarray:
    """The inverse of `a` under `tensordot` over `ind` axes."""
    a = as_array(a)
    if ind <= 0:
        raise ValueError("Invalid ind argument.")
    return inv(a.reshape(math.prod(a.shape[ind:]), -1)).reshape(a.shape[ind:] + a.shape[:ind])
