"""SciPy's forms of what numpy.linalg also has. `driver` and `lwork` only choose among LAPACK's ways to one result."""

from collections.abc import Sequence
from typing import Any

from lazyfuse import _core, _fallback, linalg
from lazyfuse import _ufuncs as uf
from lazyfuse._core import as_array, ndarray
from lazyfuse._diagonals import tril, triu
from lazyfuse._hints import ArrayLike, Axes
from lazyfuse.linalg._eigen import hermitian_from_triangle
from lazyfuse.linalg._operands import adjoint, identities_like, in_double
from lazyfuse.scipy.linalg._factors import cho_factor, cho_solve, substitute
from lazyfuse.scipy.linalg._operands import matrices, require_finite, right_sides, square_matrices

_from_scipy = _fallback.scipy_getattr("scipy.linalg")


def _as_assumed(a: ndarray, assume_a: str | None, lower: bool) -> ndarray:
    """The whole matrix, from those of its elements that the assumed structure lets SciPy read."""
    match assume_a:
        case None | "gen" | "general" | "banded":
            return a
        case "sym" | "symmetric":
            return tril(a) + tril(a, -1).mT if lower else triu(a) + triu(a, 1).mT
        case "her" | "hermitian":
            return hermitian_from_triangle(a, not lower)
        case "lower triangular":
            return tril(a)
        case "upper triangular":
            return triu(a)
        case "diagonal":
            return tril(triu(a))
        case "tridiagonal":
            return tril(triu(a, -1), 1)
    raise ValueError(f"{assume_a} is not a recognized matrix structure")


def solve(
    a: ArrayLike,
    b: ArrayLike,
    lower: bool = False,
    overwrite_a: bool = False,
    overwrite_b: bool = False,
    check_finite: bool = True,
    assume_a: str | None = None,
    transposed: bool = False,
) -> ndarray:
    """The x for which `a @ x` is `b`. A singular matrix raises LinAlgError; an ill-conditioned one is not warned of."""
    a, b = as_array(a), as_array(b)
    if a.dtype.kind in "biu" and b.dtype.kind in "biu":
        a = a.astype(float)
    if a.size == 1 and a.ndim < 2:
        a = a.reshape(1, 1)
    if a.shape == (1, 1) and b.ndim and b.shape[-min(b.ndim, 2)] != 1:  # a number divides any right side
        return solve(a, b.reshape(1, b.size), lower, check_finite=check_finite, assume_a=assume_a).reshape(b.shape)
    a = square_matrices(a, check_finite)
    b = right_sides(b if b.ndim else b.reshape(1), a, check_finite)
    if assume_a in ("pos", "positive definite"):
        factor, _ = cho_factor(a, lower, check_finite=False)
        return cho_solve((factor.conj() if transposed else factor, lower), b, check_finite=False)
    a = _as_assumed(a, assume_a, lower)
    return linalg.solve(a.mT if transposed else a, b)


def inv(
    a: ArrayLike,
    overwrite_a: bool = False,
    check_finite: bool = True,
    *,
    assume_a: str | None = None,
    lower: bool = False,
) -> ndarray:
    """The inverse of each matrix."""
    a = square_matrices(a, check_finite)
    return solve(a, identities_like(a), lower, check_finite=False, assume_a=assume_a)


def det(a: ArrayLike, overwrite_a: bool = False, check_finite: bool = True) -> ndarray:
    """The determinant of each matrix, in double precision."""
    return linalg.det(in_double(square_matrices(a, check_finite)))


def norm(
    a: ArrayLike, ord: float | str | None = None, axis: Axes = None, keepdims: bool = False, check_finite: bool = True
) -> ndarray:
    """A vector or matrix norm. That of a whole vector is scaled, so that its squares cannot overflow."""
    a = as_array(a)
    if check_finite:
        require_finite(a)
    if a.ndim != 1 or a.size == 0 or a.dtype.kind not in "fc" or ord not in (None, 2) or axis is not None or keepdims:
        return linalg.norm(a, ord, axis, keepdims)
    largest = abs(a).max()
    scale = _core.where(uf.isfinite(largest) & (largest > 0), largest, 1)
    return linalg.norm(abs(a) / scale) * scale


def svd(
    a: ArrayLike,
    full_matrices: bool = True,
    compute_uv: bool = True,
    overwrite_a: bool = False,
    check_finite: bool = True,
    lapack_driver: str = "gesdd",
) -> Any:
    """U, the descending singular values and Vh, or else those values alone."""
    if lapack_driver not in ("gesdd", "gesvd"):
        raise ValueError(f'lapack_driver must be "gesdd" or "gesvd", not {lapack_driver!r}')
    result = linalg.svd(matrices(a, check_finite), full_matrices, compute_uv)
    return tuple(result) if compute_uv else result


def svdvals(a: ArrayLike, overwrite_a: bool = False, check_finite: bool = True) -> ndarray:
    """The singular values of each matrix, descending."""
    return linalg.svdvals(matrices(a, check_finite))


def qr(
    a: ArrayLike,
    overwrite_a: bool = False,
    lwork: int | None = None,
    mode: str = "full",
    pivoting: bool = False,
    check_finite: bool = True,
) -> Any:
    """Q and R, in full or "economic" size, or for "r" R alone in a tuple. Pivoting runs on the host."""
    if pivoting:
        return _from_scipy("qr")(a, mode=mode, pivoting=True, check_finite=check_finite)
    a = matrices(a, check_finite)
    if mode in ("full", "qr", "economic"):
        return tuple(linalg.qr(a, "reduced" if mode == "economic" else "complete"))
    if mode not in ("r", "raw"):
        raise ValueError("Mode argument should be one of ['full', 'r', 'economic', 'raw']")
    transposed, scales = linalg.qr(a, "raw")
    r = triu(transposed.mT)
    return (r,) if mode == "r" else ((transposed.mT, scales), r[..., : scales.shape[-1], :].copy())


def _chosen(w: ndarray, by_index: Sequence[int] | None, by_value: Sequence[float] | None) -> slice:
    if by_index is not None and by_value is not None:
        raise ValueError("Either index or value subset can be requested.")
    if by_index is not None:
        first, last = map(int, by_index)
        if not 0 <= first <= last < w.shape[-1]:
            raise ValueError(f"Requested eigenvalue indices are not valid. Valid range is [0, {w.shape[-1] - 1}]")
        return slice(first, last + 1)
    if by_value is None:
        return slice(None)
    low, high = by_value
    if not low < high:
        raise ValueError("Requested eigenvalue bounds are not valid: the first must be less than the second")
    if w.ndim > 1:
        raise NotImplementedError("eigh: `subset_by_value` takes one matrix, not a stack")
    return slice(int((w <= low).sum()), int((w <= high).sum()))


def eigh(
    a: ArrayLike,
    b: ArrayLike | None = None,
    *,
    lower: bool = True,
    eigvals_only: bool = False,
    overwrite_a: bool = False,
    overwrite_b: bool = False,
    type: int = 1,
    check_finite: bool = True,
    subset_by_index: Sequence[int] | None = None,
    subset_by_value: Sequence[float] | None = None,
    driver: str | None = None,
) -> Any:
    """Ascending eigenvalues and their vectors. With `b`, of `a v = w b v`, `a b v = w v` or `b a v = w v` by `type`."""
    if driver not in (None, "ev", "evd", "evr", "evx", "gv", "gvd", "gvx"):
        raise ValueError(f"{driver!r} is not one of LAPACK's drivers for this problem")
    a, triangle = square_matrices(a, check_finite), "L" if lower else "U"
    if b is not None:  # with b = L L', the problem becomes an ordinary one
        if type not in (1, 2, 3):
            raise ValueError('"type" keyword only accepts 1, 2, and 3.')
        b = right_sides(square_matrices(b, check_finite), a, False)
        a, factor = hermitian_from_triangle(a, not lower), linalg.cholesky(b if lower else adjoint(b))
        if type == 1:
            a = substitute(factor, adjoint(substitute(factor, a, True)), True)
        else:
            a = adjoint(factor) @ a @ factor
    if eigvals_only:
        w = linalg.eigvalsh(a, triangle)
        return w[..., _chosen(w, subset_by_index, subset_by_value)]
    w, v = linalg.eigh(a, triangle)
    chosen = _chosen(w, subset_by_index, subset_by_value)
    w, v = w[..., chosen], v[..., chosen]
    if b is not None:
        v = factor @ v if type == 3 else substitute(adjoint(factor), v, False)
    return w, v


def eigvalsh(a: ArrayLike, b: ArrayLike | None = None, **options: Any) -> ndarray:
    """The eigenvalues that `eigh` gives."""
    w: ndarray = eigh(a, b, eigvals_only=True, **options)
    return w
