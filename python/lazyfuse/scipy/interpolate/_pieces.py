"""Piecewise polynomials in the power basis."""

import math
import operator
from typing import Any, Self

from lazyfuse import _core, _fallback
from lazyfuse._core import look_up, ndarray, where
from lazyfuse._hints import ArrayLike
from lazyfuse._operands import lined_up, widened
from lazyfuse._shapes import moveaxis
from lazyfuse.scipy.interpolate._samples import (
    UploadsArrays,
    as_points,
    by_scipy,
    in_double,
    in_place_of_axis,
    interval_of,
    require,
)

Extrapolation = bool | str


def extrapolation(given: Extrapolation | None, default: Extrapolation) -> Extrapolation:
    return default if given is None else given if given == "periodic" else bool(given)


class PPoly(UploadsArrays):
    """Between `x[i]` and `x[i + 1]`, the polynomial in `t - x[i]` with the coefficients `c[:, i]`, highest first.

    A call is a search and Horner's rule in one kernel. Making one waits to check the breakpoints.
    """

    c: ndarray
    x: ndarray
    extrapolate: Extrapolation
    axis: int

    def __init__(self, c: ArrayLike, x: ArrayLike, extrapolate: Extrapolation | None = None, axis: int = 0) -> None:
        c, x = in_double(c), as_points(x).copy()
        if c.ndim < 2:
            raise ValueError("Coefficients array must be at least 2-dimensional.")
        if not 0 <= axis < c.ndim - 1:
            raise ValueError(f"axis={axis} must be between 0 and {c.ndim - 1}")
        c = moveaxis(c, (axis, axis + 1), (0, 1))
        if x.ndim != 1 or x.size < 2:
            raise ValueError("x must be 1-dimensional, with at least 2 breakpoints")
        if len(c) == 0:
            raise ValueError("polynomial must be at least of order 0")
        if c.shape[1] != x.size - 1:
            raise ValueError("number of coefficients != len(x)-1")
        require(((x[1:] >= x[:-1]).all() | (x[1:] <= x[:-1]).all(), "`x` must be strictly increasing or decreasing."))
        self.c, self.x, self.extrapolate, self.axis = c, x, extrapolation(extrapolate, True), axis

    @classmethod
    def construct_fast(cls, c: ndarray, x: ndarray, extrapolate: Extrapolation | None = None, axis: int = 0) -> Self:
        """From arrays that are already as the attributes hold them, without checks."""
        self = object.__new__(cls)
        self.c, self.x, self.extrapolate, self.axis = in_double(c), as_points(x), extrapolation(extrapolate, True), axis
        return self

    def _evaluate(self, x: ndarray, nu: int, extrapolate: Extrapolation) -> ndarray:
        """With the points' axes first."""
        first, last, trailing = self.x[0], self.x[-1], self.c.ndim - 2
        if extrapolate == "periodic":
            x = first + (x - first) % (last - first)
        sign = where(last < first, -1.0, 1.0)
        piece = interval_of(self.x * sign, x * sign)
        offset, degree = widened(x - look_up(self.x, piece), trailing), len(self.c) - 1
        value = _core.full(x.shape + self.c.shape[2:], self.c.dtype, "C", 0)
        for power in range(degree, nu - 1, -1):
            term = look_up(self.c[degree - power], piece) * math.perm(power, nu)
            value = term if power == degree else value * offset + term
        is_defined = x == x if extrapolate else (x * sign >= first * sign) & (x * sign <= last * sign)
        return where(widened(is_defined, trailing), value, math.nan)

    def __call__(self, x: ArrayLike, nu: int = 0, extrapolate: Extrapolation | None = None) -> ndarray:
        """The values at `x`, or their derivatives of order `nu`. NaN outside the breakpoints unless extrapolating."""
        if operator.index(nu) < 0:
            raise ValueError("Order of derivative cannot be negative")
        x = as_points(x)
        return in_place_of_axis(self._evaluate(x, nu, extrapolation(extrapolate, self.extrapolate)), x.ndim, self.axis)

    def derivative(self, nu: int = 1) -> Self:
        """The derivative of order `nu`."""
        if nu < 0:
            return self.antiderivative(-nu)
        c = self.c
        for _ in range(nu):
            c = c[:-1] * lined_up(_core.iota(len(c))[:0:-1], 0, c.ndim) if len(c) > 1 else c * 0
        return self.construct_fast(c, self.x, self.extrapolate, self.axis)

    def antiderivative(self, nu: int = 1) -> Self:
        """The continuous antiderivative of order `nu` that is zero at the first breakpoint. It is not periodic."""
        if nu <= 0:
            return self.derivative(-nu)
        c, widths = self.c, widened(self.x[1:] - self.x[:-1], self.c.ndim - 2)
        for _ in range(nu):
            c = c / lined_up(len(c) - _core.iota(len(c)), 0, c.ndim)
            areas = c[0] * widths
            for coefficients in c[1:]:
                areas = (areas + coefficients) * widths
            constants = _core.full((1, *areas.shape), c.dtype, "C", 0)
            constants[0, 1:] = areas[:-1].cumsum(0)
            c = _core.concatenate([c, constants], 0, None, "no")
        return self.construct_fast(c, self.x, self.extrapolate != "periodic" and self.extrapolate, self.axis)

    def integrate(self, a: float, b: float, extrapolate: Extrapolation | None = None) -> ndarray:
        """The integral from `a` to `b`."""
        extrapolate, ends = extrapolation(extrapolate, self.extrapolate), as_points([a, b])
        area = self.antiderivative()
        if extrapolate != "periodic":
            values = area._evaluate(ends, 0, extrapolate)
        else:
            periods, rest = divmod(ends - self.x[0], self.x[-1] - self.x[0])
            whole = widened(periods, self.c.ndim - 2) * area._evaluate(self.x[-1:], 0, True)
            values = area._evaluate(self.x[0] + rest, 0, True) + whole
        return (values[1] - values[0])[...]

    # ---- What SciPy does on the host ----

    def _host_form(self) -> Any:
        from lazyfuse.scipy._optional import scipy

        name = next(each.__name__ for each in type(self).__mro__ if each.__module__.startswith("lazyfuse."))
        return getattr(scipy.interpolate, name).construct_fast(self.c.get(), self.x.get(), self.extrapolate, self.axis)

    @classmethod
    def _from_host(cls, made: Any) -> Self:
        return cls.construct_fast(made.c, made.x, made.extrapolate, made.axis)

    @classmethod
    def from_spline(cls, tck: Any, extrapolate: Extrapolation | None = None) -> Self:
        """From a `BSpline`, or its knots, coefficients and degree."""
        return cls._from_host(by_scipy("PPoly.from_spline", tck, extrapolate))

    @classmethod
    def from_bernstein_basis(cls, bp: Any, extrapolate: Extrapolation | None = None) -> Self:
        """From a `BPoly`."""
        return cls._from_host(by_scipy("PPoly.from_bernstein_basis", bp, extrapolate))

    def extend(self, c: ArrayLike, x: ArrayLike) -> None:
        """Add pieces at one end: their coefficients, and their outer breakpoints."""
        _fallback.record("scipy.interpolate.PPoly.extend")
        twin = self._host_form()
        twin.extend(_fallback.to_host(c), _fallback.to_host(x))
        self.c, self.x = in_double(twin.c), as_points(twin.x)

    def solve(self, y: float = 0.0, discontinuity: bool = True, extrapolate: Extrapolation | None = None) -> Any:
        """The real points at which the value is `y`."""
        return by_scipy("PPoly.solve", self, y, discontinuity, extrapolate)

    def roots(self, discontinuity: bool = True, extrapolate: Extrapolation | None = None) -> Any:
        """`solve` for zero."""
        return self.solve(0, discontinuity, extrapolate)
