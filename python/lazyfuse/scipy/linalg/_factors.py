"""LU and Cholesky factors, and solutions from them. No operand is overwritten, whatever `overwrite_` allows."""

import warnings
from collections.abc import Sequence

import numpy as np
from numpy.linalg import LinAlgError

from lazyfuse import _core, _host_lapack, linalg
from lazyfuse._core import as_array, ndarray
from lazyfuse._creation import eye
from lazyfuse._diagonals import diagonal, tril, triu
from lazyfuse._hints import ArrayLike
from lazyfuse._indexing import take_along_axis
from lazyfuse._joining import concatenate
from lazyfuse.linalg._operands import adjoint, any_set, real_dtype
from lazyfuse.linalg._systems import factor, solve_stack
from lazyfuse.scipy.linalg._operands import matrices, right_sides, square_matrices

_TRANSPOSITIONS: dict[int | str, str] = {0: "N", 1: "T", 2: "C", "N": "N", "T": "T", "C": "C"}


def _transposition(trans: int | str) -> str:
    if trans not in _TRANSPOSITIONS:
        raise ValueError(f"trans must be 0, 1, 2, 'N', 'T' or 'C', not {trans!r}")
    return _TRANSPOSITIONS[trans]


def lu_factor(a: ArrayLike, overwrite_a: bool = False, check_finite: bool = True) -> tuple[ndarray, ndarray]:
    """L and U in one matrix, and the row that each row in turn was swapped with. Warns of a singular matrix."""
    info, factors, pivots = factor(matrices(a, check_finite))
    if any_set(info):
        from lazyfuse.scipy._optional import scipy

        warnings.warn(
            f"Diagonal number {int(info.max())} is exactly zero. Singular matrix.",
            scipy.linalg.LinAlgWarning,
            stacklevel=2,
        )
    return factors.mT.copy().mT, pivots  # in columns, as lu_solve reads them


def lu_solve(
    lu_and_piv: Sequence[ArrayLike],
    b: ArrayLike,
    trans: int = 0,
    overwrite_b: bool = False,
    check_finite: bool = True,
) -> ndarray:
    """Solve with the result of `lu_factor`: for the matrix (`trans` 0), its transpose (1) or its adjoint (2)."""
    _host_lapack.prepare_scipy()
    factors, pivots = lu_and_piv
    factors, pivots, kind = square_matrices(factors, False), as_array(pivots), _transposition(trans)
    b = right_sides(b, factors, check_finite)
    if pivots.shape != factors.shape[:-1]:
        raise ValueError(f"shapes of lu {factors.shape} and piv {pivots.shape} are incompatible")
    rows = pivots.astype(np.int32, casting="same_kind" if pivots.size else "unsafe", copy=False)

    def solve_equal_stacks(stack: ndarray, columns: ndarray) -> ndarray:
        each = rows.reshape(-1) if stack.ndim == 2 else _core.broadcast_to(rows, stack.shape[:-1])
        return _core.lu_solve(stack, each, columns, kind != "N")[1]

    if kind == "C":
        return solve_stack(solve_equal_stacks, factors, b.conj()).conj()
    return solve_stack(solve_equal_stacks, factors, b)


def _destinations(pivots: ndarray, m: int) -> ndarray:
    """Where each of m rows ends up. Every swap is written out as a permutation, and neighbours are composed."""
    rows = _core.iota(m).astype(np.int32)
    if pivots.size == 0:
        return _core.broadcast_to(rows, (*pivots.shape[:-1], m)).copy()
    first, second = rows[: pivots.shape[-1], None], pivots[..., None]
    steps = _core.where(rows == first, second, _core.where(rows == second, first, rows))
    while (count := steps.shape[-2]) > 1:
        pairs = take_along_axis(steps[..., 1::2, :], steps[..., : count - 1 : 2, :], -1)
        steps = concatenate([pairs, steps[..., -1:, :]], -2) if count % 2 else pairs
        _core.eval(steps)  # so that every round runs the same kernels
    return steps[..., 0, :].copy()


def lu(
    a: ArrayLike,
    permute_l: bool = False,
    overwrite_a: bool = False,
    check_finite: bool = True,
    p_indices: bool = False,
) -> tuple[ndarray, ...]:
    """P, L and U whose product is `a`. `permute_l` gives `P @ L` and U; `p_indices` gives p, for `L[p] @ U`."""
    a = matrices(a, check_finite)
    _, factors, pivots = factor(a)
    m, k = a.shape[-2], pivots.shape[-1]
    lower, upper = tril(factors[..., :k], -1) + eye(m, k, dtype=a.dtype), triu(factors[..., :k, :])
    p = _destinations(pivots, m)
    if permute_l:
        return take_along_axis(lower, p[..., None], -2), upper
    return p if p_indices else (p[..., None] == _core.iota(m)).astype(real_dtype(a.dtype)), lower, upper


def substitute(a: ndarray, b: ndarray, lower: bool, unit_diagonal: bool = False) -> ndarray:
    """`solve_triangular` without its checks, and so without waiting."""
    _host_lapack.prepare_scipy()
    return solve_stack(lambda stack, columns: _core.triangular_solve(stack, columns, not lower, unit_diagonal)[1], a, b)


def solve_triangular(
    a: ArrayLike,
    b: ArrayLike,
    trans: int | str = 0,
    lower: bool = False,
    unit_diagonal: bool = False,
    overwrite_b: bool = False,
    check_finite: bool = True,
) -> ndarray:
    """Solve with one triangle of `a`: as it is (`trans` 0), transposed (1) or as its adjoint (2)."""
    a, kind = square_matrices(a, check_finite), _transposition(trans)
    b = right_sides(b, a, check_finite)
    if not unit_diagonal and (is_zero := diagonal(a, 0, -2, -1) == 0).any():
        raise LinAlgError(f"singular matrix: resolution failed at diagonal {int(is_zero.argmax()) % a.shape[-1]}")
    if kind == "C":
        return substitute(a.mT, b.conj(), not lower, unit_diagonal).conj()
    return substitute(a, b, lower, unit_diagonal) if kind == "N" else substitute(a.mT, b, not lower, unit_diagonal)


def cholesky(a: ArrayLike, lower: bool = False, overwrite_a: bool = False, check_finite: bool = True) -> ndarray:
    """The upper or lower triangular Cholesky factor, from that triangle of `a`."""
    return linalg.cholesky(square_matrices(a, check_finite), upper=not lower)


def cho_factor(
    a: ArrayLike, lower: bool = False, overwrite_a: bool = False, check_finite: bool = True
) -> tuple[ndarray, bool]:
    """The Cholesky factor and `lower`, for `cho_solve`."""
    return cholesky(a, lower, overwrite_a, check_finite), lower


def _solve_with_lower_factor(lower: ndarray, b: ndarray) -> ndarray:
    return substitute(lower.mT, substitute(lower, b, True).conj(), False).conj()


def cho_solve(
    c_and_lower: tuple[ArrayLike, ArrayLike], b: ArrayLike, overwrite_b: bool = False, check_finite: bool = True
) -> ndarray:
    """Solve with the result of `cho_factor`."""
    triangle, sides = square_matrices(c_and_lower[0], check_finite), np.asarray(c_and_lower[1], bool)
    if sides.any() != sides.all() and sides.size:
        raise NotImplementedError("cho_solve: `lower` must be the same for every matrix of a stack")
    b = right_sides(b, triangle, check_finite)
    return solve_stack(_solve_with_lower_factor, triangle if sides.all() else adjoint(triangle), b)
