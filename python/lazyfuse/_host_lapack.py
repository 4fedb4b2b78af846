"""The decompositions for the CPU device, on NumPy's LAPACK and, for what NumPy does not offer, SciPy's.

ir/routines.h gives their operands. They run while the engine is locked, so they must not use lazyfuse.
"""

import functools
from collections.abc import Callable, Sequence
from types import ModuleType
from typing import Any

import numpy as np

from lazyfuse import _core
from lazyfuse._devices import on_gpu
from lazyfuse._hints import HostArray

_UPPER, _TRANSPOSED, _UNIT_DIAGONAL, _VECTORS, _FULL = 1, 2, 4, 8, 16

# Below this size, a Python call for each matrix of a long stack costs more than eliminating them all together.
_ELIMINATED_ELEMENTS = 64

# Takes the options and stacks of matrices. Gives `info` and the parts, of which trailing empty ones may be left out.
Decomposition = Callable[..., Sequence[Any]]


def _run(decompose: Decomposition, inputs: tuple[HostArray, ...], output: HostArray, layout: tuple[int, ...]) -> None:
    options, offsets = layout[0], layout[1::2]
    with np.errstate(all="ignore"):
        info, *parts = decompose(options, *inputs)
    np.ndarray(len(inputs[0]), np.int32, output)[...] = info
    for part, offset in zip(parts, offsets, strict=False):
        np.ndarray(part.shape, part.dtype, output, offset)[...] = part


def _noting_failures(function: Callable[..., Any]) -> Decomposition:
    """NumPy refuses a whole stack for one bad matrix. This finds which by halving, and factors an identity instead."""

    def decompose(options: int, a: HostArray, *others: HostArray) -> Sequence[Any]:
        try:
            return np.zeros(len(a), np.int32), *function(options, a, *others)
        except np.linalg.LinAlgError:
            pass
        if len(a) == 1:
            return np.ones(1, np.int32), *function(options, np.eye(*a.shape[1:], dtype=a.dtype)[None], *others)
        halves = (np.s_[: len(a) // 2], np.s_[len(a) // 2 :])
        results = (decompose(options, a[half], *(other[half] for other in others)) for half in halves)
        return [np.concatenate(pair) for pair in zip(*results, strict=True)]

    return decompose


# ---- On NumPy ----


@_noting_failures
def _solve(options: int, a: HostArray, b: HostArray) -> Sequence[Any]:
    return (np.linalg.solve(a, b),)


@_noting_failures
def _cholesky(options: int, a: HostArray) -> Sequence[Any]:
    return (np.linalg.cholesky(a),)


def _qr(options: int, a: HostArray) -> Sequence[Any]:
    if not options & _VECTORS:
        reflectors, scales = np.linalg.qr(a, "raw")
        return 0, reflectors.mT, scales
    q, r = np.linalg.qr(a, "complete" if options & _FULL else "reduced")
    padded = np.zeros(a.shape, a.dtype)
    padded[:, : r.shape[1]] = r
    return 0, padded, np.zeros((len(a), min(a.shape[1:])), a.dtype), q


@_noting_failures
def _svd(options: int, a: HostArray) -> Sequence[Any]:
    if not options & _VECTORS:
        return (np.linalg.svd(a, compute_uv=False),)
    u, s, vh = np.linalg.svd(a, bool(options & _FULL))
    return s, u, vh


@_noting_failures
def _eigh(options: int, a: HostArray) -> Sequence[Any]:
    triangle: Any = "U" if options & _UPPER else "L"
    return np.linalg.eigh(a, triangle) if options & _VECTORS else (np.linalg.eigvalsh(a, triangle),)


@_noting_failures
def _eig(options: int, a: HostArray) -> Sequence[Any]:
    complex_dtype = np.promote_types(a.dtype, np.complex64)
    if not options & _VECTORS:
        return (np.linalg.eigvals(a).astype(complex_dtype),)
    w, v = np.linalg.eig(a)
    return w.astype(complex_dtype), v if a.dtype.kind == "c" else np.where(w.imag[:, None] < 0, -v.imag, v.real)


def _eliminate(options: int, a: HostArray) -> Sequence[Any]:
    """LU of all the matrices at once, a column at a time, in Crout's order so that the work is in matrix products."""
    factors, each = a.copy(), np.arange(len(a))
    pivots, info = np.empty((len(a), min(a.shape[1:])), np.int32), np.zeros(len(a), np.int32)
    for k in range(pivots.shape[1]):
        column = factors[:, k:, k]
        column -= (factors[:, k:, :k] @ factors[:, :k, k, None])[..., 0]
        rows = k + np.argmax(abs(column.real) + abs(column.imag), axis=1)
        factors[each, rows], factors[:, k] = factors[:, k].copy(), factors[each, rows]
        factors[:, k, k + 1 :] -= (factors[:, k, None, :k] @ factors[:, :k, k + 1 :])[:, 0]
        is_zero = column[:, 0] == 0
        column[:, 1:] /= np.where(is_zero, 1, column[:, 0])[:, None]
        info[is_zero & (info == 0)] = k + 1
        pivots[:, k] = rows + 1
    return info, factors, pivots


def install() -> None:
    routines = {"solve": _solve, "lu": _eliminate, "cholesky": _cholesky, "qr": _qr, "svd": _svd, "eigh": _eigh}
    for name, decompose in (routines | {"eig": _eig}).items():
        _core.set_host_routine(name, functools.partial(_run, decompose))


# ---- On SciPy, which takes one matrix at a time ----


def _lu(lapack: ModuleType, options: int, a: HostArray) -> Sequence[Any]:
    count, m, n = a.shape
    if m * n < min(count, _ELIMINATED_ELEMENTS):
        return _eliminate(options, a)
    factors, pivots, info = zip(*map(lapack.get_lapack_funcs("getrf", (a,)), a), strict=True)
    return info, np.stack(factors), np.array(pivots, np.int32) + 1


def _lu_solve(lapack: ModuleType, options: int, factors: HostArray, pivots: HostArray, b: HostArray) -> Sequence[Any]:
    getrs = functools.partial(lapack.get_lapack_funcs("getrs", (b,)), trans=bool(options & _TRANSPOSED))
    return 0, np.stack([x for x, _ in map(getrs, factors, pivots[..., 0] - 1, b)])


def _triangular_solve(blas: ModuleType, options: int, a: HostArray, b: HostArray) -> Sequence[Any]:
    trsm = functools.partial(
        blas.get_blas_funcs("trsm", (b,)),
        1,
        lower=not options & _UPPER,
        trans_a=bool(options & _TRANSPOSED),
        diag=bool(options & _UNIT_DIAGONAL),
    )
    return 0, np.stack(list(map(trsm, a, b)))


@functools.cache
def prepare_scipy() -> None:
    """Called before a routine that can use SciPy is recorded, so that only programs that need it pay for the import."""
    if on_gpu():
        return
    try:
        from scipy.linalg import blas, lapack
    except ImportError:
        return
    for name, function, library in (
        ("lu", _lu, lapack),
        ("lu_solve", _lu_solve, lapack),
        ("triangular_solve", _triangular_solve, blas),
    ):
        _core.set_host_routine(name, functools.partial(_run, functools.partial(function, library)))
