"""numpy.pad. The modes that only copy elements are one gather, however many axes grow."""

import itertools
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np

import lazyfuse
from lazyfuse import _core, _fallback
from lazyfuse import _ufuncs as uf
from lazyfuse._core import as_array, ndarray
from lazyfuse._fallback import host_for_other_dtypes, to_host
from lazyfuse._hints import ArrayLike
from lazyfuse._operands import along, at_axis, element_strides, joined, lined_up
from lazyfuse._ranges import linspace
from lazyfuse._shapes import flip

__all__ = ["pad"]

# For each axis, something before it and something after it.
Pairs: TypeAlias = list[Any]

_OPTION_OF_MODE = {
    "constant": "constant_values",
    "edge": None,
    "empty": None,
    "linear_ramp": "end_values",
    "maximum": "stat_length",
    "mean": "stat_length",
    "median": "stat_length",
    "minimum": "stat_length",
    "reflect": "reflect_type",
    "symmetric": "reflect_type",
    "wrap": None,
}
_STATISTICS = {"maximum": "max", "mean": "mean", "median": "median", "minimum": "min"}


def _value_pairs(values: Any, ndim: int) -> Pairs:
    if isinstance(values, ndarray) and values.size == 1:
        return [(values.reshape(())[()],) * 2] * ndim
    table = np.asarray(to_host(values))
    if table.size == 1:
        return [(table.flat[0],) * 2] * ndim
    return [tuple(pair) for pair in np.broadcast_to(table, (ndim, 2))]


def _length_pairs(lengths: Any, ndim: int) -> Pairs:
    if (np.asarray(lengths) < 0).any():
        raise ValueError("index can't contain negative values")
    return [(round(before), round(after)) for before, after in _value_pairs(lengths, ndim)]


def _read_widths(pad_width: Any, ndim: int) -> Pairs:
    if type(pad_width) is int and pad_width >= 0:
        return [(pad_width, pad_width)] * ndim
    if isinstance(pad_width, dict):
        by_axis, pad_width = pad_width, np.zeros((ndim, 2), np.intp)
        for axis, width in by_axis.items():
            np.copyto(pad_width[axis], width)
    widths = np.asarray(to_host(pad_width))
    if widths.dtype.kind != "i":
        raise TypeError("`pad_width` must be of integral type.")
    return _length_pairs(widths, ndim)


def _padded_shape(extents: Sequence[int], widths: Pairs) -> list[int]:
    return [before + extent + after for extent, (before, after) in zip(extents, widths, strict=True)]


def _pad_constant(a: ndarray, widths: Pairs, values: Pairs) -> ndarray:
    padded = _core.empty(_padded_shape(a.shape, widths), a.dtype, "C")
    padded[...] = values[0][0]
    if any(value is not values[0][0] for pair in values for value in pair):  # a later axis wins in the corners
        for axis, ((before, after), (first, last)) in enumerate(zip(widths, values, strict=True)):
            padded[at_axis(axis, slice(before))] = first
            padded[at_axis(axis, slice(padded.shape[axis] - after, None))] = last
    padded[tuple(slice(before, before + n) for n, (before, _) in zip(a.shape, widths, strict=True))] = a
    return padded


def _fold(index: ndarray, extent: Any, mode: str, is_narrow: bool) -> Any:
    """The position along an axis that is copied to a place beyond its ends. A narrow border needs no division."""
    if mode == "edge":
        return index.clip(0, extent - 1)
    if mode == "wrap":
        return index + extent * (index < 0) - extent * (index >= extent) if is_narrow else index % extent
    doubled = int(mode == "symmetric")  # whether the edge is its own mirror image
    period = 2 * (extent - 1 + doubled)
    index = uf.maximum(index, -doubled - index) if is_narrow else index % (period + (period == 0))
    return uf.minimum(index, period - doubled - index)


def _offsets(extents: Sequence[int], strides: Sequence[int], widths: Pairs, mode: str) -> list[ndarray]:
    """For each padded axis, where in memory each place finds its element. One kernel makes them all, end to end."""
    starts = list(itertools.accumulate(_padded_shape(extents, widths), initial=0))
    place = _core.iota(starts[-1])

    def by_axis(values: Sequence[int]) -> Any:
        chosen: Any = values[0]
        for start, value in zip(starts[1:-1], values[1:], strict=True):
            chosen = _core.where(place < start, chosen, value)
        return chosen

    origin = by_axis([start + before for start, (before, _) in zip(starts, widths, strict=False)])
    is_narrow = all(max(pair) < extent for extent, pair in zip(extents, widths, strict=True))
    offsets = _fold(place - origin, by_axis(extents), mode, is_narrow) * by_axis(strides)
    return [offsets[start:stop] for start, stop in itertools.pairwise(starts)]


def _pad_by_copying(a: ndarray, widths: Pairs, mode: str) -> ndarray:
    """One gather, from a view in which the memory that the padded axes span is a single axis."""
    grown = [axis for axis, pair in enumerate(widths) if any(pair)]
    first, stop = grown[0], grown[-1] + 1
    if min(a.strides[first:stop]) < 0:
        a = a.copy()
    extents, strides = list(a.shape), element_strides(a)
    offsets = _offsets(extents[first:stop], strides[first:stop], widths[first:stop], mode)
    terms = [lined_up(each, k, len(offsets)) for k, each in enumerate(offsets)]
    position = sum(terms[1:], _core.broadcast_to(terms[0], [each.size for each in offsets]))
    extents[first:stop] = [1 + sum((extents[k] - 1) * strides[k] for k in range(first, stop))]
    strides[first:stop] = [1]
    return _core.strided_view(a, extents, strides, 0)[at_axis(first, position)]


def _extend_oddly(a: ndarray, axis: int, before: int, after: int, has_edge: bool) -> ndarray:
    """Mirror through the end points. A wide border takes rounds, each of which mirrors whole periods."""
    if a.shape[axis] == 1:
        return a.repeat(before + 1 + after, axis)
    skip = int(not has_edge)
    period = a.shape[axis] - skip
    while before or after:
        reach = (a.shape[axis] - skip) // period * period
        front, back = min(before, reach), min(after, reach)
        mirrored = flip(a, axis)
        head = 2 * a[at_axis(axis, slice(1))] - flip(a[at_axis(axis, slice(skip, skip + front))], axis)
        tail = 2 * mirrored[at_axis(axis, slice(1))] - mirrored[at_axis(axis, slice(skip, skip + back))]
        a, before, after = joined([head, a, tail], axis, a.dtype), before - front, after - back
    return a


def _ramp(edge: ndarray, axis: int, width: int, end: Any) -> ndarray:
    ramp: ndarray = linspace(end, edge, width, endpoint=False, dtype=edge.dtype, axis=axis)
    return ramp


def _level(part: ndarray, axis: int, width: int, mode: str) -> ndarray:
    if part.shape[axis] == 0 and mode in ("maximum", "minimum"):
        raise ValueError("stat_length of 0 yields no value for padding")
    level: ndarray = getattr(lazyfuse, _STATISTICS[mode])(part, axis=axis, keepdims=True)
    is_rounded = part.dtype.kind in "iu" and level.dtype.kind == "f"
    return (uf.rint(level) if is_rounded else level).repeat(width, axis)


def _pad_by_computing(a: ndarray, widths: Pairs, mode: str, option: Any) -> ndarray:
    """Axis by axis, so that the corners come from borders that are already there."""
    if mode == "linear_ramp":
        settings = _value_pairs(0 if option is None else option, a.ndim)
    elif mode in _STATISTICS and option is not None:
        settings = _length_pairs(to_host(option), a.ndim)
    else:
        settings = [(None, None)] * a.ndim
    for axis, ((before, after), (first, last)) in enumerate(zip(widths, settings, strict=True)):
        if mode == "linear_ramp":
            front = _ramp(a[(*at_axis(axis, 0), ...)], axis, before, first)
            back = _ramp(a[(*at_axis(axis, -1), ...)], axis, after, last)
            a = joined([front, a, flip(back, axis)], axis, a.dtype)
        elif mode in _STATISTICS:
            tail = a[at_axis(axis, slice(0 if last is None else max(a.shape[axis] - last, 0), None))]
            front, back = _level(along(a, axis, None, first), axis, before, mode), _level(tail, axis, after, mode)
            a = joined([front, a, back], axis, a.dtype)
        else:
            a = _extend_oddly(a, axis, before, after, mode == "symmetric")
    return a


@host_for_other_dtypes
def pad(array: ArrayLike, pad_width: Any, mode: str | Callable[..., Any] = "constant", **kwargs: Any) -> ndarray:
    """A copy with a border, which `mode` fills. A function as the mode runs on the host."""
    if callable(mode):
        on_host: ndarray = _fallback.on_host(np.pad, "numpy.pad")(array, pad_width, mode, **kwargs)
        return on_host
    a = as_array(array)[...]
    widths = _read_widths(pad_width, a.ndim)
    if mode not in _OPTION_OF_MODE:
        raise ValueError(f"mode '{mode}' is not supported")
    if unsupported := set(kwargs) - {_OPTION_OF_MODE[mode]}:
        raise ValueError(f"unsupported keyword arguments for mode '{mode}': {unsupported}")
    option = next(iter(kwargs.values()), None)

    if not any(map(any, widths)):
        return a.copy("A")
    if mode in ("constant", "empty"):
        padded = _pad_constant(a, widths, _value_pairs(kwargs.get("constant_values", 0), a.ndim))
    elif a.size == 0:
        for axis, extent in enumerate(a.shape):
            if extent == 0 and any(widths[axis]):
                raise ValueError(f"can't extend empty axis {axis} using modes other than 'constant' or 'empty'")
        padded = _core.empty(_padded_shape(a.shape, widths), a.dtype, "C")
    elif mode in ("edge", "wrap") or (mode in ("reflect", "symmetric") and option != "odd"):
        padded = _pad_by_copying(a, widths, mode)
    else:
        padded = _pad_by_computing(a, widths, mode, option)
    return padded.astype(a.dtype, "F" if a.flags.fnc else "C", copy=False)
