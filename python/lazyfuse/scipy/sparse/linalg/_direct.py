"""Direct solvers. A GPU factors what is small or banded, and applies all factors. SciPy's SuperLU does the rest."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
import scipy.sparse.linalg

import lazyfuse as lf
from lazyfuse._core import look_up, ndarray
from lazyfuse._devices import on_gpu
from lazyfuse.scipy._host_objects import call_uncounted, on_host
from lazyfuse.scipy.sparse._arguments import read_dense
from lazyfuse.scipy.sparse._base import issparse, on_device
from lazyfuse.scipy.sparse._coo import as_sparse
from lazyfuse.scipy.sparse._diagonals import eye_array
from lazyfuse.scipy.sparse._parts import tril, triu
from lazyfuse.scipy.sparse._products import solve_triangle
from lazyfuse.scipy.sparse.linalg._banded import BandFactors, factor_band


def _with_superlu(name: str, *args: Any, **options: Any) -> Any:
    """SuperLU is the CPU's own routine, and for a GPU a host fallback."""
    function = getattr(scipy.sparse.linalg, name)
    if not on_gpu():
        return call_uncounted(function, *args, **options)
    return on_host(function, f"scipy.sparse.linalg.{name}")(*args, **options)


def _factor_on_gpu(matrix: Any, dtype: np.dtype[Any]) -> BandFactors | None:
    if not on_gpu() or matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
        return None
    return factor_band(matrix._compressed(0, dtype))


def _solve_on_gpu(factors: BandFactors | None, given: ndarray) -> ndarray | None:
    found = factors.solve(given.reshape(len(given), -1)) if factors and given.size else None
    return None if found is None else found.reshape(given.shape)


def _read_right_side(b: Any, size: int) -> ndarray:
    given = read_dense(b)
    if given.ndim not in (1, 2) or len(given) != size:
        raise ValueError(f"b must have one or two dimensions and {size} rows, but its shape is {given.shape}")
    return given


def spsolve_triangular(
    A: Any,
    b: Any,
    lower: bool = True,
    overwrite_A: bool = False,
    overwrite_b: bool = False,
    unit_diagonal: bool = False,
) -> ndarray:
    """Solves `A x = b`, reading only one triangle of the matrix. Nothing is ever overwritten."""
    matrix = as_sparse(A)
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
        raise ValueError(f"A must be a square matrix but its shape is {matrix.shape}.")
    given, size = _read_right_side(b, matrix.shape[0]), matrix.shape[0]
    dtype = np.result_type(matrix.dtype, given.dtype, np.float32)
    if unit_diagonal:
        matrix = (tril(matrix, -1) if lower else triu(matrix, 1)) + eye_array(size, dtype=dtype)
    elif not matrix.diagonal().all():
        raise np.linalg.LinAlgError("A is singular: zero entry on diagonal.")
    whole = matrix._compressed(0, dtype)
    triangle = whole.keep(whole.columns <= whole.rows() if lower else whole.columns >= whole.rows())
    return solve_triangle(triangle, given.astype(dtype, copy=False), bool(lower))


class SuperLU:
    """The factors `Pr A Pc = L U` of one of SciPy's factorisations, on the device."""

    def __init__(self, factors: Any) -> None:
        self.shape, self.nnz = factors.shape, factors.nnz
        self.L, self.U = on_device(factors.L), on_device(factors.U)
        self.perm_r, self.perm_c = lf.asarray(factors.perm_r), lf.asarray(factors.perm_c)
        self._supernodal = None if on_gpu() else factors

    @functools.cached_property
    def _inverse_permutations(self) -> tuple[ndarray, ndarray]:
        return self.perm_r.argsort(), self.perm_c.argsort()

    def solve(self, rhs: Any, trans: str = "N") -> ndarray:
        """Solves with the matrix ("N"), its transpose ("T") or its adjoint ("H"), for a vector or each column."""
        if trans not in ("N", "T", "H"):
            raise ValueError("trans must be N, T, or H")
        given = _read_right_side(rhs, self.shape[0]).astype(self.L.dtype, casting="safe", copy=False)
        if self._supernodal is not None:
            return read_dense(self._supernodal.solve(given.get(), trans))
        if trans == "H":
            return self.solve(given.conj(), "T").conj()
        axis = int(trans == "T")
        first, second, last_order = (self.U, self.L, self.perm_r) if axis else (self.L, self.U, self.perm_c)
        halfway = solve_triangle(first._compressed(axis), look_up(given, self._inverse_permutations[axis]), True)
        return look_up(solve_triangle(second._compressed(axis), halfway, False), last_order)


def splu(A: Any, *args: Any, **options: Any) -> SuperLU:
    """The LU factors, which SciPy finds on the host with these options. Solves with them stay on the device."""
    return SuperLU(_with_superlu("splu", A, *args, **options))


def spilu(A: Any, *args: Any, **options: Any) -> SuperLU:
    """As `splu`, but incomplete factors, for a preconditioner."""
    return SuperLU(_with_superlu("spilu", A, *args, **options))


def factorized(A: Any) -> Callable[..., ndarray]:
    """A function that solves `A x = b` on the device, for one right-hand side after another."""
    matrix = as_sparse(A)
    matrix = matrix.astype(np.promote_types(matrix.dtype, np.float32))
    band = functools.cache(lambda transposed: _factor_on_gpu(matrix.T if transposed else matrix, matrix.dtype))
    if _solve_on_gpu(band(False), lf.cos(lf.arange(matrix.shape[0])).astype(matrix.dtype)) is None:
        return splu(matrix.tocsc()).solve
    pivoted = functools.cache(lambda: splu(matrix.tocsc()))

    def solve(rhs: Any, trans: str = "N") -> ndarray:
        given = _read_right_side(rhs, matrix.shape[0]).astype(matrix.dtype, casting="safe", copy=False)
        if trans == "H":
            return solve(given.conj(), "T").conj()
        found = _solve_on_gpu(band(trans == "T"), given) if trans in ("N", "T") else None
        return pivoted().solve(given, trans) if found is None else found

    return solve


def spsolve(A: Any, b: Any, permc_spec: str | None = None, use_umfpack: bool = True) -> Any:
    """Solves `A x = b`. A GPU leaves to the host a sparse `b`, a named ordering, and a large matrix of wide band."""
    if permc_spec is None and not issparse(b):
        matrix = as_sparse(A)
        given = _read_right_side(b, matrix.shape[0])
        dtype = np.result_type(np.promote_types(matrix.dtype, np.float32), given.dtype)
        given = (given[:, 0] if given.shape[1:] == (1,) else given).astype(dtype, copy=False)
        found = _solve_on_gpu(_factor_on_gpu(matrix, dtype), given)
        if found is not None:
            return found
    return _with_superlu("spsolve", A, b, permc_spec, use_umfpack)
