"""Operators between an array and other sequences, or objects that do their own arithmetic."""

import datetime
import numbers
import operator
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from lazyfuse import _composite_ufuncs
from lazyfuse._core import ndarray, ufunc
from lazyfuse._fallback import call_on_host, on_host, ufunc_on_host

_ARITHMETIC_METHODS = ("__add__", "__radd__", "__mul__", "__rmul__")
_OPERATORS = {
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "divide": operator.truediv,
    "floor_divide": operator.floordiv,
    "remainder": operator.mod,
    "power": operator.pow,
    "left_shift": operator.lshift,
    "right_shift": operator.rshift,
    "bitwise_and": operator.and_,
    "bitwise_or": operator.or_,
    "bitwise_xor": operator.xor,
    "less": operator.lt,
    "less_equal": operator.le,
    "equal": operator.eq,
    "not_equal": operator.ne,
    "greater": operator.gt,
    "greater_equal": operator.ge,
}


def _has_its_own_turn(value: Any) -> bool:
    if isinstance(value, str | bytes):
        return True
    # pandas' times and NumPy's scalars have a priority too, but know only NumPy's arrays.
    is_one_value = isinstance(value, numbers.Number | datetime.date | datetime.timedelta)
    return hasattr(value, "__array_ufunc__") or (hasattr(value, "__array_priority__") and not is_one_value)


def _has_elements(value: Any) -> bool:
    cls = type(value)
    is_sequence = hasattr(cls, "__len__") and hasattr(cls, "__getitem__") and not isinstance(value, Mapping)
    return is_sequence or hasattr(value, "__array__") or hasattr(value, "__array_interface__")


def _is_like_a_number(value: Any) -> bool:
    """A fraction, a date, a symbol or a dual number, say. NumPy applies the operator to it and each element."""
    return isinstance(value, numbers.Number) or any(hasattr(type(value), name) for name in _ARITHMETIC_METHODS)


def operate_on_host(function: ufunc, left: Any, right: Any, out: ndarray | None) -> Any:
    name = function.__name__
    if out is not None:
        return ufunc_on_host(function)(left, right, out=out)
    return on_host(_OPERATORS[name], f"numpy.{name}")(left, right)


def operate(function: ufunc, left: Any, right: Any, out: ndarray | None) -> Any:
    """The operator whose ufunc this is, or NotImplemented, which gives any other type its turn."""
    own, other = (left, right) if isinstance(left, ndarray) else (right, left)
    if out is not None and getattr(type(other), "__array_ufunc__", None) is not None:
        # Declining would rebind the name to `left + right`, and leave the array and its views unwritten.
        return getattr(np, function.__name__)(left, right, out=out)
    if isinstance(left, np.ndarray):  # a matrix, which declines what it does not know
        return operate_on_host(function, left, right, out)
    if _has_its_own_turn(other):
        return NotImplemented
    has_elements = _has_elements(other)
    if not has_elements and not _is_like_a_number(other):
        return NotImplemented
    if own._is_scalar:  # this only reads its value, as float() does
        return call_on_host(_OPERATORS[function.__name__], (left, right), {})
    return function(left, right, out=out) if has_elements else operate_on_host(function, left, right, out)


def _with_sequences(function: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    def operate_or_decline(left: Any, right: Any) -> Any:
        other = right if isinstance(left, ndarray) else left
        return function(left, right) if _has_elements(other) and not _has_its_own_turn(other) else NotImplemented

    return operate_or_decline


divmod = _with_sequences(_composite_ufuncs.divmod)
matmul = _with_sequences(_composite_ufuncs.matmul)
matmul_in_place = _with_sequences(_composite_ufuncs.matmul_in_place)
