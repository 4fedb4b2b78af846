"""Splines in the B-spline basis."""

import math
import operator
from typing import Any, Self

from numpy.lib.array_utils import normalize_axis_index

from lazyfuse import _core
from lazyfuse import _ufuncs as uf
from lazyfuse._arithmetic import clip
from lazyfuse._core import look_up, ndarray, where
from lazyfuse._hints import ArrayLike
from lazyfuse._operands import widened
from lazyfuse._shapes import moveaxis
from lazyfuse.scipy.interpolate._cubics import CubicSpline, Samples, spline_slopes
from lazyfuse.scipy.interpolate._pieces import Extrapolation, extrapolation
from lazyfuse.scipy.interpolate._samples import (
    UploadsArrays,
    as_points,
    by_scipy,
    in_double,
    in_place_of_axis,
    interval_of,
    joined,
    require,
)


def _zero_rows(count: int, like: ndarray) -> ndarray:
    return _core.full((count, *like.shape[1:]), like.dtype, "C", 0)


class BSpline(UploadsArrays):
    """The spline of degree `k` with the knots `t` and coefficients `c`. Making one waits to check the knots."""

    t: ndarray
    c: ndarray
    k: int
    extrapolate: Extrapolation
    axis: int

    def __init__(self, t: ArrayLike, c: ArrayLike, k: int, extrapolate: Extrapolation = True, axis: int = 0) -> None:
        t, c, k = as_points(t).copy(), in_double(c), operator.index(k)
        axis = normalize_axis_index(axis, c.ndim)
        if k < 0:
            raise ValueError("Spline order cannot be negative.")
        if t.ndim != 1 or t.size < 2 * k + 2:
            raise ValueError(f"Need a vector of at least {2 * k + 2} knots for degree {k}")
        if c.shape[axis] < t.size - k - 1:
            raise ValueError("Knots, coefficients and degree are inconsistent.")
        require(
            (uf.isfinite(t), "Knots should not have nans or infs."),
            (t[1:] >= t[:-1], "Knots must be in a non-decreasing order."),
            (t[k] < t[-k - 1], "Need at least two internal knots."),
        )
        self.t, self.c, self.k, self.axis = t, moveaxis(c, axis, 0), k, axis
        self.extrapolate = extrapolation(extrapolate, False)

    @classmethod
    def construct_fast(cls, t: ndarray, c: ndarray, k: int, extrapolate: Extrapolation = True, axis: int = 0) -> Self:
        """From arrays that are already as the attributes hold them, without checks."""
        self = object.__new__(cls)
        self.t, self.c, self.k, self.extrapolate, self.axis = as_points(t), in_double(c), k, extrapolate, axis
        return self

    @property
    def tck(self) -> tuple[ndarray, ndarray, int]:
        """The knots, coefficients and degree."""
        return self.t, self.c, self.k

    def _evaluate(self, x: ndarray, nu: int, extrapolate: Extrapolation) -> ndarray:
        """De Boor's algorithm, whose first `nu` rounds take differences. The points' axes come first."""
        k, trailing = self.k, self.c.ndim - 1
        first, last = self.t[k], self.t[-k - 1]
        if extrapolate == "periodic":
            x = first + (x - first) % (last - first)
        piece = interval_of(self.t[k : self.t.size - k], x)
        knots = [widened(look_up(self.t[j:], piece), trailing) for j in range(2 * k + 1)]
        values, points = [look_up(self.c[j:], piece) for j in range(k + 1)], widened(x, trailing)
        for level in range(1, k + 1):
            for j in range(k, level - 1, -1):
                span, rise = knots[j + 1 + k - level] - knots[j], values[j] - values[j - 1]
                slope = where(span == 0, 0, rise / span)
                values[j] = (k + 1 - level) * slope if level <= nu else values[j - 1] + (points - knots[j]) * slope
        is_defined = x == x if extrapolate else (x >= first) & (x <= last)
        return where(widened(is_defined, trailing), values[k] if nu <= k else 0 * values[k], math.nan)

    def __call__(self, x: ArrayLike, nu: int = 0, extrapolate: Extrapolation | None = None) -> ndarray:
        """The values at `x`, or their derivatives of order `nu`."""
        if operator.index(nu) < 0:
            raise NotImplementedError("Cannot do derivative order nu < 0.")
        x = as_points(x)
        return in_place_of_axis(self._evaluate(x, nu, extrapolation(extrapolate, self.extrapolate)), x.ndim, self.axis)

    def derivative(self, nu: int = 1) -> Self:
        """The derivative of order `nu`."""
        t, c, k = splder(self.tck, nu)
        return self.construct_fast(t, c, k, self.extrapolate, self.axis)

    def antiderivative(self, nu: int = 1) -> Self:
        """An antiderivative of order `nu`. It is not periodic."""
        t, c, k = splantider(self.tck, nu)
        return self.construct_fast(t, c, k, self.extrapolate != "periodic" and self.extrapolate, self.axis)

    def integrate(self, a: float, b: float, extrapolate: Extrapolation | None = None) -> ndarray:
        """The integral from `a` to `b`. Without extrapolation the spline counts as zero beyond its ends."""
        extrapolate, ends = extrapolation(extrapolate, self.extrapolate), as_points([a, b])
        area, first, last = self.antiderivative(), self.t[self.k], self.t[-self.k - 1]
        if extrapolate != "periodic":
            values = area._evaluate(ends if extrapolate else clip(ends, first, last), 0, True)
        else:
            periods, rest = divmod(ends - first, last - first)
            whole = widened(periods, self.c.ndim - 1) * self.integrate(first.item(), last.item(), True)
            values = area._evaluate(first + rest, 0, True) + whole
        return (values[1] - values[0])[...]

    # ---- What SciPy does on the host ----

    def _host_form(self) -> Any:
        from lazyfuse.scipy._optional import scipy

        return scipy.interpolate.BSpline.construct_fast(self.t.get(), self.c.get(), self.k, self.extrapolate, self.axis)

    @classmethod
    def _from_host(cls, made: Any) -> Self:
        return cls.construct_fast(made.t, made.c, made.k, made.extrapolate, made.axis)

    @classmethod
    def basis_element(cls, t: ArrayLike, extrapolate: Extrapolation = True) -> Self:
        """The one B-spline with these knots."""
        return cls._from_host(by_scipy("BSpline.basis_element", t, extrapolate))

    @classmethod
    def from_power_basis(cls, pp: CubicSpline, bc_type: str = "not-a-knot") -> Self:
        """The same curve as a `CubicSpline` that has these end conditions."""
        return cls._from_host(by_scipy("BSpline.from_power_basis", pp, bc_type))

    @classmethod
    def design_matrix(cls, x: ArrayLike, t: ArrayLike, k: int, extrapolate: Extrapolation = False) -> Any:
        """The value of each B-spline at each point, as one of SciPy's sparse arrays."""
        return by_scipy("BSpline.design_matrix", x, t, k, extrapolate)

    def insert_knot(self, x: float, m: int = 1) -> Self:
        """The same curve, with `m` more knots at `x`."""
        return self._from_host(by_scipy("BSpline.insert_knot", self, x, m))


def _parts(tck: Any) -> tuple[ndarray, ndarray, int]:
    """With no more coefficients than the knots have use for."""
    t, c, k = tck
    return as_points(t), in_double(c)[: len(t) - k - 1], operator.index(k)


def splder(tck: Any, n: int = 1) -> Any:
    """The derivative of order `n` of a `BSpline`, or of its `tck`. It waits to check the knots."""
    if isinstance(tck, BSpline):
        return tck.derivative(n)
    if n < 0:
        return splantider(tck, -n)
    t, c, k = _parts(tck)
    if n > k:
        raise ValueError(f"Order of derivative (n = {n!r}) must be <= order of spline (k = {k!r})")
    for _ in range(n):
        spans = t[k + 1 : -1] - t[1 : -k - 1]
        require((spans != 0, f"The spline has internal repeated knots and is not differentiable {n} times"))
        t, c, k = t[1:-1], (c[1:] - c[:-1]) * k / widened(spans, c.ndim - 1), k - 1
    return t, joined(c, _zero_rows(k + 1, c)), k


def splantider(tck: Any, n: int = 1) -> Any:
    """An antiderivative of order `n` of a `BSpline`, or of its `tck`."""
    if isinstance(tck, BSpline):
        return tck.antiderivative(n)
    if n < 0:
        return splder(tck, -n)
    t, c, k = _parts(tck)
    for _ in range(n):
        areas = c * widened(t[k + 1 :] - t[: -k - 1], c.ndim - 1)
        t, c, k = joined(t[:1], t, t[-1:]), joined(_zero_rows(1, c), areas.cumsum(0) / (k + 1)), k + 1
    return t, joined(c, _core.broadcast_to(c[-1:], (k + 1, *c.shape[1:]))), k


def _cubic_conditions(bc_type: Any) -> list[Any] | None:
    """`make_interp_spline`'s end conditions as `CubicSpline` takes them, or None for those that it does not."""
    if bc_type is None or bc_type == "not-a-knot":
        return ["not-a-knot"] * 2
    ends = list(bc_type) if isinstance(bc_type, list | tuple) else [bc_type] * 2
    for k, end in enumerate(ends):
        if isinstance(end, list | tuple) and len(end) == 1 and isinstance(end[0], tuple) and end[0][0] in (1, 2):
            ends[k] = end[0]
        elif end not in ("natural", "clamped"):
            return None
    return ends


def make_interp_spline(
    x: ArrayLike,
    y: ArrayLike,
    k: int = 3,
    t: ArrayLike | None = None,
    bc_type: Any = None,
    axis: int = 0,
    check_finite: bool = True,
) -> BSpline:
    """The spline of degree `k` through the samples.

    The device makes those of degree 0, 1 or 3, and a cubic may have a first or second derivative at each end. SciPy
    finds the coefficients of any other on the host.
    """
    k, ends = operator.index(k), _cubic_conditions(bc_type)
    if t is not None or ends is None or not (k == 3 or (k in (0, 1) and bc_type is None)):
        spline: BSpline = by_scipy("make_interp_spline", x, y, k, t, bc_type, axis, check_finite)
        return spline
    samples = Samples(x, y, axis, check_finite)
    x = samples.x
    if k < 3:
        return BSpline.construct_fast(joined(x[:k], x, x[-1:]), samples.y, k, True, samples.axis)
    if ends[0] == "not-a-knot" and x.size < 4:
        raise ValueError("A cubic with no end conditions needs at least 4 samples.")
    cubic = object.__new__(CubicSpline)
    cubic._fit(samples, spline_slopes(samples, ends), True)
    inner = x[2:-2] if ends[0] == "not-a-knot" else x[1:-1]
    knots = joined(_core.broadcast_to(x[:1], 4), inner, _core.broadcast_to(x[-1:], 4))
    # A coefficient is the cubic's blossom at three knots in a row, here expanded about the middle one.
    middle = knots[2:-2]
    before, after = (widened(each - middle, samples.y.ndim - 1) for each in (knots[1:-3], knots[3:-1]))
    value, slope, bend = (cubic._evaluate(middle, order, True) for order in range(3))
    coefficients = value + slope * (before + after) / 3 + bend * before * after / 6
    return BSpline.construct_fast(knots, coefficients, 3, True, samples.axis)
