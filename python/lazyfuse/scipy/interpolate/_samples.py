"""What the interpolators share. Inside them, the axis that is interpolated along comes first."""

from typing import Any

import numpy as np

from lazyfuse import _core
from lazyfuse import _ufuncs as uf
from lazyfuse._bisection import count_leading
from lazyfuse._core import as_array, look_up, ndarray
from lazyfuse._hints import ArrayLike
from lazyfuse.scipy._host_objects import call_scipy


def by_scipy(name: str, /, *args: Any, **kwargs: Any) -> Any:
    """What a function or method of `scipy.interpolate` gives, as a host fallback."""
    return call_scipy("scipy.interpolate", name, *args, **kwargs)


class UploadsArrays:
    """A program may assign NumPy's arrays to an interpolator's attributes, as it does to those of SciPy's."""

    def __setattr__(self, name: str, value: Any) -> None:
        super().__setattr__(name, as_array(value) if name in ("c", "t", "values", "x") else value)


def in_double(values: ArrayLike) -> ndarray:
    """A copy as float64 or complex128."""
    array = as_array(values)[...]
    return array.astype(np.promote_types(array.dtype, np.float64), order="C")


def as_points(x: ArrayLike) -> ndarray:
    return as_array(x)[...].astype(np.float64, casting="same_kind", copy=False)


def require(*checks: tuple[Any, str]) -> None:
    """Raises ValueError with the message of the first condition that fails anywhere. It waits once for them all."""
    for holds, (_, message) in zip(as_array([condition.all() for condition, _ in checks]).get(), checks, strict=True):
        if not holds:
            raise ValueError(message)


def interval_of(breakpoints: ndarray, x: ndarray, holds_start: bool = True) -> ndarray:
    """The interval between increasing breakpoints that holds each point, or else the nearest one."""
    inner, precedes = breakpoints[1:-1], uf.less_equal if holds_start else uf.less
    return count_leading(lambda position: precedes(look_up(inner, position), x), len(inner), x.shape)


def joined(*pieces: ndarray) -> ndarray:
    return _core.concatenate(pieces, 0, None, "same_kind")


def in_place_of_axis(values: ndarray, point_axes: int, axis: int) -> ndarray:
    """Moves the points' axes from the front to where the samples had their axis."""
    order = list(range(values.ndim))
    return values.transpose(order[point_axes : point_axes + axis] + order[:point_axes] + order[point_axes + axis :])
