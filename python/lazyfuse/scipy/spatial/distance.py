"""Distances between vectors and between all pairs of rows. The terms of a pair's sum are never stored."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from lazyfuse import _core, _fallback, linalg
from lazyfuse import _ufuncs as uf
from lazyfuse._core import as_array, look_up, ndarray, where
from lazyfuse._devices import on_gpu
from lazyfuse._hints import ArrayLike
from lazyfuse._operands import element_strides
from lazyfuse._output import Output, deliver
from lazyfuse._statistics import cov
from lazyfuse.scipy.spatial import _metrics
from lazyfuse.scipy.spatial._metrics import *  # noqa: F403

__all__ = ["cdist", "distance_matrix", "pdist", "squareform"]
__all__ += _metrics.__all__

__getattr__ = _from_scipy = _fallback.scipy_getattr("scipy.spatial.distance")

_SHORT_NAMES = {
    "chebyshev": "chebychev cheby cheb ch",
    "cityblock": "cblock cb c",
    "correlation": "co",
    "cosine": "cos",
    "euclidean": "euclid eu e",
    "hamming": "matching hamm ha h",
    "jaccard": "jacc ja j",
    "jensenshannon": "js",
    "mahalanobis": "mahal mah",
    "minkowski": "pnorm mi m",
    "seuclidean": "se s",
    "sqeuclidean": "sqeuclid sqe",
}
_FULL_NAMES = {short: name for name in _metrics.__all__ for short in [name, *_SHORT_NAMES.get(name, "").split()]}

# It pays to store many rows by components if they are short enough to be written out. On a CPU it also pays for longer
# ones, if there are enough for long runs of lanes, and several times as many as each has components.
_MANY_ROWS, _SHORT_ROW = 32, 16
_ROWS_FOR_LONG_RUNS, _ROWS_PER_COMPONENT = 1024, 4

Measure = Callable[[ndarray, ndarray], ndarray]


def _metric_name(metric: Any) -> str | None:
    """None for a function that is not one of this module's."""
    if callable(metric):
        return next((name for name in _metrics.__all__ if getattr(_metrics, name) is metric), None)
    if not isinstance(metric, str):
        raise TypeError("2nd argument metric must be a string identifier or a function.")
    if metric.lower() not in _FULL_NAMES:
        raise ValueError(f"Unknown Distance Metric: {metric}")
    return _FULL_NAMES[metric.lower()]


def _observations(name: str, points: ArrayLike, metric: str) -> ndarray:
    rows = as_array(points)
    if rows.ndim != 2:
        raise ValueError(f"{name} must be a 2-dimensional array.")
    if rows.dtype.kind == "c":
        raise ValueError(f"Unsupported dtype {rows.dtype}")
    return rows if metric == "hamming" else rows.astype(np.float64, copy=False)


def _whitened(sets: list[ndarray], VI: ArrayLike | None = None) -> list[ndarray]:
    """Each row, followed by its product with the inverse covariance. Centring keeps those products small."""
    together = _core.concatenate(sets, 0, None, "no")
    count, length = together.shape
    if VI is None and count <= length:
        raise ValueError(f"The number of observations ({count}) is too small; the covariance matrix is singular.")
    inverse = linalg.inv(cov(together.T).reshape(length, length)) if VI is None else as_array(VI)
    centre = together.mean(0)
    return [_core.concatenate([rows[:, None], ((rows - centre) @ inverse)[:, None]], 1, None, "safe") for rows in sets]


def _between_whitened(u: ndarray, v: ndarray) -> ndarray:
    root: ndarray = uf.sqrt(uf.maximum(((u - v)[..., 0, :] * (u - v)[..., 1, :]).sum(-1), 0))
    return root


def _directions(sets: list[ndarray], centered: bool, w: ArrayLike | None = None) -> list[ndarray]:
    weights = _metrics.checked_weights(w, sets[0].shape[1])
    return [_metrics.direction(rows, weights, centered) for rows in sets]


def _distributions(sets: list[ndarray]) -> list[ndarray]:
    return [rows / rows.sum(1, keepdims=True) for rows in sets]


def _prepared(name: str, sets: list[ndarray], options: dict[str, Any]) -> tuple[list[ndarray], Measure]:
    """The rows after what can be done to each alone, and what is left to do for a pair."""
    if name in ("cosine", "correlation"):
        return _directions(sets, name == "correlation", **options), _metrics.between_directions
    if name == "jensenshannon":
        return _distributions(sets, **options), _metrics.between_distributions
    if name == "mahalanobis":
        return _whitened(sets, **options), _between_whitened
    if name in ("rogerstanimoto", "russellrao", "sokalsneath", "yule"):  # here SciPy knows no degrees of truth
        sets = [(rows != 0).astype(np.float64) for rows in sets]
    if name == "seuclidean" and options.get("V") is None:
        options = options | {"V": _core.concatenate(sets, 0, None, "no").var(0, ddof=1)}
    return sets, lambda u, v: getattr(_metrics, name)(u, v, **options)


def _into(distances: ndarray, out: Output) -> ndarray:
    if out is not None and (out.dtype != np.float64 or not out.flags.c_contiguous):
        raise ValueError("Output array must be C-contiguous and of double type.")
    return deliver(distances.astype(np.float64, copy=False), out)


def _is_faster_by_components(rows: ndarray) -> bool:
    count, length = len(rows), rows.shape[-1]
    if length <= _SHORT_ROW:
        return count >= _MANY_ROWS and length > 0
    return not on_gpu() and count >= max(_ROWS_FOR_LONG_RUNS, _ROWS_PER_COMPONENT * length)


def _by_components(rows: ndarray) -> ndarray:
    """Stored so that neighbouring pairs read neighbouring elements, and each lane keeps the sum of its own pair."""
    turned = rows.astype(rows.dtype, order="F")
    _core.eval(turned)  # or the fuser would read the original
    return turned


def cdist(XA: ArrayLike, XB: ArrayLike, metric: Any = "euclidean", *, out: Output = None, **kwargs: Any) -> Any:
    """The distance from each row of `XA` to each row of `XB`. A metric of your own runs on the host."""
    if (name := _metric_name(metric)) is None:
        return _from_scipy("cdist")(XA, XB, metric, out=out, **kwargs)
    sets = [_observations("XA", XA, name), _observations("XB", XB, name)]
    if sets[0].shape[1] != sets[1].shape[1]:
        raise ValueError("XA and XB must have the same number of columns (i.e. feature dimension.)")
    (first, second), measure = _prepared(name, sets, kwargs)
    if len(first) >= _MANY_ROWS and _is_faster_by_components(second):
        second = _by_components(second)
    return _into(measure(first[:, None], second[None]), out)


def _pairs(count: int) -> tuple[ndarray, ndarray]:
    """The row and column of each element above the diagonal. Counted from the end, row r starts at r (r + 1) / 2."""
    from_end = _core.iota(count * (count - 1) // 2)[::-1]
    row = (uf.sqrt(2 * from_end + 0.25) - 0.5).astype(np.intp)
    return count - 2 - row, count - 1 - (from_end - (row * (row + 1) >> 1))


def _around_a_ring(rows: ndarray, measure: Measure) -> ndarray:
    """Pairs each row with those up to half way round a ring of them. A CPU vectorises that, and not gathered rows."""
    count, ring = len(rows), _by_components(_core.concatenate([rows, rows], 0, None, "no"))
    strides = element_strides(ring)
    ahead = _core.strided_view(ring, (count // 2, *rows.shape), (strides[0], *strides), strides[0])
    first, second = _pairs(count)
    gap = second - first
    places = where(gap <= count // 2, (gap - 1) * count + first, (count - gap - 1) * count + second)
    return look_up(measure(ring[:count], ahead).reshape(-1), places)


def pdist(X: ArrayLike, metric: Any = "euclidean", *, out: Output = None, **kwargs: Any) -> Any:
    """The distance between each two rows, in the order (0, 1), (0, 2), ..., (1, 2), ..."""
    if (name := _metric_name(metric)) is None:
        return _from_scipy("pdist")(X, metric, out=out, **kwargs)
    (rows,), measure = _prepared(name, [_observations("X", X, name)], kwargs)
    is_symmetric = name != "kl_divergence"
    if is_symmetric and not on_gpu() and _is_faster_by_components(rows):
        return _into(_around_a_ring(rows, measure), out)
    return _into(measure(*(look_up(rows, which) for which in _pairs(len(rows)))), out)


def distance_matrix(x: ArrayLike, y: ArrayLike, p: float = 2.0, threshold: int = 1000000) -> ndarray:
    """The Minkowski distance from each row of `x` to each of `y`. No temporary needs bounding by `threshold`."""
    x, y = as_array(x), as_array(y)
    if "c" in (x.dtype.kind, y.dtype.kind) and x.ndim == y.ndim == 2 and x.shape[1] == y.shape[1]:  # not for `cdist`
        return _metrics.minkowski(x[:, None], y, p)
    distances: ndarray = cdist(x, y, "minkowski", p=p)
    return distances


def squareform(X: ArrayLike, force: str = "no", checks: bool = True) -> ndarray:
    """`pdist`'s vector as a symmetric matrix, or the reverse, for which `checks` waits."""
    X = as_array(X)
    if X.ndim != {"tomatrix": 1, "tovector": 2}.get(force.lower(), X.ndim):
        raise ValueError(f"Forcing {force!r} but input X has {X.ndim} dimensions.")
    if X.ndim == 1:
        count = math.isqrt(2 * X.size) + 1
        if count * (count - 1) != 2 * X.size:
            raise ValueError("Incompatible vector size. It must be a binomial coefficient n choose 2 for some n >= 2.")
        if count == 1:
            return _core.full((1, 1), X.dtype, "C", 0)
        indices = _core.iota(count)
        low, high = uf.minimum(indices[:, None], indices), uf.maximum(indices[:, None], indices)
        return where(low == high, X.dtype.type(0), look_up(X, (low * (2 * count - 3 - low) >> 1) + high - 1))
    if X.ndim != 2:
        raise ValueError(f"The first argument must be one or two dimensional. It has {X.ndim} dimensions.")
    if X.shape[0] != X.shape[1]:
        raise ValueError("The matrix argument must be square.")
    if checks and (X != X.T).any() | X.reshape(-1)[:: len(X) + 1].any():
        raise ValueError("Distance matrix 'X' must be symmetric, and its diagonal must be zero.")
    rows, columns = _pairs(len(X))
    return look_up(X.reshape(-1), rows * len(X) + columns)
