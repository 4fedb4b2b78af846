"""Questions about dtypes and layouts, which an array answers unread."""

from typing import Any

import numpy as np
from numpy import iterable, mintypecode, typename

from lazyfuse._core import ndarray
from lazyfuse._fallback import to_host
from lazyfuse._hints import Casting

__all__ = [
    "can_cast",
    "common_type",
    "iscomplexobj",
    "isfortran",
    "isrealobj",
    "isscalar",
    "iterable",
    "min_scalar_type",
    "mintypecode",
    "result_type",
    "typename",
]


def isfortran(a: Any) -> bool:
    """Whether the array is contiguous in Fortran order, but not in C order."""
    return bool(a.flags.fnc)


def common_type(*arrays: Any) -> type:
    """The inexact scalar type that all the arrays fit. Integers count as float64."""
    return np.common_type(*(np.empty(0, a.dtype) for a in arrays))


def min_scalar_type(a: Any, /) -> np.dtype[Any]:
    """The smallest dtype that holds a scalar's value, or an array's own dtype."""
    return a.dtype if isinstance(a, ndarray) and a.ndim else np.min_scalar_type(to_host(a))


def _dtype_if_array(value: Any) -> Any:
    return value.dtype if isinstance(value, ndarray) else value


def result_type(*arrays_and_dtypes: Any) -> np.dtype[Any]:
    """The dtype that NumPy's promotion gives."""
    return np.result_type(*map(_dtype_if_array, arrays_and_dtypes))


def can_cast(from_: Any, to: Any, casting: Casting = "safe") -> bool:
    """Whether the cast is allowed under the given rule."""
    return np.can_cast(_dtype_if_array(from_), to, casting)


def iscomplexobj(x: Any) -> bool:
    """Whether the elements have a complex dtype."""
    return x.dtype.kind == "c" if isinstance(x, ndarray) else np.iscomplexobj(x)


def isrealobj(x: Any) -> bool:
    """Whether the elements have a dtype that is not complex."""
    return not iscomplexobj(x)


def isscalar(element: Any) -> bool:
    """Whether this is a Python or NumPy scalar, or a lazy one such as a full reduction gives."""
    return element._is_scalar if isinstance(element, ndarray) else np.isscalar(element)
