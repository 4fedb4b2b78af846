"""Distances between vectors. Each reduces the last axis and broadcasts the others, so it serves for all pairs too.

Weights `w` multiply the terms. Negative ones are refused, which waits if they are on the device.
"""

import math
from typing import Any

import numpy as np

from lazyfuse import _ufuncs as uf
from lazyfuse._arithmetic import clip
from lazyfuse._core import as_array, ndarray, where
from lazyfuse._hints import ArrayLike
from lazyfuse._operands import inexact, unwrapped
from lazyfuse._statistics import squared_magnitude
from lazyfuse.scipy.special import rel_entr

Weights = ArrayLike | None

__all__ = [
    "braycurtis",
    "canberra",
    "chebyshev",
    "cityblock",
    "correlation",
    "cosine",
    "dice",
    "euclidean",
    "hamming",
    "hellinger",
    "jaccard",
    "jensenshannon",
    "kl_divergence",
    "mahalanobis",
    "minkowski",
    "rogerstanimoto",
    "russellrao",
    "seuclidean",
    "sokalsneath",
    "sqeuclidean",
    "yule",
]


def _vectors(u: ArrayLike, v: ArrayLike) -> tuple[ndarray, ndarray]:
    u, v = as_array(u), as_array(v)
    if u.ndim == 0 or v.ndim == 0:
        raise ValueError("Input vector should be 1-D.")
    dtype = np.result_type(u.dtype, v.dtype, 1.0)
    return u.astype(dtype, copy=False), v.astype(dtype, copy=False)


def checked_weights(w: Weights, length: int) -> Any:
    """The weights as a vector, or None."""
    if w is None:
        return None
    weights: Any = w if isinstance(w, ndarray) else np.asarray(w)
    if weights.shape != (length,):
        raise ValueError(f"Weights must have same size as input vector. {weights.size} vs. {length}")
    if (weights < 0).any():
        raise ValueError("Input weights should be all non-negative")
    return as_array(weights).astype(np.float64, copy=False)


class _Terms:
    """Two vectors, with sums and means under their weights."""

    def __init__(self, u: ArrayLike, v: ArrayLike, w: Weights) -> None:
        self.u, self.v = _vectors(u, v)
        self.weights = checked_weights(w, self.u.shape[-1])

    def sum(self, terms: ndarray) -> ndarray:
        if self.weights is None:
            return terms.sum(-1, np.float64 if terms.dtype == bool else None)
        weighted: ndarray = terms * self.weights
        return weighted.sum(-1)

    def mean(self, terms: ndarray) -> ndarray:
        return self.sum(terms) / (terms.shape[-1] if self.weights is None else self.weights.sum())

    @property
    def both(self) -> ndarray:
        """For the boolean metrics, which take a number as a degree of truth: how far both are true."""
        return self.u * self.v

    @property
    def one(self) -> ndarray:
        """How far just one is."""
        return self.u * (1 - self.v) + self.v * (1 - self.u)


def _double_terms(u: ArrayLike, v: ArrayLike, w: Weights) -> _Terms:
    """For the metrics that SciPy gives in float64, whatever the vectors' precision."""
    u = as_array(u)
    return _Terms(u.astype(np.promote_types(u.dtype, np.float64), copy=False), v, w)


def _root(square: ndarray) -> ndarray:
    root: ndarray = uf.sqrt(square)
    return root


def sqeuclidean(u: ArrayLike, v: ArrayLike, w: Weights = None) -> ndarray:
    """The sum of the squared differences."""
    pair = _Terms(u, v, w)
    return pair.sum(squared_magnitude(pair.u - pair.v))


def euclidean(u: ArrayLike, v: ArrayLike, w: Weights = None) -> ndarray:
    """The length of the difference."""
    return _root(sqeuclidean(u, v, w))


def seuclidean(u: ArrayLike, v: ArrayLike, V: ArrayLike) -> ndarray:
    """The Euclidean distance once each component is divided by the root of its variance in `V`."""
    (u, v), variances = _vectors(u, v), inexact(V)
    if variances.shape != u.shape[-1:]:
        raise ValueError("V must be a 1-D array of the same dimension as u and v.")
    return _root((squared_magnitude(u - v) * (1 / variances)).sum(-1))


def mahalanobis(u: ArrayLike, v: ArrayLike, VI: ArrayLike) -> ndarray:
    """The length of the difference under the inverse covariance matrix `VI`."""
    (u, v), inverse = _vectors(u, v), as_array(VI).reshape(-1, as_array(u).shape[-1])
    return _root(((u - v) @ inverse * (u - v)).sum(-1))


def cityblock(u: ArrayLike, v: ArrayLike, w: Weights = None) -> ndarray:
    """The sum of the absolute differences."""
    pair = _Terms(u, v, w)
    return pair.sum(abs(pair.u - pair.v))


def chebyshev(u: ArrayLike, v: ArrayLike, w: Weights = None) -> ndarray:
    """The largest absolute difference among the components that have any weight."""
    pair = _Terms(u, v, w)
    return abs(pair.u - pair.v).max(-1, initial=0, where=True if w is None else pair.weights > 0)


def minkowski(u: ArrayLike, v: ArrayLike, p: float = 2, w: Weights = None) -> ndarray:
    """The p-norm of the difference."""
    if (p := float(p)) <= 0:
        raise ValueError("p must be greater than 0")
    if p in (1, 2, math.inf):
        return {1: cityblock, 2: euclidean, math.inf: chebyshev}[p](u, v, w)
    pair = _Terms(u, v, w)
    return pair.sum(abs(pair.u - pair.v) ** p) ** (1 / p)


def braycurtis(u: ArrayLike, v: ArrayLike, w: Weights = None) -> ndarray:
    """The sum of the absolute differences over that of the absolute sums."""
    pair = _double_terms(u, v, w)
    return pair.sum(abs(pair.u - pair.v)) / pair.sum(abs(pair.u + pair.v))


def canberra(u: ArrayLike, v: ArrayLike, w: Weights = None) -> ndarray:
    """The sum of |u - v| / (|u| + |v|), where 0 / 0 is 0."""
    pair = _double_terms(u, v, w)
    size = abs(pair.u) + abs(pair.v)
    return pair.sum(abs(pair.u - pair.v) / (size + (size == 0)))


def direction(u: ndarray, weights: ndarray | None, centered: bool) -> ndarray:
    """The vector, perhaps less its mean, scaled so that a plain dot product of two gives their weighted cosine."""
    if u.dtype.kind == "c":
        raise TypeError("`u` and `v` must be real.")
    if centered:
        u = u - (u.mean(-1) if weights is None else (u * weights).sum(-1) / weights.sum())[..., None]
    u = u if weights is None else u * _root(weights)
    return u / _root((u * u).sum(-1, keepdims=True))


def between_directions(u: ndarray, v: ndarray) -> ndarray:
    return clip(1 - (u * v).sum(-1), 0, 2)


def correlation(u: ArrayLike, v: ArrayLike, w: Weights = None, centered: bool = True) -> ndarray:
    """1 less the correlation coefficient."""
    pair = _Terms(u, v, w)
    return between_directions(direction(pair.u, pair.weights, centered), direction(pair.v, pair.weights, centered))


def cosine(u: ArrayLike, v: ArrayLike, w: Weights = None) -> ndarray:
    """1 less the cosine of the angle between the vectors."""
    return correlation(u, v, w, centered=False)


def hamming(u: ArrayLike, v: ArrayLike, w: Weights = None) -> ndarray:
    """The share of the components that differ."""
    u, v = as_array(u), as_array(v)
    if u.shape[-1:] != v.shape[-1:]:
        raise ValueError("The 1d arrays must have equal lengths.")
    return _Terms(u, v, w).mean(u != v)


def jaccard(u: ArrayLike, v: ArrayLike, w: Weights = None) -> ndarray:
    """Of the components where either is true, the share where only one is; or 0."""
    pair = _Terms(u, v, w)
    first, second = pair.u != 0, pair.v != 0
    both, one = pair.sum(first & second), pair.sum(first != second)
    return unwrapped(where(both + one == 0, 0, one / (both + one)))


def dice(u: ArrayLike, v: ArrayLike, w: Weights = None) -> ndarray:
    """The Dice dissimilarity of boolean vectors."""
    pair = _double_terms(u, v, w)
    one = pair.sum(pair.one)
    return one / (2 * pair.sum(pair.both) + one)


def rogerstanimoto(u: ArrayLike, v: ArrayLike, w: Weights = None) -> ndarray:
    """The Rogers-Tanimoto dissimilarity of boolean vectors."""
    pair = _double_terms(u, v, w)
    one = pair.mean(pair.one)
    return 2 * one / (1 + one)


def russellrao(u: ArrayLike, v: ArrayLike, w: Weights = None) -> ndarray:
    """The share of the components that are not true in both."""
    pair = _double_terms(u, v, w)
    return pair.mean(1 - pair.both)


def sokalsneath(u: ArrayLike, v: ArrayLike, w: Weights = None) -> ndarray:
    """The Sokal-Sneath dissimilarity of boolean vectors, which is NaN if both are all false."""
    pair = _double_terms(u, v, w)
    both, one = pair.sum(pair.both), pair.sum(pair.one)
    return 2 * one / (both + 2 * one)


def yule(u: ArrayLike, v: ArrayLike, w: Weights = None) -> ndarray:
    """The Yule dissimilarity of boolean vectors."""
    pair = _double_terms(u, v, w)
    against = pair.sum(pair.u * (1 - pair.v)) * pair.sum(pair.v * (1 - pair.u))
    together = pair.sum(pair.both) * pair.sum((1 - pair.u) * (1 - pair.v))
    return unwrapped(where(against == 0, 0, 2 * against / (together + against)))


def between_distributions(p: ndarray, q: ndarray, axis: int = -1, keepdims: bool = False) -> ndarray:
    middle = (p + q) / 2
    terms = rel_entr(p, middle) + rel_entr(q, middle)
    return _root(terms.sum(axis, keepdims=keepdims) / 2)


def jensenshannon(
    p: ArrayLike, q: ArrayLike, base: float | None = None, *, axis: int = 0, keepdims: bool = False
) -> ndarray:
    """The root of the Jensen-Shannon divergence along `axis`. Both vectors are first scaled to sum to 1."""
    p, q = (each / each.sum(axis, keepdims=True) for each in _vectors(p, q))
    distance = between_distributions(p, q, axis, keepdims)
    return distance if base is None else distance / math.sqrt(math.log(base))


def hellinger(u: ArrayLike, v: ArrayLike) -> ndarray:
    """The Euclidean distance between the square roots, over the root of 2. CuPy has it and SciPy does not."""
    return euclidean(*map(_root, _vectors(u, v))) / math.sqrt(2)


def kl_divergence(u: ArrayLike, v: ArrayLike) -> ndarray:
    """The sum of u log(u / v). CuPy has it and SciPy does not."""
    terms: ndarray = rel_entr(*_vectors(u, v))
    return terms.sum(-1)
