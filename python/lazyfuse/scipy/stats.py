"""Summary statistics. Distributions, tests and the rest of `scipy.stats` run on the host."""

import math

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from lazyfuse import _core
from lazyfuse import _ufuncs as uf
from lazyfuse._core import as_array, ndarray, where
from lazyfuse._hints import ArrayLike, Axes
from lazyfuse._nan_reductions import nanmean, nanstd, nanvar
from lazyfuse._operands import inexact, lined_up, unwrapped
from lazyfuse._statistics import divided
from lazyfuse.scipy import special
from lazyfuse.scipy._host_objects import object_getattr

__all__ = ["boxcox_llf", "entropy", "trim_mean", "zmap", "zscore"]


def _omits_nan(nan_policy: str, *arrays: ndarray) -> bool:
    """Whether NaNs are to be left out. The policy 'raise' waits to look for them."""
    if nan_policy not in ("propagate", "omit", "raise"):
        raise ValueError("nan_policy must be one of {'propagate', 'raise', 'omit'}")
    if nan_policy == "raise" and any(uf.isnan(array).any() for array in arrays):
        raise ValueError("The input contains nan values")
    return nan_policy == "omit"


def _floating(*values: ArrayLike) -> list[ndarray]:
    """Arrays of one floating or complex dtype."""
    arrays = [as_array(value) for value in values]
    dtype = np.result_type(*(array.dtype for array in arrays), 1.0)
    return [array.astype(dtype, copy=False) for array in arrays]


def _centre_and_spread(a: ndarray, axis: Axes, ddof: float, nan_policy: str) -> tuple[ndarray, ndarray]:
    if _omits_nan(nan_policy, a):
        centre = nanmean(a, axis, keepdims=True)
        return centre, nanstd(a, axis, ddof=ddof, keepdims=True, mean=centre)
    centre = a.mean(axis, keepdims=True)
    return centre, a.std(axis, ddof=ddof, keepdims=True, mean=centre)


def zscore(a: ArrayLike, axis: Axes = 0, ddof: float = 0, nan_policy: str = "propagate") -> ndarray:
    """Each value's distance from the mean in standard deviations, or NaN where the values differ only by rounding."""
    a = inexact(a)
    centre, spread = _centre_and_spread(a, axis, ddof, nan_policy)
    return (a - centre) / where(spread <= abs(np.finfo(a.dtype).eps * centre), math.nan, spread)


def zmap(
    scores: ArrayLike, compare: ArrayLike, axis: Axes = 0, ddof: float = 0, nan_policy: str = "propagate"
) -> ndarray:
    """`zscore`, with the mean and standard deviation of `compare`."""
    if scores is compare:
        return zscore(scores, axis, ddof, nan_policy)
    scores, compare = _floating(scores, compare)
    centre, spread = _centre_and_spread(compare, axis, ddof, nan_policy)
    return (scores - centre) / spread


def entropy(
    pk: ArrayLike,
    qk: ArrayLike | None = None,
    base: float | None = None,
    axis: Axes = 0,
    *,
    nan_policy: str = "propagate",
    keepdims: bool = False,
) -> ndarray:
    """Shannon's entropy of `pk`, or its entropy relative to `qk`. Both are first scaled to sum to 1."""
    if base is not None and base <= 0:
        raise ValueError("`base` must be a positive number or `None`.")
    arrays = _floating(pk) if qk is None else _floating(pk, qk)
    shape = np.broadcast_shapes((1,), *(array.shape for array in arrays))
    arrays = [_core.broadcast_to(array, shape) for array in arrays]
    taken = ~(uf.isnan(arrays[0]) | uf.isnan(arrays[-1])) if _omits_nan(nan_policy, *arrays) else True
    p, *q = (array / array.sum(axis, keepdims=True, where=taken) for array in arrays)
    terms = special.rel_entr(p, q[0]) if q else special.entr(p)
    total: ndarray = terms.sum(axis, keepdims=keepdims, where=taken)
    return total if base is None else total / math.log(base)


def trim_mean(
    a: ArrayLike, proportiontocut: float, axis: int | None = 0, *, nan_policy: str = "propagate", keepdims: bool = False
) -> ndarray:
    """The mean without that share of the values at each end, rounded down."""
    a = inexact(a)
    if axis is None or a.ndim == 0:
        mean = trim_mean(a.reshape(-1), proportiontocut, nan_policy=nan_policy)
        return unwrapped(mean.reshape([1] * a.ndim)) if keepdims else mean
    axis = normalize_axis_index(axis, a.ndim)
    if 2 * int(proportiontocut * a.shape[axis]) > a.shape[axis]:
        raise ValueError("Proportion too big.")
    ordered, ranks = _core.sort(a, axis), lined_up(_core.iota(a.shape[axis]), axis, a.ndim)
    numbers = (a == a).sum(axis, keepdims=True)
    cut = (proportiontocut * numbers).astype(np.intp)
    taken = (ranks >= cut) & (ranks < numbers - cut)
    if not _omits_nan(nan_policy, a):
        taken = taken | (ranks >= numbers)
    return divided(ordered.sum(axis, keepdims=keepdims, where=taken), taken.sum(axis, keepdims=keepdims))


def boxcox_llf(
    lmb: float, data: ArrayLike, *, axis: Axes = 0, keepdims: bool = False, nan_policy: str = "propagate"
) -> ndarray:
    """The log-likelihood of the Box-Cox transform's parameter."""
    data, lmb = inexact(data), float(lmb)
    taken = data == data if _omits_nan(nan_policy, data) else _core.full(data.shape, bool, "C", True)
    logs = uf.log(data)
    if lmb == 0:
        log_variance = uf.log(nanvar(logs, axis, keepdims=keepdims))
    else:  # the powers are scaled by the largest, so that they cannot overflow
        largest = uf.fmax.reduce(lmb * logs, axis, keepdims=True, initial=-math.inf)
        variance = nanvar(uf.expm1(lmb * logs - largest), axis, keepdims=keepdims)
        log_variance = uf.log(variance) + 2 * (largest.reshape(variance.shape) - math.log(abs(lmb)))
    count = taken.sum(axis, keepdims=keepdims).astype(data.dtype)
    likelihood: ndarray = (lmb - 1) * logs.sum(axis, keepdims=keepdims, where=taken) - count / 2 * log_variance
    return likelihood


__getattr__ = object_getattr("scipy.stats")
