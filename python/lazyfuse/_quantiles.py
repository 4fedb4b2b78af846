"""Medians and quantiles. Each slice is sorted, which puts its NaNs last, and then read at computed positions."""

import math
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from lazyfuse import _core
from lazyfuse import _ufuncs as uf
from lazyfuse._bisection import count_leading
from lazyfuse._core import as_array, look_up, ndarray, where
from lazyfuse._fallback import host_for_other_dtypes, to_host
from lazyfuse._hints import ArrayLike, Axes, Casting
from lazyfuse._operands import unwrapped, widened
from lazyfuse._ordering import pick_in_rows
from lazyfuse._output import Output, deliver
from lazyfuse._statistics import aligned_weights

__all__ = ["median", "nanmedian", "nanpercentile", "nanquantile", "percentile", "quantile"]

# Hyndman and Fan's continuous estimators put sample k of n at the probability (k - alpha) / (n + 1 - alpha - beta).
_ALPHA_AND_BETA = {
    "interpolated_inverted_cdf": (0, 1),
    "hazen": (0.5, 0.5),
    "weibull": (0, 0),
    "median_unbiased": (1 / 3, 1 / 3),
    "normal_unbiased": (3 / 8, 3 / 8),
}
_ROUNDINGS = {"lower": uf.floor, "higher": uf.ceil, "nearest": uf.rint}
_STEPPED = ("inverted_cdf", "averaged_inverted_cdf", "closest_observation")
_SAMPLE_PICKERS = (*_ROUNDINGS, "inverted_cdf", "closest_observation")
_METHODS = ("linear", "midpoint", *_ROUNDINGS, *_STEPPED, *_ALPHA_AND_BETA)


class _Slices:
    """An array seen as rows: the kept axes first, then the reduced ones as one."""

    def __init__(self, a: ndarray, axis: Axes) -> None:
        self.shape = a.shape
        self.reduced = tuple(range(a.ndim)) if axis is None else normalize_axis_tuple(axis, a.ndim)
        self.kept = [k for k in range(a.ndim) if k not in self.reduced]
        self.kept_shape = tuple(a.shape[k] for k in self.kept)
        self.length = math.prod(a.shape[k] for k in self.reduced)

    def rows_of(self, a: ndarray) -> ndarray:
        moved = _core.broadcast_to(a, self.shape).transpose([*self.kept, *self.reduced])
        return moved.reshape(*self.kept_shape, self.length)

    def read(self, rows: ndarray, positions: ndarray) -> ndarray:
        """From each row, the element at a position. The positions' last axes broadcast with the kept ones."""
        starts = _core.iota(math.prod(self.kept_shape)).reshape(self.kept_shape) * self.length
        return look_up(rows.reshape(-1), starts + positions.astype(np.intp, copy=False))

    def finish(self, result: ndarray, keepdims: bool, out: Output, casting: Casting = "unsafe") -> ndarray:
        if keepdims:
            leading = result.shape[: result.ndim - len(self.kept)]
            result = result.reshape([*leading, *(1 if k in self.reduced else n for k, n in enumerate(self.shape))])
        return deliver(unwrapped(result), out, casting)


def _with_nans(result: ndarray, ordered: ndarray) -> ndarray:
    """NaN for the slices that hold one."""
    return where(uf.isnan(ordered[..., -1]), ordered[..., -1], result) if ordered.dtype.kind in "fc" else result


def _numbers_in(rows: ndarray) -> ndarray:
    """How many elements of each row are not NaN; a row of NaNs counts as one NaN."""
    count: ndarray = uf.maximum((rows == rows).sum(-1), 1)
    return count


@host_for_other_dtypes
def median(
    a: ArrayLike, axis: Axes = None, out: Output = None, overwrite_input: bool = False, keepdims: bool = False
) -> ndarray:
    """The middle value over the given axes, or NaN where there is a NaN. The input is never overwritten."""
    a = as_array(a)
    slices = _Slices(a, axis)
    ordered = _core.sort(slices.rows_of(a), -1)
    middle = ordered[..., (slices.length - 1) // 2 : slices.length // 2 + 1].mean(-1)
    return slices.finish(_with_nans(middle, ordered) if slices.length else middle, keepdims, out)


@host_for_other_dtypes
def nanmedian(
    a: ArrayLike, axis: Axes = None, out: Output = None, overwrite_input: bool = False, keepdims: bool = False
) -> ndarray:
    """The middle of the values that are not NaN."""
    a = as_array(a)
    if a.size == 0 or a.dtype.kind not in "fc":
        return median(a, axis, out, keepdims=keepdims)
    slices = _Slices(a, axis)
    ordered = _core.sort(slices.rows_of(a), -1)
    count = _numbers_in(ordered)
    low, high = slices.read(ordered, (count - 1) // 2), slices.read(ordered, count // 2)
    between = (uf.add(low, high, dtype=np.promote_types(a.dtype, np.float32)) / 2).astype(a.dtype, copy=False)
    return slices.finish(where(count % 2 == 1, low, between), keepdims, out)


def _position(method: str, n: Any, q: ndarray) -> tuple[ndarray, bool]:
    """Where the quantile lies among n sorted samples, from 0, and whether that is always at one of them."""
    if method in _ALPHA_AND_BETA:
        alpha, beta = _ALPHA_AND_BETA[method]
        return n * q + (alpha + q * (1 - alpha - beta)) - 1, False
    if method in _ROUNDINGS:
        return _ROUNDINGS[method]((n - 1) * q), True
    if method == "linear":
        return (n - 1) * q, q.dtype.kind == "i"
    if method == "midpoint":
        return (uf.floor((n - 1) * q) + uf.ceil((n - 1) * q)) / 2, False
    if method == "closest_observation":  # a tie goes to the even sample, counting from 1
        return uf.rint(n * q) - 1, True
    last_below = n * q - 1
    if method == "inverted_cdf":
        return uf.ceil(last_below), True
    return last_below, False


def _estimate(slices: _Slices, ordered: ndarray, count: Any, q: ndarray, method: str, is_weak: bool) -> ndarray:
    """The quantiles of the first `count` elements of each sorted row."""
    n = count.astype(q.dtype) if isinstance(count, ndarray) else count
    position, is_whole = _position(method, n, q)

    def sample(at: ndarray) -> ndarray:
        return slices.read(ordered, uf.minimum(uf.maximum(at.astype(np.intp), 0), count - 1))

    if is_whole:
        return sample(position)
    below = uf.floor(position)
    low, high, share = sample(below), sample(below.astype(np.intp) + 1), position - below
    if method == "averaged_inverted_cdf":
        share = where(share == 0, 0.5, 1.0).astype(np.float64 if is_weak else q.dtype)
    dtype = np.result_type(ordered.dtype, 1.0 if is_weak else share.dtype)
    # Starting from the nearer sample keeps the result monotonic, and exact at both ends.
    rise = high - low
    return where(share < 0.5, low + rise * share.astype(dtype), high - rise * (1 - share).astype(dtype))


def _weighted(slices: _Slices, rows: ndarray, weights: ndarray, q: ndarray, skips_nan: bool) -> ndarray:
    """The first sample at which the share of the weight reaches q. It waits to check the weights."""
    order = _core.argsort(rows, -1)
    ordered, sorted_weights = pick_in_rows(rows, order), pick_in_rows(weights, order)
    if skips_nan:  # a row of NaNs needs some weight, to give one of them
        sorted_weights = where(ordered == ordered, sorted_weights, uf.isnan(ordered[..., :1]))
    running = sorted_weights.cumsum(-1, np.float64)
    total = running[..., -1:]
    is_negative, is_unusable = as_array([(weights < 0).any(), uf.isnan(total / total).any()]).get()
    if is_negative:
        raise ValueError("Weights must be non-negative.")
    if is_unusable:
        raise ValueError("Weights included NaN, inf or were all zero.")

    def falls_short(position: ndarray) -> ndarray:
        share = (slices.read(running, position) / total[..., 0]).astype(q.dtype if q.dtype.kind == "f" else np.float64)
        return (share < q) | (share == 0)

    shape = np.broadcast_shapes(q.shape, slices.kept_shape)
    result = slices.read(ordered, count_leading(falls_short, slices.length - 1, shape))
    return result if skips_nan else _with_nans(result, ordered)


def _probabilities(q: Any, whole: int) -> ndarray:
    """`q / whole`, checked. That waits if they are on the device."""
    values: Any = q if isinstance(q, ndarray) else np.asarray(to_host(q))
    values = values if whole == 1 else values / whole
    if not ((values >= 0) & (values <= 1)).all():
        raise ValueError(f"{'Quantiles' if whole == 1 else 'Percentiles'} must be in the range [0, {whole}]")
    if values.ndim > 2:
        raise ValueError("q must be a scalar or 1d")
    dtype = values.dtype if values.dtype.kind == "f" else np.intp
    return as_array(values).astype(dtype, copy=False) if values.ndim else _core.full((), dtype, "C", values)


def _quantiles(
    a: ArrayLike,
    q: ArrayLike,
    axis: Axes,
    out: Output,
    method: str,
    keepdims: bool,
    weights: ArrayLike | None,
    whole: int,
    skips_nan: bool,
) -> ndarray:
    a = as_array(a)
    if a.dtype.kind == "c":
        raise TypeError("a must be an array of real numbers")
    probabilities = _probabilities(q, whole)
    if method not in _METHODS:
        raise ValueError(f"{method!r} is not a valid method. Use one of: {', '.join(_METHODS)}")
    if weights is not None and method != "inverted_cdf":
        raise ValueError(f"Only method 'inverted_cdf' supports weights. Got: {method}.")
    if skips_nan and a.size == 0:
        return a.mean(axis, out=out, keepdims=keepdims)
    slices = _Slices(a, axis)
    if slices.length == 0:
        raise IndexError("index -1 is out of bounds for axis 0 with size 0")
    rows, skips_nan = slices.rows_of(a), skips_nan and a.dtype.kind == "f"
    probabilities = widened(probabilities, len(slices.kept))
    if weights is not None:
        result = _weighted(slices, rows, slices.rows_of(aligned_weights(weights, a, axis)), probabilities, skips_nan)
    else:
        ordered = _core.sort(rows, -1)
        count = _numbers_in(ordered) if skips_nan else slices.length
        result = _estimate(slices, ordered, count, probabilities, method, type(q) in (int, float))
        result = result if skips_nan else _with_nans(result, ordered)
    is_copied = skips_nan or method in _SAMPLE_PICKERS  # NumPy checks the cast only where a ufunc writes `out`
    return slices.finish(result, keepdims, out, "unsafe" if is_copied else "same_kind")


@host_for_other_dtypes
def quantile(
    a: ArrayLike,
    q: ArrayLike,
    axis: Axes = None,
    out: Output = None,
    overwrite_input: bool = False,
    method: str = "linear",
    keepdims: bool = False,
    *,
    weights: ArrayLike | None = None,
) -> ndarray:
    """The values below which the fractions `q` of each slice lie. The result has the axes of `q` first."""
    return _quantiles(a, q, axis, out, method, keepdims, weights, whole=1, skips_nan=False)


@host_for_other_dtypes
def percentile(
    a: ArrayLike,
    q: ArrayLike,
    axis: Axes = None,
    out: Output = None,
    overwrite_input: bool = False,
    method: str = "linear",
    keepdims: bool = False,
    *,
    weights: ArrayLike | None = None,
) -> ndarray:
    """`quantile`, with `q` in percent."""
    return _quantiles(a, q, axis, out, method, keepdims, weights, whole=100, skips_nan=False)


@host_for_other_dtypes
def nanquantile(
    a: ArrayLike,
    q: ArrayLike,
    axis: Axes = None,
    out: Output = None,
    overwrite_input: bool = False,
    method: str = "linear",
    keepdims: bool = False,
    *,
    weights: ArrayLike | None = None,
) -> ndarray:
    """`quantile` of the values that are not NaN."""
    return _quantiles(a, q, axis, out, method, keepdims, weights, whole=1, skips_nan=True)


@host_for_other_dtypes
def nanpercentile(
    a: ArrayLike,
    q: ArrayLike,
    axis: Axes = None,
    out: Output = None,
    overwrite_input: bool = False,
    method: str = "linear",
    keepdims: bool = False,
    *,
    weights: ArrayLike | None = None,
) -> ndarray:
    """`percentile` of the values that are not NaN."""
    return _quantiles(a, q, axis, out, method, keepdims, weights, whole=100, skips_nan=True)
