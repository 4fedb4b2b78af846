"""Evaluation and fitting of series, for any basis of polynomials that has a recurrence of three terms."""

import functools
import operator
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from lazyfuse import _core, linalg
from lazyfuse import _ufuncs as uf
from lazyfuse._core import as_array, ndarray, where
from lazyfuse._fallback import host_for_other_dtypes, to_host, warn
from lazyfuse._hints import ArrayLike, HostArray
from lazyfuse._operands import inexact, joined, lined_up, operand, shape_with, widened, with_ndim
from lazyfuse._polynomials import read_samples
from lazyfuse._shapes import moveaxis
from lazyfuse._statistics import squared_magnitude

# For a degree k, the (a, b, c) in P[k + 1] = (a * x + b) * P[k] - c * P[k - 1]. P[0] is 1.
Recurrence: TypeAlias = Callable[[int], tuple[float, float, float]]


def terms_of(values: ArrayLike, point_axes: int) -> ndarray:
    """The first axis runs over the terms. The others come before the points' axes in the result."""
    return widened(with_ndim(inexact(values), 1), point_axes)


def _read_degrees(deg: ArrayLike) -> HostArray:
    """The degrees to fit, in order: those given, or all up to one."""
    degrees = np.asarray(to_host(deg))
    if degrees.ndim > 1 or degrees.dtype.kind not in "iu" or degrees.size == 0:
        raise TypeError("deg must be an int or non-empty 1-D array of int")
    if degrees.min() < 0:
        raise ValueError("expected deg >= 0")
    return np.sort(degrees) if degrees.ndim else np.arange(int(degrees) + 1)


class Basis:
    def __init__(self, recurrence: Recurrence) -> None:
        self._recurrence = recurrence

    def _times_factor(self, degree: int, x: Any, values: ndarray) -> ndarray:
        a, b, _ = self._recurrence(degree)
        product = values * x if a == 1 else values * x * a
        return product + values * b if b else product

    def _less_older(self, degree: int, newer: ndarray, older: ndarray | None) -> ndarray:
        c = self._recurrence(degree)[2]
        return newer - older * c if c and older is not None else newer

    def val(self, x: ArrayLike, c: ArrayLike, tensor: bool = True) -> ndarray:
        """The series at `x`, by Clenshaw's rule, which fuses.

        Each column of `c` is one series, taken at every point if `tensor` and else broadcast.
        """
        points = operand(x)
        terms = terms_of(c, getattr(points, "ndim", 0) if tensor else 0)
        value, before = terms[-1] + points * 0, None
        for k in reversed(range(len(terms) - 1)):
            value, before = self._less_older(k + 1, terms[k] + self._times_factor(k, points, value), before), value
        return value

    def vander(self, x: ArrayLike, deg: int) -> ndarray:
        """The basis polynomials of degree 0 to `deg` at `x`, along a new last axis."""
        if operator.index(deg) < 0:
            raise ValueError("deg must be non-negative")
        points = with_ndim(as_array(x), 1) + 0.0
        columns = [points * 0 + 1]
        for k in range(deg):
            a, b, _ = self._recurrence(k)
            raised = self._times_factor(k, points, columns[k]) if k else points * a + b
            columns.append(self._less_older(k, raised, columns[k - 1] if k else None))
        return moveaxis(joined([column[None] for column in columns]), 0, -1)

    def fit(
        self,
        x: ArrayLike,
        y: ArrayLike,
        deg: ArrayLike,
        rcond: float | None = None,
        full: bool = False,
        w: ArrayLike | None = None,
    ) -> Any:
        """The least-squares series of the given degree or degrees; with `full`, the solver's report too."""
        degrees, (x, y, w) = _read_degrees(deg), read_samples(x, y, w)
        design = self.vander(x, degrees[-1])[:, degrees]
        if w is not None:
            design, y = design * (w[:, None] + 0.0), y * lined_up(w + 0.0, 0, y.ndim)
        if rcond is None:
            rcond = len(x) * np.finfo(x.dtype).eps
        norms = uf.sqrt(squared_magnitude(design).sum(0))
        norms = where(norms == 0, 1, norms)  # columns of one length are better conditioned
        solution, residuals, rank, singular_values = linalg.lstsq(design / norms, y, rcond)
        coefficients = _core.full(shape_with(y, 0, degrees[-1] + 1), solution.dtype, "C", 0)
        coefficients[degrees] = solution / lined_up(norms, 0, y.ndim)
        if full:
            return coefficients, [residuals, rank, singular_values, rcond]
        if rank != len(degrees):
            warn("The fit may be poorly conditioned", np.exceptions.RankWarning)
        return coefficients


def functions_of(module: str, prefix: str, recurrence: Recurrence) -> tuple[Callable[..., Any], ...]:
    """A module's `val`, `vander` and `fit`, with NumPy's prefix to their names."""

    def named(method: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(method)
        def function(*args: Any, **kwargs: Any) -> Any:
            return method(*args, **kwargs)

        function.__module__, function.__name__ = module, prefix + method.__name__
        function.__qualname__ = function.__name__
        return host_for_other_dtypes(function)

    basis = Basis(recurrence)
    return named(basis.val), named(basis.vander), named(basis.fit)
