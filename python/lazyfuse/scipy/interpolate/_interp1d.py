"""Interpolation along one axis, by the older interface."""

import math
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

import lazyfuse
from lazyfuse import _core
from lazyfuse import _ufuncs as uf
from lazyfuse._bisection import searchsorted
from lazyfuse._core import as_array, look_up, ndarray, where
from lazyfuse._hints import ArrayLike
from lazyfuse._operands import inexact, widened
from lazyfuse._shapes import moveaxis
from lazyfuse.scipy.interpolate._bsplines import make_interp_spline
from lazyfuse.scipy.interpolate._samples import UploadsArrays, in_place_of_axis, interval_of, require

_SPLINE_DEGREES = {"zero": 0, "slinear": 1, "quadratic": 2, "cubic": 3}
_LOCAL_KINDS = ("linear", "nearest", "nearest-up", "previous", "next")


class interp1d(UploadsArrays):
    """Interpolation along one axis: 'linear', 'nearest', 'nearest-up', 'previous', 'next', or a spline's degree.

    Outside the samples a call raises, for which it waits, or gives `fill_value`: one value, a pair or 'extrapolate'.
    """

    def __init__(
        self,
        x: ArrayLike,
        y: ArrayLike,
        kind: str | int = "linear",
        axis: int = -1,
        copy: bool = True,
        bounds_error: bool | None = None,
        fill_value: Any = math.nan,
        assume_sorted: bool = False,
    ) -> None:
        x, y = as_array(x), inexact(y)
        if x.ndim != 1 or y.ndim == 0:
            raise ValueError("x must have exactly one dimension, and y at least one.")
        self.axis = normalize_axis_index(axis, y.ndim)
        if y.shape[axis] != x.size or x.size == 0:
            raise ValueError("x and y arrays must be equal in length along interpolation axis, and not empty.")
        rows = moveaxis(y, axis, 0)
        if not assume_sorted:
            order = _core.argsort(x, 0)
            x, rows = look_up(x, order), look_up(rows, order)
        self.x, self._rows = (x.copy(), rows.copy()) if copy else (x, rows)
        self._kind, self.copy = kind, copy
        self.bounds_error = bounds_error
        self.fill_value = fill_value
        if kind not in _LOCAL_KINDS:
            degree = _SPLINE_DEGREES.get(kind) if isinstance(kind, str) else kind
            if degree is None:
                raise NotImplementedError(f"kind={kind!r} is not supported")
            self._spline = make_interp_spline(self.x, self._rows, degree, check_finite=False)
            if degree > 1:  # as in SciPy, one NaN spoils the whole curve
                self._spline.c = where(uf.isnan(self._rows).any(), math.nan, self._spline.c)

    @property
    def y(self) -> ndarray:
        return moveaxis(self._rows, 0, self.axis)

    @y.setter
    def y(self, values: ArrayLike) -> None:
        if (given := inexact(values)).shape != self.y.shape:
            raise ValueError(f"y must keep its shape {self.y.shape}, and cannot have {given.shape}")
        self._rows = moveaxis(given, self.axis, 0)

    @property
    def fill_value(self) -> Any:
        return self._fill_value

    @fill_value.setter
    def fill_value(self, value: Any) -> None:
        if isinstance(value, str) and value == "extrapolate":
            if self.bounds_error:
                raise ValueError("Cannot extrapolate and raise at the same time.")
            self._fills, self.bounds_error = None, False
        else:
            pair = value if isinstance(value, tuple) and len(value) == 2 else (value, value)
            self._fills = [self._one_fill(each) for each in pair]
            self.bounds_error = True if self.bounds_error is None else self.bounds_error
        self._fill_value = value

    def _one_fill(self, value: Any) -> ndarray:
        shape = self._rows.shape[1:]
        fill = _core.full(shape or (1,), self._rows.dtype, "C", 0)
        if (given := as_array(math.nan if value is None else value)).ndim > fill.ndim:
            raise ValueError(f"fill_value has the shape {given.shape}, and must broadcast to {fill.shape}")
        fill[...] = given
        return fill.reshape(shape)

    def _linear(self, x: ndarray) -> ndarray:
        """SciPy takes NumPy's `interp` where it can, which differs at repeated samples and beside infinities."""
        known, rows, trailing = self.x, self._rows, self._rows.ndim - 1
        if self._fills and not trailing and rows.dtype == np.float64 and known.dtype in (np.float64, np.int64):
            return as_array(lazyfuse.interp(x, known, rows))
        cell = interval_of(known, x, holds_start=False)
        start, stop = look_up(known, cell), look_up(known, cell + 1)
        along, rest = (widened(part / (stop - start), trailing) for part in (x - start, stop - x))
        return along * look_up(rows, cell + 1) + rest * look_up(rows, cell)

    def _inside(self, x: ndarray) -> ndarray:
        known, rows, trailing = self.x, self._rows, self._rows.ndim - 1
        if self._kind not in _LOCAL_KINDS:
            return self._spline(x)
        if self._kind == "linear":
            return self._linear(x)
        if self._kind in ("previous", "next"):
            at = searchsorted(known, x, "right") - 1 if self._kind == "previous" else searchsorted(known, x)
            return where(widened((at < 0) | (at >= len(known)), trailing), math.nan, look_up(rows, at))
        middles = known[1:] / 2 + known[:-1] / 2
        return look_up(rows, searchsorted(middles, x, "left" if self._kind == "nearest" else "right"))

    def __call__(self, x: ArrayLike) -> ndarray:
        """The values at `x`."""
        x, trailing = inexact(x)[...], self._rows.ndim - 1
        if self.bounds_error and self._fills:
            require(
                (~(x < self.x[0]), "A value in x_new is below the interpolation range's minimum value."),
                (~(x > self.x[-1]), "A value in x_new is above the interpolation range's maximum value."),
            )
        values = self._inside(x)
        if self._fills and not self.bounds_error:
            below, above = self._fills
            filled = where(widened(x < self.x[0], trailing), below, values)
            values = where(widened(x > self.x[-1], trailing), above, filled).astype(values.dtype, copy=False)
        return in_place_of_axis(values[...], x.ndim, self.axis)
