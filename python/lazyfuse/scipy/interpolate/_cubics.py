"""Cubic interpolation. The kinds differ only in the slopes that they choose at the samples."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from lazyfuse import _core
from lazyfuse import _ufuncs as uf
from lazyfuse._core import as_array, ndarray, where
from lazyfuse._hints import ArrayLike
from lazyfuse._operands import widened
from lazyfuse._shapes import moveaxis
from lazyfuse.scipy.interpolate._pieces import Extrapolation, PPoly, extrapolation
from lazyfuse.scipy.interpolate._samples import in_double, joined, require

# In a spline's equations the neighbours weigh half as much as the diagonal. Each round of cyclic reduction about
# squares that ratio, so after this many it is far below float64's precision, however many equations there are.
_REDUCTION_ROUNDS = 8


class Samples:
    """Checked samples with their axis first, the widths of their intervals and the slopes of their chords."""

    def __init__(self, x: ArrayLike, y: ArrayLike, axis: int, check_values: bool = True) -> None:
        x, y = in_double(x), in_double(y)
        if x.dtype.kind == "c":
            raise ValueError("`x` must contain real values.")
        if x.ndim != 1 or x.size < 2:
            raise ValueError("`x` must be 1-dimensional and contain at least 2 elements.")
        self.axis = normalize_axis_index(axis, y.ndim)
        if y.shape[axis] != x.size:
            raise ValueError(f"The length of `y` along `axis`={self.axis} doesn't match the length of `x`")
        require(
            (uf.isfinite(x), "`x` must contain only finite values."),
            (uf.isfinite(y if check_values else x), "`y` must contain only finite values."),
            (x[1:] > x[:-1], "`x` must be strictly increasing sequence."),
        )
        self.x, self.y = x, moveaxis(y, axis, 0)
        self.widths = widened(x[1:] - x[:-1], y.ndim - 1)
        self.chords = (self.y[1:] - self.y[:-1]) / self.widths

    def require_real(self, name: str) -> None:
        if self.y.dtype.kind == "c":
            raise ValueError(f"`{name}` only works with real values for `y`.")


class CubicHermiteSpline(PPoly):
    """The piecewise cubic with given values and first derivatives at `x`."""

    def __init__(
        self, x: ArrayLike, y: ArrayLike, dydx: ArrayLike, axis: int = 0, extrapolate: Extrapolation | None = None
    ) -> None:
        y, dydx = as_array(y), in_double(dydx)
        if y.shape != dydx.shape:
            raise ValueError("The shapes of `y` and `dydx` must be identical.")
        samples = Samples(x, y, axis)
        require((uf.isfinite(dydx), "`dydx` must contain only finite values."))
        self._fit(samples, moveaxis(dydx, axis, 0), extrapolation(extrapolate, True))

    def _fit(self, samples: Samples, slopes: ndarray, extrapolate: Extrapolation) -> None:
        start, chords, widths = slopes[:-1], samples.chords, samples.widths
        excess = (start + slopes[1:] - 2 * chords) / widths
        powers = excess / widths, (chords - start) / widths - excess, start, samples.y[:-1]
        self.c = joined(*(coefficients[None] for coefficients in powers))
        self.x, self.extrapolate, self.axis = samples.x, extrapolate, samples.axis


def _solve_cyclic(before: ndarray, after: ndarray, right: ndarray) -> ndarray:
    """Solves `before[i] s[i - 1] + s[i] + after[i] s[i + 1] = right[i]`, with the indices wrapping around."""
    for reach in (1 << k for k in range(_REDUCTION_ROUNDS)):
        below, above = ([_core.roll(row, shift, 0) for row in (before, after, right)] for shift in (reach, -reach))
        scale = 1 / (1 - before * below[1] - after * above[0])
        right = (right - before * below[2] - after * above[2]) * scale
        before, after = -before * below[0] * scale, -after * above[1] * scale
        del below, above, scale
        _core.eval(before, after, right)  # every round is then the same kernel
    return right


def _equations(left_width: ndarray, width: ndarray, left_chord: ndarray, chord: ndarray) -> tuple[ndarray, ...]:
    """What makes the second derivative continuous between two intervals, as `_solve_cyclic` takes it."""
    before, after = (each / (2 * (left_width + width)) for each in (width, left_width))
    return before, after, 3 * (before * left_chord + after * chord)


def _end_equation(condition: Any, widths: ndarray, chords: ndarray, inward: int) -> tuple[ndarray, ndarray]:
    """The neighbour's weight and the right side for an end, from which the widths and chords are counted."""
    width, chord = widths[:1], chords[:1]
    if condition == "not-a-knot":
        if len(widths) == 1:
            return 0 * width, chord
        span = width + widths[1:2]
        return span / widths[1:2], ((width + 2 * span) * chord + width**2 * chords[1:2] / widths[1:2]) / span
    order, value = condition
    if order == 1:
        return 0 * width, value + 0 * chord
    return 0 * width + 0.5, 1.5 * chord - inward * value * width / 4


def _read_conditions(bc_type: Any, shape: tuple[int, ...]) -> list[Any]:
    """For each end 'not-a-knot', or the order of a derivative and its value."""
    ends = [bc_type] * 2 if isinstance(bc_type, str) else list(bc_type)
    if len(ends) != 2:
        raise ValueError("`bc_type` must contain 2 elements to specify start and end conditions.")
    for k, end in enumerate(ends):
        if isinstance(end, str):
            named = {"not-a-knot": end, "clamped": (1, 0.0), "natural": (2, 0.0)}
            if end not in named:
                raise ValueError(f"bc_type={end} is not allowed here.")
            ends[k] = named[end]
        elif not isinstance(end, tuple | list) or len(end) != 2 or end[0] not in (1, 2):
            raise ValueError("A derivative must be given as (order, value), with an order of 1 or 2.")
        elif (value := as_array(end[1])).shape != shape:
            raise ValueError(f"`deriv_value` shape {value.shape} is not the expected one {shape}.")
        else:
            ends[k] = end[0], value
    return ends


def spline_slopes(samples: Samples, bc_type: Any) -> ndarray:
    """The slopes at which the second derivative is continuous."""
    widths, chords = samples.widths, samples.chords
    if bc_type == "periodic":
        tolerance = 1e-15 * (1 + abs(samples.y[-1]))
        require((abs(samples.y[0] - samples.y[-1]) <= tolerance, "The first and last `y` must be identical."))
        slopes = _solve_cyclic(*_equations(_core.roll(widths, 1, 0), widths, _core.roll(chords, 1, 0), chords))
        return joined(slopes, slopes[:1])
    start, end = _read_conditions(bc_type, samples.y.shape[1:])
    zero = 0 * widths[:1]
    if len(widths) == 2 and start == "not-a-knot" == end:  # these are one condition; the parabola meets it
        first, last = (zero + 1, 2 * chords[:1]), (zero + 1, 2 * chords[1:])
    else:
        first, last = _end_equation(start, widths, chords, 1), _end_equation(end, widths[::-1], chords[::-1], -1)
    before, after, right = _equations(widths[:-1], widths[1:], chords[:-1], chords[1:])
    return _solve_cyclic(joined(zero, before, last[0]), joined(first[0], after, zero), joined(first[1], right, last[1]))


class CubicSpline(CubicHermiteSpline):
    """The piecewise cubic with two continuous derivatives.

    `bc_type` is 'periodic', or for both ends or each 'not-a-knot', 'natural', 'clamped' or (order, value).
    """

    def __init__(
        self,
        x: ArrayLike,
        y: ArrayLike,
        axis: int = 0,
        bc_type: Any = "not-a-knot",
        extrapolate: Extrapolation | None = None,
    ) -> None:
        samples = Samples(x, y, axis)
        default: Extrapolation = "periodic" if bc_type == "periodic" else True
        self._fit(samples, spline_slopes(samples, bc_type), extrapolation(extrapolate, default))


def _monotonic_end(widths: ndarray, chords: ndarray) -> ndarray:
    """The parabola's slope at the end from which they are counted, limited so that the cubic does not overshoot."""
    near, far = chords[:1], chords[1:2]
    slope = near + (near - far) * widths[:1] / (widths[:1] + widths[1:2])
    overshoots = (uf.sign(near) != uf.sign(far)) & (abs(slope) > 3 * abs(near))
    return where(uf.sign(slope) != uf.sign(near), 0, where(overshoots, 3 * near, slope))


class PchipInterpolator(CubicHermiteSpline):
    """Fritsch and Butland's piecewise cubic, which is monotonic wherever the samples are."""

    def __init__(self, x: ArrayLike, y: ArrayLike, axis: int = 0, extrapolate: Extrapolation | None = None) -> None:
        samples = Samples(x, y, axis)
        samples.require_real("PchipInterpolator")
        widths, chords = samples.widths, samples.chords
        if len(widths) == 1:
            slopes = joined(chords, chords)
        else:
            left, right = 2 * widths[1:] + widths[:-1], widths[1:] + 2 * widths[:-1]
            harmonic_mean = (left + right) / (left / chords[:-1] + right / chords[1:])
            inner = where(uf.sign(chords[:-1]) * uf.sign(chords[1:]) > 0, harmonic_mean, 0)
            slopes = joined(_monotonic_end(widths, chords), inner, _monotonic_end(widths[::-1], chords[::-1]))
        self._fit(samples, slopes, extrapolation(extrapolate, True))


def pchip_interpolate(xi: ArrayLike, yi: ArrayLike, x: ArrayLike, der: int | Iterable[int] = 0, axis: int = 0) -> Any:
    """`PchipInterpolator`'s derivative of order `der` at `x`, or a list for several orders."""
    curve = PchipInterpolator(xi, yi, axis)
    return [curve(x, order) for order in der] if isinstance(der, Iterable) else curve(x, der)


def _akima_slopes(chords: ndarray, is_modified: bool) -> ndarray:
    """Each of the two chords at a sample weighs as much as the chords change on its other side."""
    for _ in range(2):  # the chords go on changing steadily beyond the ends
        chords = joined(2 * chords[:1] - chords[1:2], chords, 2 * chords[-1:] - chords[-2:-1])
    changes = abs(chords[1:] - chords[:-1])
    if is_modified:
        changes = changes + abs(chords[1:] + chords[:-1]) / 2
    total = changes[2:] + changes[:-2]
    weighted = chords[1:-2] + changes[:-2] / total * (chords[2:-1] - chords[1:-2])
    return where(total > 1e-9 * total.max(initial=-np.inf), weighted, (chords[3:] + chords[:-3]) / 2)


class Akima1DInterpolator(CubicHermiteSpline):
    """Akima's piecewise cubic, or with 'makima' the modified one. By default it is NaN outside the samples."""

    def __init__(
        self, x: ArrayLike, y: ArrayLike, axis: int = 0, *, method: str = "akima", extrapolate: bool | None = None
    ) -> None:
        if method not in ("akima", "makima"):
            raise NotImplementedError(f"`method`={method} is unsupported.")
        samples = Samples(x, y, axis)
        samples.require_real("Akima1DInterpolator")
        chords = samples.chords
        slopes = joined(chords, chords) if len(chords) == 1 else _akima_slopes(chords, method == "makima")
        self._fit(samples, slopes, extrapolation(extrapolate, False))
