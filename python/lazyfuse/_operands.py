"""Small readers of arguments, and views and conversions, that the numerical functions share."""

import math
import operator
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple

from lazyfuse import _core
from lazyfuse._core import as_array, ndarray
from lazyfuse._fallback import to_host
from lazyfuse._hints import ArrayLike, Axes, DTypeLike

_MOST_AXES = 64


def is_host_scalar(value: Any) -> bool:
    """`numpy.isscalar` takes a lazy scalar for one too."""
    return not isinstance(value, ndarray) and np.isscalar(value)


def left_in_place(value: Any) -> Any:
    """A lazyfuse array if the elements are on the device, and else a NumPy array, which is read without waiting."""
    if isinstance(value, list | tuple):
        is_on_device = ndarray in map(type, value)
    else:
        is_on_device = isinstance(value, ndarray) or hasattr(value, "__cuda_array_interface__")
    return as_array(value) if is_on_device else np.asarray(value)


def operand(value: Any) -> Any:
    """An array, but for a Python number, which stays weak, or a NumPy scalar. Both are kernel arguments."""
    return value if isinstance(value, int | float | complex | np.number | np.bool) else as_array(value)


def promoted(operands: Sequence[Any]) -> list[Any]:
    """The operands in their common dtype. Python's numbers are weak, and stay kernel arguments."""
    given = [each if type(each) in (int, float, complex) else as_array(each) for each in operands]
    dtype = np.result_type(*(getattr(each, "dtype", each) for each in given))
    return [each.astype(dtype, copy=False) if isinstance(each, ndarray) else dtype.type(each) for each in given]


def unwrapped(result: ndarray) -> ndarray:
    """A result with no axes as a scalar, as a ufunc gives it."""
    return result if result.ndim else result[()]


def inexact(a: Any) -> ndarray:
    """The array, as float64 if it holds integers or bools."""
    array = as_array(a)
    return array if array.dtype.kind in "fc" else array.astype(np.float64)


def read_extents(shape: Any) -> tuple[int, ...]:
    """An integer or a sequence of them as a shape."""
    shape = to_host(shape)
    extents = tuple(map(operator.index, shape if np.iterable(shape) else (shape,)))
    if min(extents, default=0) < 0:
        raise ValueError("negative dimensions are not allowed")
    return extents


def read_mask(where: ArrayLike, shape: tuple[int, ...]) -> ndarray:
    is_array = isinstance(where, ndarray | np.ndarray)
    return _core.broadcast_to(as_array(where).astype(bool, casting="safe" if is_array else "unsafe"), shape)


def terms_in(array: ndarray, axis: Axes) -> int:
    """The number of elements that go into each result of a reduction."""
    return array.size if axis is None else math.prod(array.shape[k] for k in normalize_axis_tuple(axis, array.ndim))


def require_vector(a: Any) -> None:
    if a.ndim != 1:
        raise ValueError(f"object {'too deep' if a.ndim else 'of too small depth'} for desired array")


def flat_or_along(a: ArrayLike, axis: int | None) -> tuple[ndarray, int]:
    """The array and the axis counted from the front, or for None the flattened array and its only axis."""
    a = as_array(a)
    return (a.reshape(-1), 0) if axis is None else (a, normalize_axis_index(axis, a.ndim))


def at_axis(axis: int, item: Any) -> tuple[Any, ...]:
    """The subscript that applies `item` to one axis, counted from the front."""
    return (*(slice(None),) * axis, item)


def along(a: ndarray, axis: int, start: int | None, stop: int | None = None, step: int | None = None) -> ndarray:
    """A slice of one axis."""
    return a[at_axis(axis % a.ndim, slice(start, stop, step))]


def shape_with(a: ndarray, axis: int, extent: int) -> tuple[int, ...]:
    """The array's shape, with another extent along one axis."""
    return (*a.shape[:axis], extent, *a.shape[axis + 1 :])


def joined(pieces: Sequence[ArrayLike], axis: int = 0, dtype: DTypeLike = None) -> ndarray:
    """The pieces end to end, cast to `dtype` or else to their common one."""
    return _core.concatenate(pieces, axis, dtype, "unsafe")


def with_extent(a: ndarray, axis: int, extent: int) -> ndarray:
    """The array cut short along an axis, or filled up with zeros."""
    missing = extent - a.shape[axis]
    if missing <= 0:
        return along(a, axis, None, extent) if missing else a
    return joined([a, _core.full(shape_with(a, axis, missing), a.dtype, "C", 0)], axis)


def coordinates_of(position: Any, shape: Sequence[int]) -> tuple[Any, ...]:
    """A position in a flattened array, or an array of them, as one for each axis."""
    coordinates = []
    for extent in shape[:0:-1]:
        coordinates.append(position % max(extent, 1))
        position = position // max(extent, 1)
    return (position, *reversed(coordinates))[: len(shape)]


def lined_up(vector: ndarray, axis: int, ndim: int) -> ndarray:
    """A vector shaped to broadcast along one of `ndim` axes."""
    return vector.reshape([vector.size if k == axis % ndim else 1 for k in range(ndim)])


def widened(array: ndarray, axes: int) -> ndarray:
    """With that many new axes at the end."""
    return array[(..., *(None,) * axes)]


def element_strides(a: ndarray) -> list[int]:
    return [stride // a.itemsize for stride in a.strides]


def check_ndim(ndim: int) -> int:
    """For a result whose axes are added by indexing, which would raise IndexError."""
    if ndim > _MOST_AXES:
        raise ValueError(f"maximum supported dimension for an ndarray is currently {_MOST_AXES}, found {ndim}")
    return ndim


def with_ndim(a: ndarray, ndim: int) -> ndarray:
    """The array, with axes of length one put in front until it has at least `ndim`."""
    return a if a.ndim >= ndim else a[(None,) * (check_ndim(ndim) - a.ndim)]


def compose_complex(real: ndarray, imaginary: Any) -> ndarray:
    """Unlike `real + 1j * imaginary`, it keeps a NaN or an infinity to its own part."""
    result = real[...].astype(np.result_type(real.dtype, np.complex64))
    result.imag = imaginary
    return result
