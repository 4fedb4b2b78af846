"""Borders and windows, from which every filter is made.

A filter pads its input and combines views of that. A few views are combined one by one, in SciPy's order; many become
an axis that is reduced. Either way the taps share one kernel and are never stored.
"""

import functools
import itertools
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from lazyfuse import _core
from lazyfuse._core import ndarray
from lazyfuse._hints import HostArray
from lazyfuse._operands import along, widened
from lazyfuse._padding import pad
from lazyfuse.lib.stride_tricks import sliding_window_view
from lazyfuse.scipy.ndimage._arguments import check_dtype, read_mode

# Written-out taps share loads and need no loop, but each count of them compiles a kernel, and a long one slowly.
MOST_WRITTEN_TAPS = 49
# More taps that must be combined in order are submitted in stages of this many, which all reuse one kernel.
_STAGE = 16
# A longer run is combined from runs of this length, so that the work grows as the logarithm of the length.
_RUN = 16

_PAD_MODES = {"reflect": "symmetric", "mirror": "reflect", "nearest": "edge", "wrap": "wrap", "grid-wrap": "wrap"}

Reaches = Sequence[tuple[int, int]]


def as_element(value: Any, dtype: np.dtype[Any]) -> Any:
    """A number converted as C converts a double."""
    with np.errstate(all="ignore"):
        wide = np.float64(value)
        return (wide if dtype.kind == "f" or wide >= 0 else wide.astype(np.int64)).astype(dtype)


def extend(a: ndarray, reaches: Reaches, mode: str, cval: Any = 0.0) -> ndarray:
    """The array with borders. It becomes float64 if its own dtype cannot hold `cval`."""
    mode = read_mode(mode)
    if not any(map(any, reaches)):
        return a
    if a.size and mode in _PAD_MODES:
        return pad(a, reaches, _PAD_MODES[mode])
    value = np.float64(cval)
    if as_element(value, a.dtype) != value and not (a.dtype.kind == "f" and math.isnan(value)):
        a = a.astype(np.float64)
    return pad(a, reaches, constant_values=as_element(value, a.dtype))


def taps(padded: ndarray, footprint: HostArray) -> Iterator[ndarray]:
    """The view under each element of the footprint that is set, in C order."""
    shape = [n - length + 1 for n, length in zip(padded.shape, footprint.shape, strict=True)]
    for place in np.argwhere(footprint).tolist():
        yield padded[(*(slice(start, start + n) for start, n in zip(place, shape, strict=True)), ...)]


def line_taps(padded: ndarray, length: int, axis: int) -> list[ndarray]:
    extent = padded.shape[axis] - length + 1
    return [along(padded, axis, start, start + extent) for start in range(length)]


def fold(combine: Callable[..., ndarray], terms: Iterable[ndarray], tap_count: int) -> ndarray:
    """Combine terms from first to last. They must be made as they are asked for, or else a stage would store them."""
    remaining = iter(terms)
    total = next(remaining)
    if tap_count <= MOST_WRITTEN_TAPS:
        return functools.reduce(combine, remaining, total)
    while (longer := functools.reduce(combine, itertools.islice(remaining, _STAGE), total)) is not total:
        total = longer
        _core.eval(total)
    return total


def windows(padded: ndarray, shape: Sequence[int]) -> tuple[ndarray, tuple[int, ...]]:
    """Every window as trailing axes, and those axes."""
    return sliding_window_view(padded, tuple(shape)), tuple(range(padded.ndim, 2 * padded.ndim))


def combine_runs(combine: Callable[..., ndarray], a: ndarray, length: int, axis: int, step: int = 1) -> ndarray:
    """An associative ufunc over every run of `length` elements that lie `step` apart along the axis."""
    extent = a.shape[axis] - (length - 1) * step
    whole = length // _RUN if length >= 2 * _RUN else 0
    parts = [along(a, axis, k * step, k * step + extent) for k in range(whole * _RUN, length)]
    if whole:
        runs = combine_runs(combine, a, _RUN, axis, step)
        parts.append(along(combine_runs(combine, runs, whole, axis, step * _RUN), axis, 0, extent))
    return functools.reduce(combine, parts)


def over_footprint(combine: _core.ufunc, padded: ndarray, footprint: HostArray) -> ndarray:
    """The least or greatest element under a footprint that is not empty."""
    if np.count_nonzero(footprint) <= MOST_WRITTEN_TAPS:
        return functools.reduce(combine, taps(padded, footprint))
    if footprint.all():
        for axis, length in enumerate(footprint.shape):
            padded = combine_runs(combine, padded, length, axis)
        return padded
    view, axes = windows(padded, footprint.shape)
    stand_in = widened(next(taps(padded, footprint)), padded.ndim)
    return combine.reduce(_core.where(footprint, view, stand_in), axes)


class Pass(NamedTuple):
    """A filter along one axis. `apply` takes the array with its borders there, and gives it without."""

    axis: int
    reach: tuple[int, int]
    mode: str
    apply: Callable[[ndarray], ndarray]


def _reaches_of(passes: Sequence[Pass], ndim: int) -> Reaches:
    by_axis = {each.axis: each.reach for each in passes}
    return [by_axis.get(axis, (0, 0)) for axis in range(ndim)]


def run_passes(a: ndarray, passes: Sequence[Pass], cval: Any, dtype: np.dtype[Any]) -> ndarray:
    """Filter along each axis in turn. As in SciPy, each pass rounds to `dtype`, and a bool is held as a byte."""
    modes = {read_mode(each.mode) for each in passes}
    if passes:
        check_dtype(a.dtype)
        check_dtype(dtype)
    if a.size == 0:
        return a
    # Borders that are copies can all be made at the start, which saves a kernel for each axis unless they are wide.
    reaches = _reaches_of(passes, a.ndim)
    padded_size = math.prod(n + sum(pair) for n, pair in zip(a.shape, reaches, strict=True))
    pads_once = len(modes) == 1 and modes <= _PAD_MODES.keys() and padded_size <= 2 * a.size
    if pads_once:
        a = extend(a, reaches, passes[0].mode)
    for each in passes:
        filtered = each.apply(a if pads_once else extend(a, _reaches_of([each], a.ndim), each.mode, cval))
        a = filtered.astype(np.uint8 if dtype.kind == "b" else dtype, copy=False)
    return a
