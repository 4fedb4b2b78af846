"""LIL, DOK and BSR, which are kept on the host as SciPy's objects, since they are built an element at a time.

Indexing and editing are SciPy's. Conversion, arithmetic and reductions go through a CSR copy on the device, so that
what follows the assembly of a matrix does not stay on the host unnoticed.
"""

import abc
import copy
import functools
import operator
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import scipy.sparse

from lazyfuse import _fallback
from lazyfuse.scipy._host_objects import to_scipy
from lazyfuse.scipy.sparse._arguments import is_scalar, is_scipy_sparse, read_dense
from lazyfuse.scipy.sparse._base import KeptOnHost, add_classes, from_scipy, on_device
from lazyfuse.scipy.sparse._kinds import sparray, spmatrix
from lazyfuse.scipy.sparse._two_axes import TwoAxes

__all__ = [
    "bsr_array",
    "bsr_matrix",
    "dok_array",
    "dok_matrix",
    "isspmatrix_bsr",
    "isspmatrix_dok",
    "isspmatrix_lil",
    "lil_array",
    "lil_matrix",
]

_ON_THE_DEVICE = frozenset(
    "argmax argmin diagonal dot max maximum mean min minimum multiply nonzero power sum trace "
    "toarray tocoo tocsc tocsr todense todia".split()
)
# Whoever holds one of these can change the matrix unseen.
_STORAGE = frozenset({"data", "getrowview", "indices", "indptr", "rows"})


def _from_host(value: Any) -> Any:
    if isinstance(value, np.matrix):
        return read_dense(value).view(TwoAxes)
    return from_scipy(value) if is_scipy_sparse(value) else _fallback.HostCall().lift(value)


class _HostFormat(KeptOnHost):
    __array_priority__ = 10.1
    __hash__ = None  # type: ignore[assignment]
    _matrix: Any
    _uploaded: Any = None
    _is_exposed = False

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        name = f"{self.format}_{'array' if self._is_array else 'matrix'}"
        self._matrix = getattr(scipy.sparse, name)(*to_scipy(args), **to_scipy(kwargs))
        for source in (*args, *kwargs.values()):
            self._noting_shared(source)

    def _noting_shared(self, other: Any) -> Any:
        """Gives `other` back. If the two may share their storage, either can change the other unseen."""
        theirs = other._matrix if isinstance(other, _HostFormat) else other
        if is_scipy_sparse(theirs) and theirs.format == self.format:
            if self.format == "dok" or np.may_share_memory(theirs.data, self._matrix.data):
                self._is_exposed = True
                if theirs is not other:
                    other._is_exposed = True
        return other

    def __copy__(self) -> Any:
        return self._noting_shared(self._around(copy.copy(self._matrix)))

    @classmethod
    def _around(cls, matrix: Any) -> Any:
        made = cls.__new__(cls)
        made._matrix = matrix
        return made

    def _host_form(self) -> Any:
        return self._matrix

    def _on_device(self) -> Any:
        if self._uploaded is None or self._is_exposed:
            self._uploaded = on_device(self._matrix)
        return self._uploaded.copy()

    def _edit(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        """Calls a function of SciPy's object, which may change it."""
        self._uploaded = None
        result = function(self._matrix, *to_scipy(args), **to_scipy(kwargs))
        return self if result is self._matrix else self._noting_shared(_from_host(result))

    def get(self, *args: Any) -> Any:
        """A copy, as SciPy's class of the same name. With a key, DOK's method."""
        return self._matrix.get(*to_scipy(args)) if args else self._matrix.copy()

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        if name in _ON_THE_DEVICE:
            return getattr(self._on_device(), name)
        value = getattr(self._matrix, name)
        self._is_exposed |= name in _STORAGE
        if callable(value):
            return functools.partial(self._edit, getattr(type(self._matrix), name))
        return value if name in _STORAGE else self._noting_shared(_from_host(value))

    def __setattr__(self, name: str, value: Any) -> None:
        if name.startswith("_"):
            super().__setattr__(name, value)
        else:
            self._is_exposed = True
            self._edit(setattr, name, value)

    def __getitem__(self, key: Any) -> Any:
        return _from_host(self._matrix[to_scipy(key)])

    def __setitem__(self, key: Any, value: Any) -> None:
        self._edit(operator.setitem, key, value)

    def __iter__(self) -> Iterator[Any]:
        return map(_from_host, self._matrix)

    def __len__(self) -> int:
        return len(self._matrix)

    def __bool__(self) -> bool:
        return bool(self._matrix)

    def __round__(self, ndigits: int = 0) -> Any:
        return _from_host(round(self._matrix, ndigits))

    def __repr__(self) -> str:
        return repr(self._matrix)

    def __str__(self) -> str:
        return str(self._matrix)


def _edits(name: str) -> Callable[..., Any]:
    return lambda self, *args: self._edit(getattr(operator, name), *args)


def _computes(name: str) -> Callable[..., Any]:
    """Scaling keeps the format, as in SciPy, so that the assembly can go on."""

    def method(self: _HostFormat, other: Any) -> Any:
        if is_scalar(other) and name in ("__mul__", "__rmul__", "__truediv__"):
            return _from_host(getattr(self._matrix, name)(to_scipy(other)))
        return getattr(self._on_device(), name)(other)

    return method


for _name in "abs contains delitem iadd imul isub itruediv neg".split():
    setattr(_HostFormat, f"__{_name}__", _edits(f"__{_name}__"))
for _name in "add radd sub rsub mul rmul matmul rmatmul truediv pow eq ne lt le gt ge".split():
    setattr(_HostFormat, f"__{_name}__", _computes(f"__{_name}__"))


def _define(format: str, kind: str) -> type[_HostFormat]:
    members = {"format": format, "_is_array": kind == "array", "__doc__": f"SciPy's {format}_{kind}, kept on the host."}
    made: Any = abc.ABCMeta(f"{format}_{kind}", (_HostFormat,), members | {"__module__": __name__})
    add_classes(made)
    (sparray if kind == "array" else spmatrix).register(made)
    return made  # type: ignore[no-any-return]


lil_array, lil_matrix = _define("lil", "array"), _define("lil", "matrix")
dok_array, dok_matrix = _define("dok", "array"), _define("dok", "matrix")
bsr_array, bsr_matrix = _define("bsr", "array"), _define("bsr", "matrix")


def isspmatrix_lil(x: Any) -> bool:
    return isinstance(x, lil_matrix)


def isspmatrix_dok(x: Any) -> bool:
    return isinstance(x, dok_matrix)


def isspmatrix_bsr(x: Any) -> bool:
    return isinstance(x, bsr_matrix)
