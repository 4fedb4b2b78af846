"""Interpolation on a rectilinear grid."""

import itertools
import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from lazyfuse import _core
from lazyfuse import _ufuncs as uf
from lazyfuse._core import as_array, look_up, ndarray, where
from lazyfuse._hints import ArrayLike
from lazyfuse._operands import inexact, widened
from lazyfuse._shapes import flip, moveaxis
from lazyfuse.scipy.interpolate._cubics import Samples, spline_slopes
from lazyfuse.scipy.interpolate._samples import UploadsArrays, as_points, by_scipy, interval_of, require

Taps = list[tuple[ndarray, Any]]  # positions along one axis of a table, and their weights


_DEVICE_METHODS = ("linear", "nearest", "slinear", "cubic")


def _check_points(method: str, shape: Sequence[int]) -> None:
    if method == "cubic" and min(shape) < 4:
        raise ValueError(f"There are {min(shape)} points in a dimension, but method cubic requires at least 4.")


def _taps(grid: ndarray, x: ndarray, method: str) -> Taps:
    """For 'cubic', the table has the slopes along this axis after the values."""
    cell = interval_of(grid, x)
    if len(grid) == 1:
        return [(cell, 1.0)]
    start = look_up(grid, cell)
    width = look_up(grid[1:], cell) - start
    along = (x - start) / width
    rest = 1 - along
    if method == "nearest":
        return [(cell + (along > 0.5), 1.0)]
    if method != "cubic":
        return [(cell, rest), (cell + 1, along)]
    return [
        (cell, rest * rest * (1 + 2 * along)),
        (cell + 1, along * along * (1 + 2 * rest)),
        (cell + len(grid), along * rest * rest * width),
        (cell + (len(grid) + 1), -along * along * rest * width),
    ]


class RegularGridInterpolator(UploadsArrays):
    """Values on a grid whose spacing may be uneven, read by the method 'linear', 'nearest', 'slinear' or 'cubic'.

    With `bounds_error`, a call waits to check its points. Else those outside get `fill_value`, or None extrapolates.
    Other methods, derivatives and solvers run on the host.
    """

    def __init__(
        self,
        points: Sequence[ArrayLike],
        values: ArrayLike,
        method: str = "linear",
        bounds_error: bool = True,
        fill_value: Any = math.nan,
        *,
        solver: Callable[..., Any] | None = None,
        solver_args: dict[str, Any] | None = None,
    ) -> None:
        grid, values = [as_points(each).copy() for each in points], inexact(values)
        if len(grid) > values.ndim:
            raise ValueError(f"There are {len(grid)} point arrays, but values has {values.ndim} dimensions")
        for axis, line in enumerate(grid):
            if line.shape != (values.shape[axis],):
                raise ValueError(f"There are {line.size} points and {values.shape[axis]} values in dimension {axis}")
        _check_points(method, values.shape[: len(grid)])
        directions = as_array([[(line[1:] > line[:-1]).all(), (line[1:] < line[:-1]).all()] for line in grid]).get()
        for axis, (rises, falls) in enumerate(directions):
            if not (rises or falls):
                raise ValueError(f"The points in dimension {axis} must be strictly ascending or descending")
            if not rises:
                grid[axis], values = grid[axis][::-1], flip(values, axis)
        if fill_value is not None and not np.can_cast(as_array(fill_value).dtype, values.dtype, "same_kind"):
            raise ValueError("fill_value must be either 'None' or of a type compatible with values")
        self.grid, self.values, self.method = tuple(grid), values, method
        self.bounds_error, self.fill_value = bounds_error, fill_value
        self._with_slopes: ndarray | None = None
        self._solving = {"solver": solver, "solver_args": solver_args} if solver or solver_args else {}
        self._twin = self._make_twin() if self._solving or method not in _DEVICE_METHODS else None

    def _make_twin(self) -> Any:
        settings = (self.method, self.bounds_error, self.fill_value)
        return by_scipy("RegularGridInterpolator", self.grid, self.values, *settings, **self._solving)

    def _table(self, method: str) -> ndarray:
        if method != "cubic":
            return self.values
        if self._with_slopes is None:
            table = self.values
            for axis, line in enumerate(self.grid):
                slopes = moveaxis(spline_slopes(Samples(line, table, axis), "not-a-knot"), 0, axis)
                table = _core.concatenate([table, slopes], axis, None, "safe")
            self._with_slopes = table
        return self._with_slopes

    def _coordinates(self, xi: Any) -> list[ndarray]:
        """From a tuple of arrays that broadcast, or from an array with the coordinates along its last axis."""
        count = len(self.grid)
        if isinstance(xi, tuple) and len(xi) > 1:
            given = [as_points(each) for each in xi]
            shape = np.broadcast_shapes(*(each.shape for each in given))
            coordinates = [_core.broadcast_to(each, shape) for each in given]
        else:
            points = as_points(xi[0] if isinstance(xi, tuple) else xi)
            points = points.reshape(-1, count) if points.ndim == 1 else points if points.ndim else points[None]
            coordinates = [points[..., axis] for axis in range(points.shape[-1])]
        if len(coordinates) != count:
            raise ValueError(f"The sample points xi have dimension {len(coordinates)} but the grid has {count}")
        return coordinates

    def __call__(self, xi: Any, method: str | None = None, *, nu: Sequence[int] | None = None) -> ndarray:
        """The values at the points."""
        method, count = method or self.method, len(self.grid)
        if nu is not None or self._solving or method not in _DEVICE_METHODS:
            twin = self._twin or self._make_twin()
            return as_array(by_scipy("RegularGridInterpolator.__call__", twin, xi, method, nu=nu))
        _check_points(method, self.values.shape[:count])
        axes = list(zip(self.grid, self._coordinates(xi), strict=True))
        if self.bounds_error:
            message = "One of the requested xi is out of bounds in dimension"
            require(*(((x >= line[0]) & (x <= line[-1]), f"{message} {k}") for k, (line, x) in enumerate(axes)))
        table = self._table(method)
        rows, trailing = table.reshape(math.prod(table.shape[:count]), *table.shape[count:]), table.ndim - count
        total: Any = None
        for corner in itertools.product(*(_taps(line, x, method) for line, x in axes)):
            position, weight = corner[0]
            for extent, (place, share) in zip(table.shape[1:], corner[1:], strict=False):
                position, weight = position * extent + place, weight * share
            term = look_up(rows, position) * (widened(weight, trailing) if isinstance(weight, ndarray) else weight)
            total = term if total is None else total + term
        if not self.bounds_error:
            for line, x in axes if self.fill_value is not None else ():
                outside = widened((x < line[0]) | (x > line[-1]), trailing)
                total = where(outside, self.fill_value, total).astype(total.dtype, copy=False)
            for _, x in axes:
                total = where(widened(uf.isnan(x), trailing), math.nan, total)
        return as_array(total)[...]


def interpn(
    points: Sequence[ArrayLike],
    values: ArrayLike,
    xi: Any,
    method: str = "linear",
    bounds_error: bool = True,
    fill_value: Any = math.nan,
) -> ndarray:
    """One call of a `RegularGridInterpolator`."""
    if method not in _DEVICE_METHODS:
        return as_array(by_scipy("interpn", points, values, xi, method, bounds_error, fill_value))
    grid = RegularGridInterpolator(points, values, method, bounds_error, fill_value)
    result = grid(xi)
    return result if result.ndim > grid.values.ndim - len(grid.grid) else result[None]
