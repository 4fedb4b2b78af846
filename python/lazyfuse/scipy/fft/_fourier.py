"""Fourier transforms by SciPy's rules. The engine chooses its own threads, and never overwrites an input."""

import operator
from collections.abc import Callable, Sequence
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from lazyfuse import fft as numpy_fft
from lazyfuse._core import ndarray
from lazyfuse._hints import ArrayLike
from lazyfuse._operands import inexact

__all__ = [
    "fft",
    "fft2",
    "fftn",
    "hfft",
    "hfft2",
    "hfftn",
    "ifft",
    "ifft2",
    "ifftn",
    "ihfft",
    "ihfft2",
    "ihfftn",
    "irfft",
    "irfft2",
    "irfftn",
    "rfft",
    "rfft2",
    "rfftn",
]

Integers: TypeAlias = int | Sequence[int] | None
Norm: TypeAlias = Literal["backward", "ortho", "forward"] | None

OPPOSITE_NORMS: dict[Norm, Norm] = {None: "forward", "backward": "forward", "ortho": "ortho", "forward": "backward"}


def read_operand(x: ArrayLike, norm: Norm, workers: int | None) -> ndarray:
    """The array in at least single precision, once the options that every transform has are found valid."""
    if norm not in OPPOSITE_NORMS:
        raise ValueError(f'Invalid norm value {norm!r}, should be "backward", "ortho" or "forward"')
    if workers is not None and operator.index(workers) == 0:
        raise ValueError("workers must not be zero")
    array = inexact(x)
    return array.astype(np.float32) if array.dtype == np.float16 else array


def _integers(values: Any, name: str) -> list[int]:
    try:
        return [operator.index(each) for each in (values if np.iterable(values) else [values])]
    except TypeError:
        raise ValueError(f"{name} must be a scalar or iterable of integers") from None


def lengths_and_axes(x: ndarray, s: Integers, axes: Integers) -> tuple[list[int], list[int]]:
    """What `s` and `axes` mean for this array."""
    given = None if s is None else _integers(s, "shape")
    named = range(-(x.ndim if given is None else len(given)), 0) if axes is None else _integers(axes, "axes")
    chosen = [normalize_axis_index(axis, x.ndim) for axis in named]
    if len(set(chosen)) != len(chosen):
        raise ValueError("all axes must be unique")
    if given is not None and len(given) != len(chosen):
        raise ValueError("when given, axes and shape arguments have to be of the same length")
    lengths = [x.shape[axis] if n == -1 else n for n, axis in zip(given or [-1] * len(chosen), chosen, strict=True)]
    if any(n < 1 for n in lengths):
        raise ValueError(f"invalid number of data points ({lengths}) specified")
    return lengths, chosen


def _unplanned(x: ArrayLike, norm: Norm, workers: int | None, plan: object) -> ndarray:
    if plan is not None:
        raise NotImplementedError("the plan argument is not supported: plans are made and kept automatically")
    return read_operand(x, norm, workers)


def _over(transform: Callable[..., ndarray], x: ndarray, s: Integers, axes: Integers, norm: Norm) -> ndarray:
    lengths, chosen = lengths_and_axes(x, s, axes)
    if not chosen and transform in (numpy_fft.rfftn, numpy_fft.irfftn):
        raise ValueError("at least 1 axis must be transformed")
    if s is None and transform is numpy_fft.irfftn:
        lengths[-1] = max(1, 2 * (lengths[-1] - 1))
    return transform(x, lengths, chosen, norm)


def fft(
    x: ArrayLike,
    n: int | None = None,
    axis: int = -1,
    norm: Norm = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: object = None,
) -> ndarray:
    """The discrete Fourier transform, along one axis."""
    return numpy_fft.fft(_unplanned(x, norm, workers, plan), n, axis, norm)


def fftn(
    x: ArrayLike,
    s: Integers = None,
    axes: Integers = None,
    norm: Norm = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: object = None,
) -> ndarray:
    """`fft` over several axes."""
    return _over(numpy_fft.fftn, _unplanned(x, norm, workers, plan), s, axes, norm)


def fft2(
    x: ArrayLike,
    s: Integers = None,
    axes: Integers = (-2, -1),
    norm: Norm = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: object = None,
) -> ndarray:
    """`fftn`, by default over the last two axes."""
    return fftn(x, s, axes, norm, overwrite_x, workers, plan=plan)


def ifft(
    x: ArrayLike,
    n: int | None = None,
    axis: int = -1,
    norm: Norm = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: object = None,
) -> ndarray:
    """The inverse transform, along one axis."""
    return numpy_fft.ifft(_unplanned(x, norm, workers, plan), n, axis, norm)


def ifftn(
    x: ArrayLike,
    s: Integers = None,
    axes: Integers = None,
    norm: Norm = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: object = None,
) -> ndarray:
    """`ifft` over several axes."""
    return _over(numpy_fft.ifftn, _unplanned(x, norm, workers, plan), s, axes, norm)


def ifft2(
    x: ArrayLike,
    s: Integers = None,
    axes: Integers = (-2, -1),
    norm: Norm = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: object = None,
) -> ndarray:
    """`ifftn`, by default over the last two axes."""
    return ifftn(x, s, axes, norm, overwrite_x, workers, plan=plan)


def rfft(
    x: ArrayLike,
    n: int | None = None,
    axis: int = -1,
    norm: Norm = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: object = None,
) -> ndarray:
    """Half the transform of a real signal, along one axis."""
    return numpy_fft.rfft(_unplanned(x, norm, workers, plan), n, axis, norm)


def rfftn(
    x: ArrayLike,
    s: Integers = None,
    axes: Integers = None,
    norm: Norm = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: object = None,
) -> ndarray:
    """`rfft` over several axes."""
    return _over(numpy_fft.rfftn, _unplanned(x, norm, workers, plan), s, axes, norm)


def rfft2(
    x: ArrayLike,
    s: Integers = None,
    axes: Integers = (-2, -1),
    norm: Norm = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: object = None,
) -> ndarray:
    """`rfftn`, by default over the last two axes."""
    return rfftn(x, s, axes, norm, overwrite_x, workers, plan=plan)


def irfft(
    x: ArrayLike,
    n: int | None = None,
    axis: int = -1,
    norm: Norm = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: object = None,
) -> ndarray:
    """The real signal with this half of a spectrum, along one axis."""
    return numpy_fft.irfft(_unplanned(x, norm, workers, plan), n, axis, norm)


def irfftn(
    x: ArrayLike,
    s: Integers = None,
    axes: Integers = None,
    norm: Norm = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: object = None,
) -> ndarray:
    """`irfft` over several axes."""
    return _over(numpy_fft.irfftn, _unplanned(x, norm, workers, plan), s, axes, norm)


def irfft2(
    x: ArrayLike,
    s: Integers = None,
    axes: Integers = (-2, -1),
    norm: Norm = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: object = None,
) -> ndarray:
    """`irfftn`, by default over the last two axes."""
    return irfftn(x, s, axes, norm, overwrite_x, workers, plan=plan)


def hfft(
    x: ArrayLike,
    n: int | None = None,
    axis: int = -1,
    norm: Norm = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: object = None,
) -> ndarray:
    """The real spectrum of half a Hermitian signal, along one axis."""
    return numpy_fft.hfft(_unplanned(x, norm, workers, plan), n, axis, norm)


def hfftn(
    x: ArrayLike,
    s: Integers = None,
    axes: Integers = None,
    norm: Norm = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: object = None,
) -> ndarray:
    """`hfft` over several axes."""
    return _over(numpy_fft.irfftn, _unplanned(x, norm, workers, plan).conj(), s, axes, OPPOSITE_NORMS[norm])


def hfft2(
    x: ArrayLike,
    s: Integers = None,
    axes: Integers = (-2, -1),
    norm: Norm = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: object = None,
) -> ndarray:
    """`hfftn`, by default over the last two axes."""
    return hfftn(x, s, axes, norm, overwrite_x, workers, plan=plan)


def ihfft(
    x: ArrayLike,
    n: int | None = None,
    axis: int = -1,
    norm: Norm = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: object = None,
) -> ndarray:
    """Half the Hermitian signal with this real spectrum, along one axis."""
    return numpy_fft.ihfft(_unplanned(x, norm, workers, plan), n, axis, norm)


def ihfftn(
    x: ArrayLike,
    s: Integers = None,
    axes: Integers = None,
    norm: Norm = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: object = None,
) -> ndarray:
    """`ihfft` over several axes."""
    return _over(numpy_fft.rfftn, _unplanned(x, norm, workers, plan), s, axes, OPPOSITE_NORMS[norm]).conj()


def ihfft2(
    x: ArrayLike,
    s: Integers = None,
    axes: Integers = (-2, -1),
    norm: Norm = None,
    overwrite_x: bool = False,
    workers: int | None = None,
    *,
    plan: object = None,
) -> ndarray:
    """`ihfftn`, by default over the last two axes."""
    return ihfftn(x, s, axes, norm, overwrite_x, workers, plan=plan)
