"""Cosine and sine transforms of types 1 to 4. Each is one Fourier transform, with fused work before and after."""

import math

from lazyfuse import _core, fft
from lazyfuse import _ufuncs as uf
from lazyfuse._core import ndarray, where
from lazyfuse._hints import ArrayLike
from lazyfuse._joining import concatenate
from lazyfuse._operands import compose_complex, with_extent
from lazyfuse._shapes import moveaxis
from lazyfuse.scipy.fft._fourier import OPPOSITE_NORMS, Integers, Norm, lengths_and_axes, read_operand

__all__ = ["dct", "dctn", "dst", "dstn", "idct", "idctn", "idst", "idstn"]

_INVERSE_TYPES = {1: 1, 2: 3, 3: 2, 4: 4}


def _zeros(x: ndarray, count: int) -> ndarray:
    return _core.full((*x.shape[:-1], count), x.dtype, "C", 0)


def _turns(x: ndarray, count: int, first: float = 0) -> ndarray:
    """exp(-i pi k / 2n) for k from `first`, in the precision of x."""
    angles = (_core.iota(count) + first) * (-math.pi / (2 * x.shape[-1]))
    return compose_complex(uf.cos(angles).astype(x.dtype), uf.sin(angles).astype(x.dtype))


def _ends_scaled(x: ndarray, factor: float, both: bool) -> ndarray:
    places = _core.iota(x.shape[-1])
    return where((places == 0) | (places == (x.shape[-1] - 1 if both else 0)), x * factor, x)


def _alternated(x: ndarray) -> ndarray:
    return where(_core.iota(x.shape[-1]) & 1, -x, x)


def _cosine(x: ndarray, kind: int, orthogonalize: bool) -> ndarray:
    """Unscaled, along the last axis. Types 2 and 3 reorder the samples as Makhoul did, and so need no padding."""
    n = x.shape[-1]
    if orthogonalize and kind in (1, 3):
        x = _ends_scaled(x, math.sqrt(2), kind == 1)
    if kind == 1:
        y = fft.rfft(concatenate([x, x[..., -2:0:-1]], -1)).real
    elif kind == 2:
        half = 2 * fft.rfft(concatenate([x[..., ::2], x[..., 1::2][..., ::-1]], -1)) * _turns(x, n // 2 + 1)
        y = concatenate([half.real, -half.imag[..., (n - 1) // 2 : 0 : -1]], -1)
    elif kind == 3:
        mirrored = concatenate([_zeros(x, 1), x[..., ::-1][..., : n // 2]], -1)
        half = compose_complex(x[..., : n // 2 + 1], -mirrored) * _turns(x, n // 2 + 1).conj()
        shuffled, y = fft.irfft(half, n, norm="forward"), _core.empty(x.shape, x.dtype, "C")
        y[..., ::2], y[..., 1::2] = shuffled[..., : (n + 1) // 2], shuffled[..., ::-1][..., : n // 2]
    else:
        y = 2 * (fft.fft(x * _turns(x, n), 2 * n)[..., :n] * _turns(x, n, 0.5)).real
    return _ends_scaled(y, math.sqrt(0.5), kind == 1) if orthogonalize and kind in (1, 2) else y


def _sine(x: ndarray, kind: int, orthogonalize: bool) -> ndarray:
    if kind == 1:
        return -fft.rfft(concatenate([_zeros(x, 1), x, _zeros(x, 1), -x[..., ::-1]], -1)).imag[..., 1:-1]
    if kind == 2:
        return _cosine(_alternated(x), kind, orthogonalize)[..., ::-1]
    return _alternated(_cosine(x[..., ::-1], kind, orthogonalize))


def _one_length(n: int | None) -> int | None:
    """Only among several lengths does -1 stand for the array's own."""
    if n == -1:
        raise ValueError("invalid number of data points (-1) specified")
    return n


def _transform(
    x: ndarray, is_sine: bool, kind: int | None, s: Integers, axes: Integers, norm: Norm, orthogonalize: bool | None
) -> ndarray:
    if kind is None or kind not in _INVERSE_TYPES:
        raise ValueError("the type of a cosine or sine transform must be 1, 2, 3 or 4")
    if x.dtype.kind == "c":
        parts = (
            _transform(x.real, is_sine, kind, s, axes, norm, orthogonalize),
            _transform(x.imag, is_sine, kind, s, axes, norm, orthogonalize),
        )
        return compose_complex(*parts)
    for n, axis in zip(*lengths_and_axes(x, s, axes), strict=True):
        period = 2 * (n if kind != 1 else n + 1 if is_sine else n - 1)
        if period == 0:
            raise ValueError("a cosine transform of type 1 needs at least two points")
        lines = with_extent(moveaxis(x, axis, -1), x.ndim - 1, n)
        y = (_sine if is_sine else _cosine)(lines, kind, norm == "ortho" if orthogonalize is None else orthogonalize)
        x = moveaxis(y * (period**-0.5 if norm == "ortho" else 1 / period if norm == "forward" else 1), -1, axis)
    return x


def dctn(
    x: ArrayLike,
    type: int = 2,
    s: Integers = None,
    axes: Integers = None,
    norm: Norm = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    orthogonalize: bool | None = None,
) -> ndarray:
    """The discrete cosine transform over several axes."""
    return _transform(read_operand(x, norm, workers), False, type, s, axes, norm, orthogonalize)


def dct(
    x: ArrayLike,
    type: int = 2,
    n: int | None = None,
    axis: int = -1,
    norm: Norm = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    orthogonalize: bool | None = None,
) -> ndarray:
    """The discrete cosine transform along one axis."""
    return dctn(x, type, _one_length(n), axis, norm, overwrite_x, workers, orthogonalize)


def idctn(
    x: ArrayLike,
    type: int = 2,
    s: Integers = None,
    axes: Integers = None,
    norm: Norm = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    orthogonalize: bool | None = None,
) -> ndarray:
    """The inverse of `dctn`."""
    return _transform(
        read_operand(x, norm, workers), False, _INVERSE_TYPES.get(type), s, axes, OPPOSITE_NORMS[norm], orthogonalize
    )


def idct(
    x: ArrayLike,
    type: int = 2,
    n: int | None = None,
    axis: int = -1,
    norm: Norm = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    orthogonalize: bool | None = None,
) -> ndarray:
    """The inverse of `dct`."""
    return idctn(x, type, _one_length(n), axis, norm, overwrite_x, workers, orthogonalize)


def dstn(
    x: ArrayLike,
    type: int = 2,
    s: Integers = None,
    axes: Integers = None,
    norm: Norm = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    orthogonalize: bool | None = None,
) -> ndarray:
    """The discrete sine transform over several axes."""
    return _transform(read_operand(x, norm, workers), True, type, s, axes, norm, orthogonalize)


def dst(
    x: ArrayLike,
    type: int = 2,
    n: int | None = None,
    axis: int = -1,
    norm: Norm = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    orthogonalize: bool | None = None,
) -> ndarray:
    """The discrete sine transform along one axis."""
    return dstn(x, type, _one_length(n), axis, norm, overwrite_x, workers, orthogonalize)


def idstn(
    x: ArrayLike,
    type: int = 2,
    s: Integers = None,
    axes: Integers = None,
    norm: Norm = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    orthogonalize: bool | None = None,
) -> ndarray:
    """The inverse of `dstn`."""
    return _transform(
        read_operand(x, norm, workers), True, _INVERSE_TYPES.get(type), s, axes, OPPOSITE_NORMS[norm], orthogonalize
    )


def idst(
    x: ArrayLike,
    type: int = 2,
    n: int | None = None,
    axis: int = -1,
    norm: Norm = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    orthogonalize: bool | None = None,
) -> ndarray:
    """The inverse of `dst`."""
    return idstn(x, type, _one_length(n), axis, norm, overwrite_x, workers, orthogonalize)
