"""What the functions of this package check in their arguments, and how they report a failed factorisation."""

import math
from typing import Any

import numpy as np
from numpy.linalg import LinAlgError

from lazyfuse import _core
from lazyfuse import _ufuncs as uf
from lazyfuse._core import as_array, ndarray
from lazyfuse._creation import eye
from lazyfuse._hints import ArrayLike
from lazyfuse._operands import widened

MATRIX_AXES = (-2, -1)


def matrices(a: ArrayLike) -> ndarray:
    a = as_array(a)
    if a.ndim < 2:
        raise LinAlgError(f"{a.ndim}-dimensional array given. Array must be at least two-dimensional")
    return a


def square_matrices(a: ArrayLike) -> ndarray:
    a = matrices(a)
    if a.shape[-1] != a.shape[-2]:
        raise LinAlgError("Last 2 dimensions of the array must be square")
    return a


def common_dtype(*arrays: ndarray) -> np.dtype[Any]:
    """Single precision if all the arrays have it, and else double."""
    if any(array.dtype == np.float16 for array in arrays):
        raise TypeError("array type float16 is unsupported in linalg")
    return np.result_type(*(array.dtype if array.dtype.kind in "fc" else np.float64 for array in arrays))


def floating(a: ndarray) -> ndarray:
    return a if a.dtype.char in "fdFD" else a.astype(common_dtype(a))


def in_double(a: ndarray) -> ndarray:
    return a.astype(np.promote_types(common_dtype(a), np.float64), copy=False)


def real_dtype(dtype: np.dtype[Any]) -> np.dtype[Any]:
    return np.dtype(dtype.char.lower())


def adjoint(a: ndarray) -> ndarray:
    return a.mT.conj()


def identities_like(a: ndarray) -> ndarray:
    return _core.broadcast_to(eye(a.shape[-1], dtype=a.dtype), a.shape)


def any_set(flags: ndarray) -> bool:
    """Waits for the device. One flag is read as it is, which saves a launch."""
    return bool(flags if flags.size == 1 else flags.any())


def nan_where(is_lost: ndarray, result: ndarray) -> ndarray:
    """The result, but all NaN for the matrices of the stack that `is_lost` marks."""
    return _core.where(widened(is_lost, result.ndim - is_lost.ndim), math.nan, result)


def has_nan(a: ndarray) -> ndarray:
    """For each matrix. A factorisation cannot be left to show it: cuSOLVER's LU reads a NaN as zero."""
    flags: ndarray = uf.isnan(a).any(MATRIX_AXES)
    return flags


def checked(result: ndarray, info: ndarray, factored: ndarray, message: str) -> ndarray:
    """The result, if no factorisation failed. A matrix with a NaN gives NaN, as in NumPy, and no error."""
    if not any_set((info != 0) | has_nan(factored)):
        return result
    is_lost = has_nan(factored)
    if any_set((info != 0) & ~is_lost):
        raise LinAlgError(message)
    return nan_where(is_lost, result)
